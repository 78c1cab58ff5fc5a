#include <sys/syscall.h>
#include <unistd.h>

#include "config.h"
#include "perf/event.h"
#include "support/command.h"
#include "support/report.h"

#define DENIED "$PROGRAMS/hazards/denies_events EPERM "

static const char *status_of(const json_t *findings, const char *check)
{
    return string_of(row_named(findings, check), "status");
}

static bool kernel_samples(uint32_t type, uint64_t config)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = type,
                                         .config = config,
                                         .sample_period = 1000000,
                                         .disabled = true,
                                         .exclude_kernel = true};
    return close((int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0)) == 0;
}

/* The test's own process may be privileged, and the commands that it runs never are. */
static bool users_have_perf_events(void)
{
    return kernel_samples(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) &&
           !run("test $(cat /proc/sys/kernel/perf_event_paranoid) -le 2").status;
}

Test(doctor, findings_agree_with_the_kernel_and_leave_no_files)
{
    json_t *findings = run_json("SECT_PAUSED=1 TMPDIR=$PWD sect doctor --json");
    cr_assert(json_is_true(json_object_get(findings, "can_record")));
    cr_assert_str_eq(status_of(findings, "recording"), "yes");
    cr_assert_str_eq(status_of(findings, "stacks"), "yes");
    cr_assert_str_empty(run_ok("ls -A").out);
    if (!users_have_perf_events())
        cr_skip_test("perf events are denied here");
    cr_assert_str_eq(status_of(findings, "task-clock"), "yes");
    cr_assert_eq(strcmp(status_of(findings, "hardware-counters"), "no") != 0,
                 kernel_samples(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES));
}

Test(doctor, blames_seccomp_and_still_records_with_the_timer)
{
    json_t *findings = run_json(DENIED "sect doctor --json");
    cr_assert_str_eq(status_of(findings, "task-clock"), "no");
    assert_contains(string_of(row_named(findings, "task-clock"), "detail"), "seccomp");
    cr_assert_str_eq(status_of(findings, "recording"), "yes");
}

Test(doctor, names_the_line_that_lifts_each_limit)
{
    const char *out = run("touch " LIBPFM_SONAME "; ulimit -n 100 -i 0;"
                          "LD_LIBRARY_PATH=$PWD sect doctor")
                          .out;
    assert_contains(out, "event-names: sudo apt-get install libpfm4\n");
    assert_contains(out, "descriptors: ulimit -n");
    assert_contains(out, "timer: raise ulimit -i\n");
}

Test(doctor, fails_when_the_agent_is_missing_or_damaged)
{
    outcome missing = run("mkdir bin lib; cp $BUILD/bin/sect bin; bin/sect doctor");
    cr_assert_eq(missing.status, 1);
    assert_contains(missing.out, "cannot read the agent");
    cr_assert_eq(run("touch lib/libsect.so; bin/sect doctor").status, 1);
    assert_contains(run_ok("bin/sect record true").err, "nothing was recorded");
}
