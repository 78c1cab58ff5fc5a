/* Reduces a trace to a sequence of steps, in two passes: one learns the control flow and chooses
 * the steps, and one lists them. A step that follows itself is one element, so a loop's iterations
 * count once. Whatever the trace or a filter leaves out becomes a break. */
#pragma once

#include "analysis/paths/sequence.h"
#include "analysis/paths/trace/flow.h"

typedef struct {
    flow_roles roles;    /* Their steps are symbols. */
    size_t first_thread; /* Its threads are consecutive in `threads`, starting here. */
} reduced_process;

typedef struct {
    sequence_thread about;
    uint32_t listed; /* Its index in the sequence, or FLOW_NONE if the filter takes none of it. */
} reduced_thread;

/* Start from a zeroed one with `run` set to a new sequence. */
typedef struct {
    sequence *run;
    ARRAY(flow_step) steps;           /* For each symbol. */
    ARRAY(reduced_process) processes; /* By their index in the trace. */
    ARRAY(reduced_thread) threads;

    /* The number of executed blocks that the filter selects. */
    uint64_t blocks;
    uint64_t kept_blocks; /* Those that begin a step, before loops are compacted. */
} reduced_trace;

#define HOW_TO_NARROW "narrow it with --window, --phase, --thread, --process or --function"

/* Refuses, without reading it, a trace of more blocks than this that no filter narrows. */
#define REDUCED_BLOCK_LIMIT 4000000000ULL
bool reduced_check_size(const replay_source *source, failure *why);

bool reduced_choose_steps(reduced_trace *result, replay_source *source, flow_grain grain,
                          failure *why);

/* Fills the sequence; the caller then calls sequence_finish(). */
bool reduced_list_steps(reduced_trace *result, replay_source *source, failure *why);

void reduced_free(reduced_trace *result);

/* Further passes */

/* The part of an element that lies in one batch. */
typedef struct {
    uint32_t element; /* Its position, counted from its thread's start. */
    uint32_t symbol;
    uint32_t first, end; /* Executions of the batch. */
    uint32_t instructions;
    uint32_t rounds; /* How often its step begins here. */
} reduced_piece;

typedef struct {
    const replay_step *replayed;
    size_t thread; /* In `threads`. */
    const flow_role *roles;
    const reduced_piece *pieces; /* In order. Between them lies what the filter leaves out. */
    size_t piece_count;
} reduced_batch;

typedef struct {
    void (*batch)(void *context, const reduced_batch *batch);
    void (*end_process)(void *context); /* May be NULL. */
    bool skips_addresses;
} reduced_visitor;

bool reduced_walk(const reduced_trace *reduced, replay_source *source,
                  const reduced_visitor *visitor, void *context, failure *why);
