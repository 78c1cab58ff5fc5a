/* Records the workloads of tests/programs/truth/, and holds reports against what is known. */
#pragma once

#include "support/command.h"
#include "support/report.h"

/* Records `workload` (a program there, and its arguments) into 'rec', with these flags. */
outcome truth_record(const char *flags, const char *workload);

/* The same, for a workload that prints JSON, which is the result. */
json_t *truth_of(const char *flags, const char *workload);

/* The report on 'rec' with these flags. */
json_t *truth_report(const char *flags);

/* Whether an ordinary user can sample with perf events here. The second skips the test if not. */
bool has_perf_events(void);
void require_perf_events(void);

/* How far a share may be off: 2 points at 5,000 samples, and more in proportion at fewer. */
double truth_tolerance(double samples);

/* How far the report may be off for work of `seconds`, done in a few long stretches. */
double seconds_tolerance(const json_t *report, double seconds);

/* Fails the test unless a row's `field` is `seconds`, within that. */
void assert_seconds(const json_t *report, const char *name, const char *field, double seconds);

#define assert_near(measured, expected, tolerance, what)                                           \
    do {                                                                                           \
        double measured_ = (measured), expected_ = (expected), tolerance_ = (tolerance);           \
        cr_assert(__builtin_fabs(measured_ - expected_) <= tolerance_,                             \
                  "%s is %.6g, not %.6g within %.3g", what, measured_, expected_, tolerance_);     \
    } while (0)
