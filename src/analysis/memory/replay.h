/* Replays a trace to a visitor, one process after another, naming its data and applying a filter.
 * The filter only marks what is to be counted: the visitor still gets every batch, because
 * simulated caches must see all accesses. */
#pragma once

#include "analysis/memory/trimmed_trace.h"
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
    frame_rules rules;      /* For the visitors that charge code. */
    trimmed_trace *trimmed; /* See replay_trim(). The source's owner frees it. */
    uint64_t slice; /* Unless 0, batches are also cut at each multiple of this many instructions. */

    /* If set, steps have no `hits`: the visitor calls variables_find() and filters by variable
     * itself. */
    bool visitor_names_data;
    bool is_stopped;    /* A visitor may set it to end the pass. */
    bool has_new_types; /* After a pass: its fields are void, as variables_check_guesses() says. */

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
    uint64_t instructions;    /* The instructions that the process ran before this step. */
    const trace_thread *thread;
    const trace_phase *phase;
    const variables_hit *hits; /* For each address; NULL where data is unnamed. */

    /* False if the filter selects nothing in this step. Otherwise the next two fields may narrow
     * the selection. */
    bool is_chosen;
    const bool *chosen_accesses; /* For each address, or NULL for all. */
    /* For each execution, a flag for each of its instructions; or NULL for all. */
    const bool *const *chosen_instructions;
    /* For each execution, as trimmed_trace_next_callers() gives it; or NULL. */
    const shown_code *const *callers;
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
    bool wants_callers;   /* In its steps, if the source has been trimmed. */
    bool skips_addresses; /* As by trace_reader_skip_addresses(). The source must name no data. */
    /* It starts again if the pass sets the source's `has_new_types`. That saves the pass that would
     * check the types first. */
    bool can_repeat;
} replay_visitor;

/* The source's code as its rules show it, made on first use; NULL if they hide nothing. */
trimmed_trace *replay_trim(replay_source *source);

/* Makes one pass over the trace. Fails if a filter names something that the trace lacks (the
 * message lists what it has), or if damage leaves nothing to read. */
bool replay_run(replay_source *source, const replay_visitor *visitor, void *context, failure *why);
