/* Fails each of the agent's system calls and allocations in turn. The program must not notice, and
 * what was recorded must not mislead. tests/programs/failures/ has the means, and lists the calls
 * that cannot fail. */
#include <stdio.h>
#include <unistd.h>

#include "support/command.h"
#include "support/report.h"

#define HOST "$PROGRAMS/failures/small_host"
#define PROFILED "LD_PRELOAD=$AGENT SECT_OUTPUT=rec SECT_QUIET=1 SECT_INTERVAL=1ms " HOST
#define FAILING_CALL "$PROGRAMS/failures/fail_call %s " PROFILED
#define FAILING_ALLOCATION "timeout --signal=KILL 60 env FAIL_ALLOCATION=%s " PROFILED

/* Far more than the program takes. A clock or a count that was not read gives more still. */
static const double most_seconds = 5;

static bool has_only_warnings(const char *err)
{
    for (const char *line = err; *line; line = strchr(line, '\n') + 1)
        if (strncmp(line, "sect: ", strlen("sect: ")) || !strchr(line, '\n'))
            return false;
    return true;
}

static void expect_sane_recording(const char *failure)
{
    outcome read = run("sect report rec --json --by thread");
    if (read.status) {
        assert_refused(read, 1, "rec");
        return;
    }
    json_t *report = json_loads(read.out, 0, NULL);
    double total = number_of(report, "total");
    cr_expect(total >= 0 && total < most_seconds, "failure %s: a total of %g s", failure, total);
    json_decref(report);
}

/* Goes on until a run ends before its turn comes. `suffix` is "+" for failures that last. */
static void fail_each(const char *command, const char *suffix, int stride, int at_least)
{
    outcome alone = run(HOST);
    cr_assert_eq(alone.status, 7, "%s", alone.out);
    int turn = 0;
    do {
        char failure[16], line[512];
        snprintf(failure, sizeof failure, "%d%s", turn += stride, suffix);
        snprintf(line, sizeof line, command, failure);
        outcome result = run("rm -rf failed rec rec.*; exec %s", line);
        if (result.status != alone.status || strcmp(result.out, alone.out) ||
            !has_only_warnings(result.err))
            cr_expect_fail("failure %s (system call '%s'): status %d:\n%s%s", failure,
                           run("cat failed").out, result.status, result.out, result.err);
        expect_sane_recording(failure);
    } while (access("failed", F_OK) == 0);
    cr_assert_gt(turn, at_least, "only %d failures could be tried", turn - stride);
}

static void require_ptrace(void)
{
    outcome tried = run("$PROGRAMS/failures/fail_call 1 true");
    if (tried.status)
        cr_skip_test("ptrace is not permitted: %s", tried.out);
}

Test(failures, the_program_survives_any_one_failed_system_call)
{
    require_ptrace();
    fail_each(FAILING_CALL, "", 1, 100);
}

Test(failures, the_program_survives_when_system_calls_fail_from_some_point_on)
{
    require_ptrace();
    /* Neighbouring points differ little, once each call has failed alone. */
    fail_each(FAILING_CALL, "+", 7, 100);
}

Test(failures, the_program_survives_any_one_failed_allocation)
{
    fail_each(FAILING_ALLOCATION, "", 1, 1);
}

Test(failures, the_program_survives_when_allocations_fail_from_any_point_on)
{
    fail_each(FAILING_ALLOCATION, "+", 1, 1);
}
