/* Turns a recording into a sequence. An element is a run of samples in one stage (see contexts.h
 * and jitter.h), and weighs their number. A thread that runs an event loop is folded instead (see
 * event_loops.h): it has its cycle once, and that stands for all its turns. */
#pragma once

#include "analysis/paths/path_list.h"
#include "analysis/paths/sampled/event_loops.h"

/* When an element's first and last samples were taken, and the cost of them all. */
typedef struct {
    uint64_t start_ns, end_ns;
    double cost, cpu_cost;
    double slow_cost; /* The part in the slowest occurrences of its path, once that is measured. */
    bool is_tied;     /* In an event loop, it may as well come before the step before it. */
} sampled_span;

typedef struct {
    ARRAY(sampled_span) spans; /* One for each position. */
    ARRAY(event_loop) loops;   /* One for each of the sequence's threads, without `steps`. */
    uint64_t stray_count;      /* Samples that were counted with the run before them. */
    size_t idle_threads;       /* These two are as in listed_samples. */
    double queued_ns;
    /* A look at a wait stands for more time than a CPU sample, so with waits an element weighs its
     * milliseconds. */
    bool weighs_time;
} sampled_sequence;

typedef struct {
    bool innermost;   /* A stage is just the function that was running. */
    bool folds_loops; /* Only hot_find() knows what to do with such threads. */
} sampled_options;

/* Fills `run`; the caller then calls sequence_finish(). A thread's `thread` indexes the recording's
 * threads. Stages are of own code, unless `names` are trimmed already or a function is chosen.
 * Fails if the sequence is too long. Free `result` either way. */
bool sampled_sequence_build(sampled_sequence *result, sequence *run, code_names *names,
                            const selection *chosen, sampled_options options, failure *why);
void sampled_sequence_free(sampled_sequence *sampled);
