#include "support/truth.h"

#include <math.h>

#include "base/macros.h"

#define RECORD "rm -rf rec && sect record -q -o rec %s -- $PROGRAMS/truth/%s"

outcome truth_record(const char *flags, const char *workload)
{
    return run_ok(RECORD, flags, workload);
}

json_t *truth_of(const char *flags, const char *workload)
{
    return run_json(RECORD, flags, workload);
}

json_t *truth_report(const char *flags)
{
    return run_json("sect report rec --json %s", flags);
}

bool has_perf_events(void)
{
    return run("rm -rf trial; sect record -q -o trial -e page-faults -- true").status == 0;
}

void require_perf_events(void)
{
    if (!has_perf_events())
        cr_skip_test("perf events are not permitted here");
}

double truth_tolerance(double samples)
{
    return 0.02 * sqrt(5000 / MIN(samples, 5000));
}

void assert_seconds(const json_t *report, const char *name, const char *field, double seconds)
{
    double total = number_of(report, "total"), samples = number_of(report, "samples");
    double error = 0.02 + 2 * sqrt(seconds * total / samples);
    assert_near(number_of(row_named(report, name), field), seconds, MIN(error, seconds / 2), name);
}
