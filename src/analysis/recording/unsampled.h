/* Costs that the kernel counted and no sample stands for: by cause, and by whether they were spent
 * in user mode or in the kernel. Each kind is a row of a report. */
#pragma once

#include <stdbool.h>

typedef enum {
    CAUSE_BETWEEN_TICKS,
    CAUSE_BETWEEN_SAMPLES,
    CAUSE_NO_SIGNAL,
    CAUSE_NO_TIMER,
    CAUSE_OUTSIDE,
    CAUSE_NO_SOURCE,
    CAUSE_LOST,
    CAUSE_UNSEEN_THREADS,
    CAUSE_THREAD_EXIT,
    CAUSE_BETWEEN_LOOKS, /* Of waits, which are in neither mode. */
    UNSAMPLED_CAUSES
} unsampled_cause;

/* The first kind is what came before sampling began. Then each cause has two. */
enum { UNSAMPLED_STARTUP, UNSAMPLED_KINDS = 1 + 2 * UNSAMPLED_CAUSES };

typedef struct {
    double of[UNSAMPLED_KINDS];
} unsampled_costs;

static inline unsigned unsampled_kind(unsampled_cause cause, bool in_kernel)
{
    return 1 + 2 * cause + in_kernel;
}

static inline bool unsampled_is_in_kernel(unsigned kind)
{
    return kind != UNSAMPLED_STARTUP && kind % 2 == 0;
}

/* "(start-up)", or a name such as "(not sampled: kernel, between ticks)". */
const char *unsampled_row_name(unsigned kind);

/* A few words, as in a row's name; and a sentence without its full stop. */
const char *unsampled_cause_name(unsampled_cause cause);
const char *unsampled_cause_meaning(unsampled_cause cause);

/* Adds `factor` times each of `part`. */
void unsampled_add(unsampled_costs *sum, const unsampled_costs *part, double factor);

/* Adds a cost of which the share `in_kernel` was spent in the kernel. */
void unsampled_add_cause(unsampled_costs *sum, unsampled_cause cause, double cost,
                         double in_kernel);

/* Of every kind, with the start-up. */
double unsampled_total(const unsampled_costs *costs);
double unsampled_in_kernel(const unsampled_costs *costs);
