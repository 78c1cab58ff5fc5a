/* Debian's servers under load, with default settings. How much falls between the kernel's ticks
 * depends on the machine's other work, so scripts/bench holds that share to its target. */
#include <stdlib.h>
#include <unistd.h>

#include "support/truth.h"

/* Root needs its capabilities to become another user. */
static void prepare(void)
{
    keep_capabilities();
    if (geteuid() == 0 && run("setpriv --reuid=65534 test -x ${PWD%%/*}/").status)
        cr_skip_test("root cannot become a user who reaches TMPDIR here");
}

TestSuite(servers, .init = prepare);

static double between_ticks(const json_t *report)
{
    double sum = 0;
    for (size_t i = 0; i < row_count(report); i++)
        if (strstr(string_of(row_at(report, i), "name"), ", between ticks)"))
            sum += number_of(row_at(report, i), "self");
    return sum;
}

/* The script checks the server's answers. Most of the work is known to be under `main_loop`. */
static void profile_server(const char *server, unsigned requests, const char *main_loop)
{
    outcome served =
        run_ok("$SOURCE/tests/hosts/under_load.sh %s %u sect record -o rec --", server, requests);
    double counted = strtod(strstr(served.out, "cpu ") + strlen("cpu "), NULL);
    json_t *report = truth_report("-n 0");
    cr_assert(json_is_true(json_object_get(report, "complete")));
    if (has_perf_events())
        cr_assert_str_eq(json_dumps(json_object_get(report, "warnings"), 0), "[]");

    /* What the kernel spends on tearing a process down comes after our last count. */
    double total = number_of(report, "total");
    assert_near(total, counted, 0.1 * counted, "the total");
    double lacking = not_sampled_of(report);
    cr_assert_leq(lacking - between_ticks(report), 0.05 * total, "%s",
                  run_ok("sect report rec").out);
    cr_assert_gt(number_of(row_named(report, main_loop), "total"), 0.5 * (total - lacking));

    json_t *frame = run_json("sect top rec --json -n 0");
    json_object_set(frame, "rows", json_object_get(frame, "functions"));
    assert_near(not_sampled_of(frame), lacking, 0.01 * total, "what 'sect top' has not sampled");
}

/* It keeps SIGURG blocked, and reads it from a signalfd. */
Test(servers, postgresql_under_pgbench)
{
    require_program("/usr/lib/postgresql/*/bin/pgbench");
    profile_server("postgres", 4000, "PostgresMain");
}

Test(servers, redis_that_syncs_each_write)
{
    require_program("redis-check-rdb");
    profile_server("redis", 20000, "aeMain");
}

Test(servers, nginx_with_two_workers)
{
    require_program("/usr/sbin/nginx");
    require_program("curl");
    profile_server("nginx", 30000, "ngx_process_events_and_timers");
}
