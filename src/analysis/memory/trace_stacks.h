/* Numbers the places, nodes and entries of a trace's stack costs, as trace_stack_detail says. */
#pragma once

#include "analysis/memory/trace_costs.h"
#include "base/choices.h"

/* For each function's index, how many of a thread's open calls were made in it. */
typedef ARRAY(uint32_t) open_functions;

/* Start from one with only the first four set. */
typedef struct {
    stack_costs *costs;
    const trace_costs_query *query;
    symbols *names;
    trimmed_trace *trimmed; /* Or NULL. */
    map modules, places, nodes, entries;
    ARRAY(const stack_module *) module_list;
    near_choices known; /* Names like that of the query's function. */
    bool has_function;
} trace_stacks;

void trace_stacks_begin(trace_stacks *all);

/* Gives the costs their columns and total, drops the empty entries, and frees `all`. Until then,
 * costs are indexed by measure. */
void trace_stacks_finish(trace_stacks *all);

uint32_t trace_stacks_place(trace_stacks *all, const trace_process *process, trace_place place);

static inline const symbols_location *trace_stacks_code(const trace_stacks *all, uint32_t place)
{
    return all->costs->places.items[place].code;
}

/* Whether the rules hide all the code there. */
static inline bool trace_stacks_hides(const trace_stacks *all, uint32_t place)
{
    return all->costs->places.items[place].module &&
           trace_stacks_code(all, place)->frames->function->is_stand_in;
}

/* The node under which the callee runs, when code under `caller` makes a call at `place`. */
uint32_t trace_stacks_call(trace_stacks *all, uint32_t caller, uint32_t place);

/* The entry for code at `place` that runs under `caller`. */
uint32_t trace_stacks_entry(trace_stacks *all, uint32_t caller, uint32_t place,
                            const open_functions *open);

/* The entry for the hidden code that a call at `place` runs, when that is made under `caller`. */
uint32_t trace_stacks_hidden_entry(trace_stacks *all, uint32_t caller, uint32_t place);

static inline bool open_functions_has(const open_functions *open, uint32_t function)
{
    return function < open->count && open->items[function];
}
