/* Call stacks with whole-number costs in several columns, whatever measured them. Exports and
 * annotations read this, and know nothing of samples. */
#pragma once

#include "analysis/profile/selection.h"

enum { MAX_COST_COLUMNS = 12 };

typedef struct {
    const char *name; /* "cpu-time", "samples" */
    cost_unit unit;
    const char *heading; /* Or NULL, for the name. */
    const char *basis;   /* "counted", "simulated"; NULL for sampled. */
} cost_column;

typedef struct {
    uint64_t of[MAX_COST_COLUMNS];
    double variance; /* Of the first, where it was sampled. */
} cost_values;

typedef struct {
    symbols_binary binary; /* With no path, for code outside any file. */
    symbols_module *names;
} stack_module;

/* An address; or, with no module, a stand-in such as "(start-up)". */
typedef struct {
    const symbols_location *code;
    const stack_module *module;
    uint64_t address;
} stack_place;

/* Node 0 is the root, and has no place. A caller comes before what it calls. */
typedef struct {
    uint32_t caller, place;
} stack_node;

/* The costs of one stack. */
typedef struct {
    uint32_t node;
    cost_values self;
    const char *call; /* As trimmed_stacks_call() gives it. */
} stack_entry;

/* Where calls were counted, an entry's stack is only its place and that place's caller, and this
 * stands for the rest. */
typedef struct {
    uint64_t count;      /* How often the caller's call arrived at this place. */
    cost_values callees; /* Of the calls made from it. */
    uint64_t repeated;   /* A stack_calls_bit() for each function there that is also further out. */
} stack_calls;

/* `depth` is 0 for a place's outermost function, and grows with each inlined one. */
static inline uint64_t stack_calls_bit(size_t depth)
{
    return depth < 64 ? UINT64_C(1) << depth : 0;
}

typedef struct {
    ARRAY(cost_column) columns; /* The first is the one to rank by. */
    ARRAY(stack_place) places;
    ARRAY(stack_node) nodes;
    ARRAY(stack_entry) entries;
    ARRAY(stack_calls) calls; /* One for each entry, or none. */
    cost_values total;

    const char *command;
    const char *caches; /* Describes those that were simulated, or is NULL. */
    const char *part;   /* Says how much of the run a partial trace has, or is NULL. */
    uint64_t start_wall_ns, duration_ns;
    /* Of a recording: */
    const selection *chosen;
    uint32_t *frame_nodes;  /* Each frame's node, or 0 if it was left out. */
    size_t sampled_entries; /* They come first; the rest are stand-ins. */
    arena memory;
} stack_costs;

/* One function's part in a stack. */
typedef struct {
    const stack_place *place;
    const symbols_frame *frame;
} stack_step;

typedef ARRAY(stack_step) stack_steps;

/* Fills `steps` with a node's stack, outermost first, and with a step for each inlined call. */
void stack_costs_walk(const stack_costs *costs, uint32_t node, stack_steps *steps);

/* Adds a place with no address, and gives a node of it under the root. */
uint32_t stack_costs_add_stand_in(stack_costs *costs, const char *name);

static inline void cost_values_add(cost_values *sum, const cost_values *part)
{
    for (size_t i = 0; i < MAX_COST_COLUMNS; i++)
        sum->of[i] += part->of[i];
    sum->variance += part->variance;
}

/* The chosen samples, and what else a profile with that filter has in its total. The columns are
 * the cost, "system" if that has such a part, and "samples". The result points into `names` and its
 * recording. Free it either way. */
bool stack_costs_of_recording(stack_costs *costs, code_names *names, const selection *chosen,
                              failure *why);
void stack_costs_free(stack_costs *costs);

typedef enum { LABEL_PROCESS, LABEL_THREAD, LABEL_TID, LABEL_PHASE, LABEL_COUNT } stack_label;

/* A label may be NULL, and lasts as long as the recording and `memory` below. */
typedef void stack_entry_taker(void *context, const stack_entry *entry,
                               const char *const labels[LABEL_COUNT]);

/* Hands over the entries, split by thread and phase where they came from samples. There can be as
 * many parts as samples, so it reads those again, and holds one thread's parts at a time. */
void stack_costs_each_labelled(const stack_costs *costs, arena *memory, stack_entry_taker *take,
                               void *context);
