/* Turns a recording into a sequence. An element is a run of samples in one stage (see contexts.h
 * and jitter.h), and weighs their number. */
#pragma once

#include "analysis/paths/path_list.h"
#include "analysis/profile/selection.h"

/* When an element's first and last samples were taken, and the cost of them all. */
typedef struct {
    uint64_t start_ns, end_ns;
    double cost;
} sampled_span;

typedef struct {
    ARRAY(sampled_span) spans; /* One for each position. */
    uint64_t stray_count;      /* Samples that were counted with the run before them. */
} sampled_sequence;

/* Fills `run`; the caller then calls sequence_finish(). A thread's `thread` indexes the recording's
 * threads. `names` must outlive `run`. Fails if the sequence is too long. Free `spans` either
 * way. */
bool sampled_sequence_build(sampled_sequence *result, sequence *run, code_names *names,
                            const selection *chosen, bool innermost, failure *why);

/* A part's `costs`. */
enum {
    SAMPLED_COST,
    SAMPLED_PERIODS_NS, /* The median time from one occurrence to the next, times... */
    SAMPLED_PERIOD_COUNT,
};

void sampled_sequence_measure(const sampled_sequence *sampled, path_list *hot);
