/* Adds up one of a recording's costs, in one of several views. Amounts are in that cost's unit, and
 * every view's `self` costs add up to the profile's total. A number that is not known is NAN. */
#pragma once

#include "analysis/profile/code_names.h"
#include "analysis/profile/counter_sum.h"
#include "analysis/recording/cost.h"

#define PROFILE_VIEW_NAMES                                                                         \
    "function|section|line|module|thread|phase|process|cpu|rank|reason|lock|data"
typedef enum {
    VIEW_FUNCTION,
    VIEW_SECTION,
    VIEW_LINE,
    VIEW_MODULE,
    VIEW_THREAD,
    VIEW_PHASE,
    VIEW_PROCESS,
    VIEW_CPU,
    VIEW_RANK,
    VIEW_REASON,
    VIEW_LOCK,
    VIEW_DATA, /* See data/view.h. */
    VIEW_TOP_DOWN,
    VIEW_BOTTOM_UP,
} profile_view;

#define PROFILE_ORDER_NAMES "self|total|system|name"
typedef enum { ORDER_SELF, ORDER_TOTAL, ORDER_SYSTEM, ORDER_NAME } profile_order;

/* A sample must pass every filter. Start from PROFILE_EVERYTHING. */
typedef struct {
    const char *phase;       /* A path, and what is under it. */
    const char *thread;      /* A tid or a name. */
    const char *process;     /* A pid or a name. */
    const char *rank;        /* A list; see rank_list.h. */
    const char *module;      /* Where the sampled address is. */
    const char *function;    /* Anywhere on the stack. */
    uint64_t from_ns, to_ns; /* A selection settles those that count from the end. */
    uint64_t cpu;
    unsigned cost; /* cost_id */
} profile_filter;

#define PROFILE_EVERYTHING ((profile_filter){.to_ns = UINT64_MAX, .cpu = UINT64_MAX})

/* A time before the end of the recording is given as its negation. */
static inline bool profile_is_from_end(uint64_t time_ns)
{
    return time_ns > INT64_MAX && time_ns != UINT64_MAX;
}

struct builder;

typedef struct {
    profile_view view;
    profile_order order; /* A tree is always ordered by total. */
    profile_filter filter;
    double min_share; /* A tree leaves out branches below it. */
    bool with_spreads;
    bool as_tree;             /* Of phases or processes: see row_tree.h. */
    bool without_runtime;     /* A call tree starts at main(), and at each thread's function. */
    bool collapses_recursion; /* In a call tree, a call of an open function returns to its node. */
    bool with_variances;      /* Of functions, lines, modules and phases. */
    void (*add_rows)(struct builder *build); /* Of a view that a higher layer makes. */
    bool is_bare; /* It needs none of the notes that read the samples again. */
} profile_query;

typedef struct {
    double cost, system;
    double samples;
    double squares;    /* The sum of the samples' squared costs, from which errors follow. */
    double counted;    /* The part of `cost` that no sample stands for. */
    double incomplete; /* The part whose stacks are cut or have a gap. */
} profile_cost;

typedef struct {
    uint64_t start, size, min, max;
    const char *functions; /* Those that it holds, with commas between. */
    double returns;
} profile_section;

typedef struct {
    const char *scope; /* NULL for time that went to no data. */
    uint64_t size;     /* Of the variable or the largest block; or 0. */
    double footprint;  /* The bytes of the pages that its accesses are spread over. */
    bool footprint_is_lower_bound;
} profile_data;

/* In nanoseconds. */
typedef struct {
    double count, open;
    double wall, median, p99;
    bool approximate; /* The median and p99 come from a histogram. */
} profile_durations;

/* One figure over the chosen ranks. A rank that has none of it counts as 0. */
typedef struct {
    double min, mean, max;
    const recording_rank *slowest; /* The first that has `max`, or NULL if that is 0. */
} profile_spread;

typedef struct {
    profile_spread self, total;
    profile_spread wall; /* Of a phase, in nanoseconds. */
} profile_spreads;

/* The part of a row's `self` that went to one call of hidden code; for a reason, to one file; and
 * for a lock, to one function of its holders. */
typedef struct {
    const char *name;
    double cost;
} profile_call;

typedef struct {
    const char *name;
    const char *module; /* Or NULL, as for every pointer here. */
    const char *file;   /* Of a line, a function's definition, or a module. */
    uint32_t line;      /* Or 0. */
    uint32_t cpu;       /* Or RECORDING_NONE. */
    profile_cost self, total;
    double variance; /* Of `self.cost`, from sampling, if the query asks. */
    bool counted;    /* Its cost is the kernel's count, with no sampling error. */
    bool estimated;  /* Part of its cost is a share of a larger section's. */

    bool inlined, last_child; /* In a tree, where each row is followed by its children. */
    uint32_t depth;

    const symbols_function *function;
    uint32_t module_index;     /* The recording's, of `function`. */
    const profile_call *calls; /* Costliest first; see trimmed_stacks.h. */
    size_t call_count;

    const recording_thread *thread;
    const recording_process *process;
    const recording_rank *rank;
    double mpi_cost; /* Of a rank: the part of `self` in calls of MPI. */
    profile_spreads *spreads;
    const profile_section *section;
    const profile_data *data;
    const profile_durations *durations;
    counter_sum *counters;
    double counter_coverage; /* The part of a phase's cost that its counters cover. */
} profile_row;

typedef struct {
    const recording *run;
    const recording_cost *cost;
    profile_view view;
    profile_order order;
    profile_cost total;
    double variance;           /* Of `total.cost`, as for a row. */
    unsampled_costs unsampled; /* The part of the total that no sample stands for. */
    /* The share of the chosen threads' sampled cost that ticks missed, and that went to the short
     * bursts which they saw; see recording/cpu/missed_ticks.h. */
    double inferred;
    double whole_stacks;  /* The share of samples whose stacks reach an entry point. */
    bool is_tree;         /* Each row is followed by its children. */
    bool is_trimmed;      /* Some frames are hidden, so rows have `calls`. */
    bool has_costs;       /* False for phases without samples: see `notes`. */
    bool lacks_event;     /* It could not be opened, so the total is not known either. */
    size_t rank_count;    /* Of those chosen. From 2 on, functions, lines, modules and phases have
                             spreads. */
    const char *cut_note; /* The note on incomplete stacks, or NULL if they are few. */
    ARRAY(profile_row) rows;
    ARRAY(const char *) notes; /* Why something is absent, or sampled more coarsely. */
    arena memory;
} profile;

/* Fails when a filter matches nothing, or the recording lacks what the query needs. The result
 * points into `names` and its recording. */
bool profile_build(profile *result, code_names *names, const profile_query *query, failure *why);
void profile_free(profile *result);

/* Half the width of the 95% interval around the share that `part` has of the total. */
double profile_error(const profile *result, const profile_cost *part);

/* The same around the amount itself, for a cost whose total is an estimate too; or else NAN. */
double profile_margin(const profile *result, const profile_cost *part);
