/* Finds the row of a memory profile that an access, an instruction or a batch belongs to. */
#pragma once

#include "analysis/memory/memory_profile.h"

/* Until memory_rows_finish(), the first two rows are reserved: for what the filter leaves out, and
 * for instructions in a view of data. */
enum { ROW_UNCHOSEN, ROW_CODE, ROW_FIRST };

typedef struct {
    memory_profile *result;
    const replay_source *source;
    map keys;

    /* Of the current process. */
    const replay_process *process;
    ARRAY(uint32_t *) code_rows;   /* By code_index, or NULL so far. */
    ARRAY(uint32_t *) called_rows; /* The same for each caller that hidden code ran under. */
    map called_numbers;
    ARRAY(uint32_t) thread_rows; /* Or 0 so far. */
    arena memory;
} memory_rows;

memory_rows memory_rows_new(memory_profile *result, const replay_source *source);

/* Call these around each process. */
void memory_rows_begin(memory_rows *rows, const replay_process *process);
void memory_rows_end(memory_rows *rows);

/* Sets the totals, names and sorts the rows, and frees `rows`. */
void memory_rows_finish(memory_rows *rows);

/* In a view of data: tags each of the step's accesses, as copied to `out`, with its row. */
void memory_rows_of_data(memory_rows *rows, const replay_step *step, trace_access *out);

/* In a view of code: a row for each instruction of the block. */
const uint32_t *memory_rows_of_code(memory_rows *rows, const trace_block *block);

/* The same, with what is hidden charged to `caller`, unless that is NULL. */
const uint32_t *memory_rows_of_called_code(memory_rows *rows, const trace_block *block,
                                           const shown_code *caller);

/* In any other view. */
uint32_t memory_rows_of_step(memory_rows *rows, const replay_step *step);

static inline bool memory_view_is_of_code(memory_view view)
{
    return view == MEMORY_BY_FUNCTION || view == MEMORY_BY_LINE || view == MEMORY_BY_ADDRESS;
}
