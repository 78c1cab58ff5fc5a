/* What the parts of 'sect diff' share. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/common/output_flags.h"
#include "cli/diff/traces.h"

enum { BY_FUNCTION, BY_PHASE, BY_VARIABLE, BY_FIELD };
enum { OLD, NEW, SIDES };

typedef struct {
    unsigned by;
    double fail_above, drift; /* NAN unless given. */
    const char *page;
    output_options output;
    profile_filter filter;
    either_options either;
    lookup_options lookup;
} diff_options;

typedef struct {
    diff_options *options;
    bool is_of_traces;
    const char *directories[SIDES], *commands[SIDES];
    const char *heading; /* Of the names: "Function". */
    bool is_time;        /* Costs are nanoseconds, and otherwise counts. */
    bool is_exact;       /* There is no noise, and text leaves out the rows that are equal. */
    input opened[SIDES];
    diff_side sides[SIDES];
    traced_pair traces; /* In place of those two. */
    ARRAY(const char *) warnings, notes;
    arena memory;
} comparison;

/* Once both sides are read. Gives the exit status, which is failure if the gate fails. */
int diff_print_comparison(comparison *job);
