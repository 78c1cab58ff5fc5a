/* The hot functions, threads and phases of a recording that is still being written: lately, and
 * since it began. Costs are the samples' own, in the recording's unit. */
#pragma once

#include "analysis/profile/code_names.h"
#include "analysis/timeline/live/follower.h"

typedef enum { LIVE_FUNCTIONS, LIVE_THREADS, LIVE_PHASES, LIVE_LISTS } live_list;

typedef struct {
    const char *name;
    const char *module;  /* Of a function. */
    const char *phase;   /* Of a thread's latest recent sample, if it had one. */
    int32_t pid, tid;    /* Of a thread. */
    double recent, self; /* Its own cost. */
    double total;        /* With what it calls, or what lies inside it. */
    uint64_t stamp;      /* Private. */
} live_row;

typedef struct {
    follower follow;
    code_names names;
    uint64_t window_ns; /* What counts as recent. */

    /* By the index of the function, thread or phase. A row without a name was never sampled. */
    ARRAY(live_row) rows[LIVE_LISTS];
    double cost, recent_cost;
    uint64_t samples;

    ARRAY(followed_sample) recent;
    ARRAY(double) fresh_costs; /* By stack, since the last update, */
    ARRAY(uint32_t) fresh;     /* and the stacks that have any. */
    size_t named_modules, named_locations;
    uint64_t stamp;
} live_profile;

/* `live` must not move. Close it either way. */
bool live_profile_open(live_profile *live, const char *directory, const symbols_options *options,
                       uint64_t window_ns, failure *why);
void live_profile_close(live_profile *live);

/* Takes in what was written since the last time. */
void live_profile_update(live_profile *live);

/* How long the run has lasted, and how much of that is recent. */
uint64_t live_profile_elapsed_ns(const live_profile *live);
uint64_t live_profile_recent_ns(const live_profile *live);
