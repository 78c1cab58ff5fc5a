/* The hot functions, threads and phases of a recording that is still being written: lately, and
 * since it began. Amounts are in the cost's unit, and calibrated anew at each update.
 * The CPU's samples are followed as they come. Other costs rest on the whole run, or on more than a
 * process's own file, so for those each update reads the recording again. */
#pragma once

#include "analysis/profile/own_code.h"
#include "analysis/recording/live/follower.h"

typedef enum { LIVE_FUNCTIONS, LIVE_THREADS, LIVE_PHASES, LIVE_LISTS } live_list;

typedef struct {
    const char *name;
    const char *module;  /* Of a function. */
    const char *phase;   /* Of a thread's latest recent sample, if it had one. */
    int32_t pid, tid;    /* Of a thread. */
    double recent, self; /* Its own cost. */
    double total;        /* With what it calls, or what lies inside it. */
    double cut;          /* The raw cost of the stacks that are cut at this function. */
    uint64_t stamp;      /* Private. */
} live_row;

/* The raw costs that one source of one thread's samples has in one row. */
typedef struct {
    uint32_t thread, row;
    live_list list;
    uint8_t source;
    double self, total;
} live_part;

typedef struct {
    follower follow;
    code_names names;
    uint64_t window_ns; /* What counts as recent. */

    frame_rules rules;

    /* Only for a cost that is not followed. */
    bool rereads;
    cost_id chosen;
    const char *directory;
    recording *last_read; /* The one that `names` has, or NULL so far. */
    uint64_t recent_span_ns;
    uint64_t next_read_ns; /* By the monotonic clock. */
    failure absence;       /* Why the last reading lacked the cost, or empty. */

    /* By the index of the thread or phase. The functions follow a row for each kind of unsampled
     * cost. A row without a name has no cost. */
    ARRAY(live_row) rows[LIVE_LISTS];
    double cost, recent_cost;
    uint64_t samples;
    double raw_cost, raw_cut_cost; /* Before calibration: of all stacks, and of those cut. */

    ARRAY(followed_sample) recent;
    ARRAY(followed_sample) fresh; /* Those since the last update, with like ones added together. */
    map fresh_indices;
    ARRAY(live_part) parts;
    map part_indices;
    size_t named_modules, named_locations;
    uint64_t stamp;
} live_profile;

/* `live` must not move. Close it either way. */
bool live_profile_open(live_profile *live, const char *directory, const symbols_options *options,
                       uint64_t window_ns, failure *why);
void live_profile_close(live_profile *live);

/* Shows only the frames that the rules do. Call it before the first update. */
void live_profile_trim(live_profile *live, const frame_rules *rules);

/* Call it once the recording has a process, and before the rest. Until an update has found the
 * cost, `follow.cost` is NULL and `absence` says why. */
void live_profile_choose_cost(live_profile *live, cost_id cost);

/* Takes in what was written since the last time. */
void live_profile_update(live_profile *live);

/* How long the run has lasted, and how much of that is recent. */
uint64_t live_profile_elapsed_ns(const live_profile *live);
uint64_t live_profile_recent_ns(const live_profile *live);
