/* One function's or file's source lines, or a function's instructions, with their costs. `self` was
 * spent at a line, and `total` adds what was called or inlined there, with recursion counted once.
 */
#pragma once

#include "analysis/profile/stack_costs.h"

typedef struct {
    const char *file; /* Or NULL. */
    uint32_t line;    /* Or 0. */
    uint64_t address; /* Of an instruction. */
    const char *text; /* NULL if it could not be had. Without tabs. */
    cost_values self, total;
    const symbols_function *function; /* The first that had costs there, or NULL. */
    const char *call; /* The call of hidden code that has most of `self`, or NULL. */
    uint64_t call_cost;
    const profile_call *data; /* What its own and inlined code accessed, costliest first. */
    size_t data_count;
} annotation_line;

typedef ARRAY(annotation_line) annotation_lines;
typedef ARRAY(const char *) annotation_remarks; /* Each is one line. */

/* The lines that one function has in one file, or the instructions of one range of code. */
typedef struct {
    const symbols_function *function;
    const char *file; /* Of source. */
    bool inlined;     /* Into the function that was asked for. */
    stack_step first; /* One of the steps that it stands for. */
    cost_values self, total;
    annotation_lines lines; /* In order. */
} annotation_block;

typedef struct {
    const char *function; /* As symbols_is_named() or symbols_is_in_file() takes it, or NULL for the
                             hottest. */
    bool wants_disassembly;
    uint32_t context; /* Source lines to keep beyond the first and last that have costs. */
} annotation_query;

typedef struct {
    const symbols_function *function; /* The hottest of those that have the name. */
    cost_values self, total;          /* Of all of them. */
    bool is_disassembly, is_of_file;
    bool has_data;                  /* See data/lines.h. */
    bool lacks_callers;             /* Stacks were cut, so the totals are lower bounds. */
    ARRAY(annotation_block) blocks; /* The function's own first, and then by self cost. */
    annotation_remarks warnings, notes;
    arena memory;
} annotation;

/* Gives source where the function has some that can be read, and otherwise instructions. False if
 * no stack holds such a function. The result points into `costs`; free it either way. */
bool annotation_make(annotation *result, const stack_costs *costs, const annotation_query *query);
void annotation_free(annotation *result);
