/* Compares the runs of an old build with those of a new one, row by row, and says which changes are
 * more than noise. It takes one measure of cost at a time, whatever measured it.
 * docs/internals/noise.md has the method. The explorer has its twins for one run a side:
 * src/explorer/model/pairing.js and noise.js. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"

enum { OLD, NEW, SIDES };

/* The chance that an interval misses the truth. */
#define DIFF_RISK 0.05

/* On a crowded virtual machine, the CPU times of identical runs have a standard deviation of 6 to
 * 11%, and this is about twice that. The manual and --help state it. */
#define DIFF_DEFAULT_DRIFT 0.2

/* A function, phase or variable in one run. */
typedef struct {
    const char *name, *module; /* The module may be NULL. */
    /* For code that is named by its address, which build of its module that is; otherwise 0. */
    uint64_t build;
    double cost;
    double variance; /* From sampling; 0 for an exact count. */
    /* The variance to assume for other errors where no second run shows their size. */
    double assumed_variance;
    bool is_remainder; /* It is what no sample covers, so the gate sees it only in the total. */
} diff_cost;

/* A zeroed run is empty and exact. */
typedef struct {
    ARRAY(diff_cost) rows; /* Equal rows add up. */
    diff_cost total;
    double sample_cost; /* Of a typical sample, which a row may lack by chance. */
} diff_run;

/* At least one run of one build. */
typedef ARRAY(diff_run) diff_side;

typedef struct {
    bool is_paired; /* The sides have equally many runs, and their n-th runs shared their noise. */
    double drift;   /* The part of a cost by which equal runs may differ, beyond what they show. */
    double risk;    /* DIFF_RISK, or from diff_risk_at_look(). */
} diff_method;

typedef struct {
    const char *name, *module;
    double old, new;  /* The means of each side's runs. */
    double low, high; /* The interval of `new - old`. */
    /* The largest change that chance explains, given how many rows there are to choose from. */
    double margin;
    bool significant, is_remainder;
} diff_row;

typedef struct {
    ARRAY(diff_row) rows; /* The significant first, and then by the size of the change. */
    diff_row total;
} diff;

/* The result points into the sides. */
diff diff_make(const diff_side sides[SIDES], diff_method method);
void diff_free(diff *result);

/* The risk to take when pairs are added until there is a verdict: over every early look and one
 * last look, it adds up to DIFF_RISK. There are early looks from DIFF_FIRST_LOOK pairs on. With
 * fewer, the spread is so uncertain that a look would spend risk and seldom decide. */
enum { DIFF_FIRST_LOOK = 4 };
double diff_risk_at_look(size_t pairs, bool is_last);

/* From best to worst. */
typedef enum { VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_FAIL } diff_verdict;

typedef struct {
    double threshold; /* A part of the old total. */
    bool total_only;
} diff_gate;

/* Whether growth past the threshold is ruled out, shown, or neither. `row` may be the total. */
diff_verdict diff_row_verdict(const diff *result, const diff_row *row, diff_gate gate);

/* The row with the worst verdict. Among equals, the total, or else what may have grown most. */
const diff_row *diff_worst_row(const diff *result, diff_gate gate);

/* A value for `build`: equal for the same build of a file of the same name. */
uint64_t diff_build_of(const char *path, const uint8_t *build_id, size_t build_id_size,
                       uint64_t size, uint64_t modified_ns);
