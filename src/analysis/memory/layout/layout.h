/* Computes where the bytes of a variable lie after some changes of layout. An instance of the
 * variable is an array of elements, maybe of one. It becomes one or more parts, each an array that
 * holds some pieces of every element. */
#pragma once

#include "analysis/memory/layout/change.h"
#include "analysis/variables/variables.h"

/* Bytes of an element that stay together: a field, or fields that share bytes or are bit-fields. */
typedef struct {
    uint64_t start, size;
    uint32_t alignment;
    const data_member *members; /* NULL for a whole element. */
    uint32_t member_count;

    bool is_placed;
    uint32_t part;
    uint64_t new_start;
} layout_piece;

typedef ARRAY(layout_piece) piece_list;

typedef struct {
    uint64_t stride;
    uint32_t alignment;
} layout_part;

/* A range of bytes that is contiguous both before and after the changes. */
typedef struct {
    uint64_t offset, length; /* The offset is within the part. */
    uint32_t part;
    bool is_padding; /* Padding has no place in the new layout. */
} layout_run;

typedef struct {
    const variables_variable *variable;
    const layout_change *changes[CHANGE_KINDS]; /* Each may be NULL. */

    uint64_t stride;   /* Of an element as it was; 1 where the type is not known. */
    piece_list pieces; /* By `start`. None, where elements stay as they were. */
    ARRAY(layout_part) parts;
    uint64_t row_length, row_extra; /* In elements, or 0. */
    bool has_tail;    /* An instance is one element, and other data that follows it. */
    layout_run *runs; /* For each byte of the first element; or NULL. */
} layout;

/* Set `variable` and `changes`, and this fills in the rest. It fails if a change does not suit the
 * variable. Call layout_free() even after a failure. */
bool layout_build(layout *self, failure *why);
void layout_free(layout *self);

/* The size of an element, and of a row that the type declares; the second may be 0. */
uint64_t layout_stride_of(const variables_variable *variable);
uint64_t layout_row_bytes_of(const variables_variable *variable);

/* The pieces of one element; empty unless elements are records of a fixed size. The caller frees
 * the list. */
piece_list layout_pieces_of(const variables_variable *variable);

/* What a change of this kind gives, or 0. */
static inline uint64_t layout_bytes(const layout *self, change_kind kind)
{
    return self->changes[kind] ? self->changes[kind]->bytes : 0;
}

/* For an instance that had `size` bytes: fills in where each part starts, and gives its new size.
 */
uint64_t layout_place_parts(const layout *self, uint64_t size, uint64_t *starts);

layout_run layout_run_at(const layout *self, uint64_t old_offset);

/* The same, and quicker, for a caller that has divided the offset by the stride. */
static inline layout_run layout_run_in(const layout *self, uint64_t old_offset, uint64_t element)
{
    if (!self->pieces.count && !self->row_length)
        return (layout_run){.offset = old_offset, .length = UINT64_MAX};
    if (!self->runs || (element && self->has_tail))
        return layout_run_at(self, old_offset);
    layout_run run = self->runs[old_offset - element * self->stride];
    run.offset += element * self->parts.items[run.part].stride;
    return run;
}
