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

/* Each stretch gains or loses up to a sample and a half at its ends. The rest is for the moments
 * when the machine's host took the CPU, which no sample sees. */
double seconds_tolerance(const json_t *report, double seconds)
{
    return 8 * number_of(report, "total") / number_of(report, "samples") + 0.03 * seconds;
}

void assert_seconds(const json_t *report, const char *name, const char *field, double seconds)
{
    assert_near(number_of(row_named(report, name), field), seconds,
                seconds_tolerance(report, seconds), name);
}
