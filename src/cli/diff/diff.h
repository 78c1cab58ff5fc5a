/* What the parts of 'sect diff' share. */
#pragma once

#include <math.h>

#include "analysis/diff/diff.h"
#include "analysis/recording/missing_cpu.h"
#include "cli/common/either_input.h"
#include "cli/common/output_flags.h"
#include "session/run_note.h"

enum { BY_FUNCTION, BY_PHASE, BY_VARIABLE, BY_FIELD };

/* How the two commands of a pair come to meet the same noise. */
typedef enum {
    PAIRING_TOGETHER,   /* The scheduler shares the CPUs between them. */
    PAIRING_TURNS,      /* Each has all the CPUs for a moment, while the other is stopped. */
    PAIRING_SEQUENTIAL, /* One runs to its end before the other starts. */
} pairing;

typedef struct {
    unsigned by;
    diff_gate gate; /* Its threshold is NAN unless given. */
    double drift;   /* NAN unless given. */
    bool run, sequential, markdown;
    uint64_t time_limit_ns;
    const char *page, *save;
    output_options output;
    profile_filter filter;
    either_options either;
    lookup_options lookup;
} diff_options;

/* What is known of a recording or trace, beside its costs. */
typedef struct {
    const char *directory, *command;
    uint64_t start_wall_ns;
    missing_cpu missing;
    run_note status, kept;
    bool is_damaged, is_partial;
    bool was_killed;     /* One of its processes was, or still runs. */
    bool lacks_programs; /* Some that it started were not recorded. */
    bool is_empty;       /* No sample or instruction is in the selection. */
    bool is_parallel;    /* In the first pair of --run: several threads shared the work. */
    bool has_failed;     /* One of its processes exited with an error. */
} run_facts;

typedef struct {
    diff_options *options;
    bool is_of_traces;
    const char *heading; /* Of the names: "Function". */

    /* From the inputs: */
    diff_side sides[SIDES];
    ARRAY(run_facts) facts[SIDES];                /* One for each run. */
    const char *event, *cost_name, *cost_meaning; /* Of recordings. */
    cost_unit unit;
    bool drifts;          /* The same work costs more at some times than at others. */
    bool lacks_binary;    /* One has changed or gone since it ran. */
    bool without_inlines; /* Names come from symbol tables alone. */

    /* From --run: */
    const char *commands[SIDES];
    pairing pairing; /* Of the last pair. */
    double elapsed_ns;
    bool stopped_early; /* Before the time limit. */

    ARRAY(const char *) warnings, notes;
    bool has_cut_note; /* One run's is enough. */
    arena memory;
} comparison;

static inline bool comparison_has_gate(const comparison *job)
{
    return !isnan(job->options->gate.threshold);
}

/* Whether there are runs enough to show their own noise. */
static inline bool comparison_has_spread(const comparison *job)
{
    return job->sides[OLD].count + job->sides[NEW].count > SIDES;
}
