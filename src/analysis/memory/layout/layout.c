#include "analysis/memory/layout/layout.h"

#include <inttypes.h>
#include <string.h>

#include "base/choices.h"
#include "base/macros.h"

enum { ARRAY_ALIGNMENT = 16 };
enum { LONGEST_TABULATED = 4096 }; /* The table of a longer element would not stay in a cache. */

static const data_type *element_of(const variables_variable *variable)
{
    const data_type *element = variable->type ? data_type_innermost(variable->type) : NULL;
    return element && element->size ? element : NULL;
}

static bool has_tail(const variables_variable *variable)
{
    return variable->scope == SCOPE_HEAP && element_of(variable) && variable->type->count == 1 &&
           variable->size > element_of(variable)->size;
}

uint64_t layout_stride_of(const variables_variable *variable)
{
    return element_of(variable) ? element_of(variable)->size : 1;
}

uint64_t layout_row_bytes_of(const variables_variable *variable)
{
    const data_type *row = variable->type;
    while (row && row->kind == TYPE_ARRAY && row->element->kind == TYPE_ARRAY)
        row = row->element;
    return row == variable->type ? 0 : row->size;
}

static void add_member(piece_list *pieces, const data_member *member)
{
    layout_piece *last = pieces->count ? &pieces->items[pieces->count - 1] : NULL;
    if (!last || (member->offset >= last->start + last->size &&
                  !(member->bit_count && member[-1].bit_count)))
        last = array_push(pieces, (layout_piece){member->offset, .members = member});
    last->member_count++;
    last->size = MAX(last->size, member->offset + member->size - last->start);
    last->alignment = MAX(last->alignment, MAX(member->alignment, 1));
    while (last->start % last->alignment)
        last->alignment /= 2;
}

piece_list layout_pieces_of(const variables_variable *variable)
{
    const data_type *record = element_of(variable);
    piece_list pieces = {0};
    if (has_tail(variable) && data_type_is_open_ended(record))
        return pieces;
    for (uint32_t i = 0; record && record->kind == TYPE_RECORD && i < record->member_count; i++) {
        if (!record->members[i].size) {
            array_free(&pieces);
            break;
        }
        add_member(&pieces, &record->members[i]);
    }
    return pieces;
}

static void begin_part(layout *self)
{
    if (!self->parts.count || self->parts.items[self->parts.count - 1].stride)
        array_push(&self->parts, (layout_part){0, 1});
}

static void place_piece(layout *self, layout_piece *piece)
{
    if (piece->is_placed)
        return;
    piece->is_placed = true;
    piece->part = self->parts.count - 1;
    layout_part *part = &self->parts.items[piece->part];
    piece->new_start = roundup(part->stride, piece->alignment);
    part->stride = piece->new_start + piece->size;
    part->alignment = MAX(part->alignment, piece->alignment);
}

static bool place_field(layout *self, const layout_change *change, const char *name, size_t length,
                        failure *why)
{
    choices known = {0};
    array_each(piece, &self->pieces)
        for (uint32_t i = 0; i < piece->member_count; i++) {
            const char *own = piece->members[i].name;
            choices_offer(&known, own);
            if (strlen(own) == length && !strncmp(own, name, length)) {
                place_piece(self, piece);
                return true;
            }
        }
    char typed[128];
    text copy = TEXT_IN(typed);
    text_add_bytes(&copy, name, length);
    failure reason;
    choices_refuse(&known, "field", typed, "struct", &reason);
    return change_refuse(change, why, "%s", reason.text);
}

/* The fields that are not listed come last, and in a split make a part of their own. */
static bool place_fields(layout *self, const layout_change *change, failure *why)
{
    bool splits = change->kind == CHANGE_SPLIT;
    self->pieces = layout_pieces_of(self->variable);
    if (!self->pieces.count)
        return change_refuse(change, why, "%s is not made of structs of a fixed size%s",
                             self->variable->name,
                             self->variable->scope == SCOPE_HEAP ? ": try --type" : "");
    if (splits && (self->has_tail || self->variable->size < 2 * self->stride))
        return change_refuse(change, why, "%s holds one struct, not an array: use --reorder",
                             self->variable->name);
    begin_part(self);
    for (const char *name = change->fields; name && *name;) {
        size_t length = strcspn(name, splits ? ",/" : ",");
        if (!place_field(self, change, name, length, why))
            return false;
        name += length;
        if (*name && *name++ == '/')
            begin_part(self);
    }
    bool is_first = true;
    array_each(piece, &self->pieces) {
        if (splits && !piece->is_placed && (is_first || !change->fields))
            begin_part(self);
        is_first &= piece->is_placed;
        place_piece(self, piece);
    }
    self->parts.count -= !self->parts.items[self->parts.count - 1].stride;
    if (!splits)
        self->parts.items[0].alignment = MAX(element_of(self->variable)->alignment, 1);
    array_each(part, &self->parts)
        part->stride = roundup(part->stride, part->alignment);
    return true;
}

static bool check_multiple(const layout_change *change, uint64_t bytes, uint64_t unit,
                           const char *meaning, failure *why)
{
    return bytes % unit == 0 ||
           change_refuse(change, why, "give a multiple of %" PRIu64 ", the %s of an element", unit,
                         meaning);
}

static bool pad_elements(layout *self, const layout_change *change, failure *why)
{
    if (!element_of(self->variable))
        return change_refuse(change, why, "the type of %s is not known%s", self->variable->name,
                             self->variable->scope == SCOPE_HEAP ? ": give it with --type"
                                                                 : ": build with -g");
    if (!self->pieces.count)
        array_push(&self->pieces, (layout_piece){.size = self->stride});
    self->parts.items[0].stride += change->bytes;
    return check_multiple(change, change->bytes, self->parts.items[0].alignment, "alignment", why);
}

static bool pad_rows(layout *self, const layout_change *change, failure *why)
{
    uint64_t row_bytes = change->row_bytes ?: layout_row_bytes_of(self->variable);
    if (!row_bytes)
        return change_refuse(change, why,
                             "the type of %s has no rows: add the bytes of one, as in =64:4K",
                             self->variable->name);
    self->row_length = row_bytes / self->stride;
    self->row_extra = change->bytes / self->stride;
    return check_multiple(change, row_bytes, self->stride, "size", why) &&
           check_multiple(change, change->bytes, self->stride, "size", why);
}

/* Fields that stay side by side make one run. */
static void tabulate_runs(layout *self)
{
    if (!self->pieces.count || self->row_length || self->stride > LONGEST_TABULATED)
        return;
    layout_run *runs = memory_allocate(self->stride, sizeof *runs), next = {.is_padding = true};
    for (uint64_t within = self->stride; within--; next = runs[within]) {
        layout_run run = layout_run_at(self, within);
        if (!run.is_padding && !next.is_padding && next.part == run.part &&
            next.offset == run.offset + 1)
            run.length = next.length + 1;
        runs[within] = run;
    }
    self->runs = runs;
}

bool layout_build(layout *self, failure *why)
{
    const layout_change *const *changes = self->changes;
    const data_type *element = element_of(self->variable);
    self->stride = layout_stride_of(self->variable);
    self->has_tail = has_tail(self->variable) && !changes[CHANGE_PAD_ROWS];
    const layout_change *order = changes[CHANGE_SPLIT] ?: changes[CHANGE_REORDER];
    if (changes[CHANGE_SPLIT] && changes[CHANGE_REORDER])
        return change_refuse(changes[CHANGE_REORDER], why,
                             "--split sets the order of the fields too: give that alone");
    if (!order)
        array_push(&self->parts,
                   (layout_part){self->stride, element ? MAX(element->alignment, 1) : 1});
    bool is_built = (!order || place_fields(self, order, why)) &&
                    (!changes[CHANGE_PAD] || pad_elements(self, changes[CHANGE_PAD], why)) &&
                    (!changes[CHANGE_PAD_ROWS] || pad_rows(self, changes[CHANGE_PAD_ROWS], why));
    if (is_built)
        tabulate_runs(self);
    return is_built;
}

void layout_free(layout *self)
{
    array_free(&self->pieces);
    array_free(&self->parts);
    free(self->runs);
}

uint64_t layout_place_parts(const layout *self, uint64_t size, uint64_t *starts)
{
    if (self->has_tail && size > self->stride) {
        *starts = 0;
        return size - self->stride + self->parts.items->stride;
    }
    uint64_t count = howmany(size, self->stride), end = 0;
    count += self->row_length ? count / self->row_length * self->row_extra : 0;
    array_each(part, &self->parts) {
        *starts = roundup(end, MAX(part->alignment, ARRAY_ALIGNMENT));
        end = *starts++ + count * part->stride;
    }
    return end;
}

layout_run layout_run_at(const layout *self, uint64_t old_offset)
{
    if (!self->pieces.count) {
        uint64_t row_bytes = self->row_length * self->stride;
        if (!row_bytes)
            return (layout_run){.offset = old_offset, .length = UINT64_MAX};
        return (layout_run){.offset = old_offset +
                                      old_offset / row_bytes * self->row_extra * self->stride,
                            .length = row_bytes - old_offset % row_bytes};
    }
    if (self->has_tail && old_offset >= self->stride)
        return (layout_run){.offset = old_offset - self->stride + self->parts.items->stride,
                            .length = UINT64_MAX};
    uint64_t index = old_offset / self->stride, within = old_offset % self->stride;
    index += self->row_length ? index / self->row_length * self->row_extra : 0;
    const layout_piece *piece = self->pieces.items, *end = piece + self->pieces.count;
    for (size_t count = self->pieces.count; count > 1; count -= count / 2)
        if (piece[count / 2].start <= within)
            piece += count / 2;
    uint64_t inside = within - piece->start;
    if (inside < piece->size)
        return (layout_run){index * self->parts.items[piece->part].stride + piece->new_start +
                                inside,
                            piece->size - inside, piece->part, false};
    piece += piece->start <= within;
    return (layout_run){.length = (piece < end ? piece->start : self->stride) - within,
                        .is_padding = true};
}
