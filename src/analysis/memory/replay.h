/* Goes through a trace, one process after another, naming its data and applying a filter. A filter
 * chooses what is counted. Caches must see everything, so every batch comes all the same. */
#pragma once

#include "analysis/variables/variables.h"

/* Start from REPLAY_EVERYTHING. */
typedef struct {
    const char *phase;    /* A path, and what is under it. */
    const char *thread;   /* A tid or a name. */
    const char *process;  /* A pid or a name. */
    const char *function; /* Anywhere on the stack. */
    const char *variable; /* Its name; of a heap variable, also its site or its pointer. */
    uint64_t from, to;    /* In instructions of each process: the blocks that start in there. */
} replay_filter;

#define REPLAY_EVERYTHING ((replay_filter){.to = UINT64_MAX})

static inline bool replay_is_filtered(const replay_filter *filter)
{
    return filter->phase || filter->thread || filter->process || filter->function ||
           filter->variable || filter->from || filter->to < UINT64_MAX;
}

typedef struct {
    trace *whole;
    symbols *names;  /* At SYMBOLS_LINES. */
    variables *data; /* NULL leaves data unnamed, and rules out a filter on it. */
    replay_filter filter;
    uint64_t slice; /* Unless 0, batches are also cut at each multiple of so many instructions. */

    /* Steps then have no hits: the visitor calls variables_find(), and filters by variable. */
    bool visitor_names_data;
    bool is_stopped; /* A visitor may set it to end the pass. */

    /* May be NULL. It is called often, with the part of the pass that is done. */
    void (*progress)(void *context, double done);
    void *progress_context;

    char damage[sizeof(failure)]; /* One line, once a pass has met damage; otherwise empty. */
} replay_source;

typedef struct {
    size_t index;
    const trace_process *about;
    trace_reader *reader;
    variables_tracker *tracker; /* Or NULL. */
} replay_process;

/* A trace's batch, or a part of one. */
typedef struct {
    trace_batch batch;
    const trace_event *event; /* With the whole batch. */
    uint64_t instructions;    /* Of the process, before it. */
    const trace_thread *thread;
    const trace_phase *phase;
    const variables_hit *hits; /* For each address; NULL where data is unnamed. */

    /* False when the filter takes none of it. Otherwise these two may narrow that. */
    bool is_chosen;
    const bool *chosen_accesses; /* For each address, or NULL for all. */
    /* For each execution, a flag for each of its instructions; or NULL for all. */
    const bool *const *chosen_instructions;
} replay_step;

static inline bool replay_takes_access(const replay_step *step, size_t position)
{
    return step->is_chosen && step->batch.addresses[position] &&
           (!step->chosen_accesses || step->chosen_accesses[position]);
}

static inline bool replay_takes_instruction(const replay_step *step, size_t execution,
                                            size_t instruction)
{
    return step->is_chosen &&
           (!step->chosen_instructions || step->chosen_instructions[execution][instruction]);
}

/* All but `step` may be NULL. A process that the filter does not take is skipped. */
typedef struct {
    void (*begin)(void *context, const replay_process *process);
    void (*step)(void *context, const replay_step *step);
    /* Every event but the batches, with what variables_follow() gave for it. */
    void (*event)(void *context, const trace_event *event, const variables_block *block);
    void (*end)(void *context, const replay_process *process);
} replay_visitor;

/* One pass. It fails when a filter names what the trace does not have, and says what it has;
 * and when damage leaves nothing to read. */
bool replay_run(replay_source *source, const replay_visitor *visitor, void *context, failure *why);
