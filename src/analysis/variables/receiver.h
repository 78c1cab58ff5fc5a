/* Finds the pointer variable that receives a heap block, by following the machine code after the
 * allocating call. It needs no run-time values, so it also works for blocks allocated while tracing
 * was paused. */
#pragma once

#include "analysis/variables/module_data.h"

typedef struct {
    trace_allocator allocator;
    uint64_t size;
    bool is_innermost; /* The call is that of the allocator itself. */
    bool is_result;    /* The call returns the block. */
} receiver_question;

typedef struct {
    const data_type *type; /* That the pointer points to, or NULL. */
    const char *name;      /* Of the pointer, or of the container that has it; or NULL. */
    uint64_t header_size;  /* What new[] puts before the first element. */
    bool is_fortran;
    bool is_returned;    /* The function returns the block in its turn. */
    bool extends_header; /* The block came as a pointer to the type's first members. */
} receiver_answer;

/* Whether a block may be a larger object that only starts with this type, which may be NULL. */
static inline bool receiver_may_be_header(const data_type *type, uint64_t size)
{
    return type && type->kind == TYPE_RECORD && type->size < size && !data_type_is_open_ended(type);
}

/* `return_address` is an ELF address. The name is made in `memory`. */
receiver_answer receiver_find(module_data *module, uint64_t return_address,
                              receiver_question question, arena *memory);

/* What the result of a function, inlined or not, points to; or NULL if it is not a pointer. */
const data_type *receiver_result_target(module_data *module, entry_place function);
