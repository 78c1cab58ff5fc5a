/* Builds the control-flow graph of a traced process, and chooses which of its blocks begin a step
 * of a path. */
#pragma once

#include "analysis/memory/replay.h"
#include "base/array.h"
#include "base/map.h"

typedef enum { FLOW_BY_REGION, FLOW_BY_CALL } flow_grain;

/* Why a place is kept. */
typedef enum { STEP_CALL, STEP_LOOP, STEP_CASE, STEP_BRANCH } flow_step_kind;

#define FLOW_NONE UINT32_MAX

/* A place that is kept. It stands for all that runs from there to the next such place. */
typedef struct {
    flow_step_kind kind;
    const symbols_location *location; /* One object for each address of a binary. */
    uint64_t address;                 /* As objdump shows it. */
} flow_step;

/* Gives the number by which a kept place is to be known. */
typedef uint32_t flow_numbering(void *context, flow_step step);

typedef struct {
    uint32_t step;     /* That it begins, or FLOW_NONE. */
    uint32_t function; /* The index of the symbols_function around it; FLOW_NONE in a stub. */
} flow_role;

/* For each trace_block, by its index. */
typedef ARRAY(flow_role) flow_roles;

typedef struct {
    uint64_t executions;
    uint32_t successors[2]; /* Two that it has jumped to, plus 1. */
    bool starts_run;        /* It ran with no predecessor that the filter selects. */
} flow_block;

typedef struct {
    uint32_t from, to;
} flow_jump;

/* A zeroed one is empty and ready. */
typedef struct {
    ARRAY(flow_block) blocks;
    ARRAY(flow_jump) jumps;
    map known_jumps;
    ARRAY(const trace_block *) latest; /* Of each thread, or NULL. */
} flow;

/* A filter on a function takes each block that has an instruction of it. */
bool flow_takes_part(const replay_step *step, size_t execution);
static inline bool flow_takes(const replay_step *step, size_t execution)
{
    return step->is_chosen && (!step->chosen_instructions || flow_takes_part(step, execution));
}

void flow_add(flow *seen, const replay_step *step);

/* Marks a gap: no edge is added from this thread's last block to its next. */
void flow_interrupt(flow *seen, const trace_thread *thread);

flow_roles flow_reduce(const flow *seen, const replay_process *process, symbols *names,
                       flow_grain grain, flow_numbering *number, void *context);

void flow_free(flow *seen);
