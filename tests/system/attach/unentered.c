/* What sect record starts and the agent cannot enter. */
#include "system/attach/service.h"

#define BUILD_SERVICE                                                                              \
    " -O2 -g -pthread -D_GNU_SOURCE -DIS_STATIC -I$SOURCE/tests/programs "                         \
    "$SOURCE/tests/programs/attach/service.c -o service"
/* Until it has taken on the service and its child. */
#define AWAIT_OBSERVER                                                                             \
    AWAIT("test $(sect report rec --by process --json | grep -c '\"name\": \"service\"') = 2")

static void build_static(void)
{
    if (run("cc -static" BUILD_SERVICE).status)
        cr_skip_test("there is no static C library");
}

static void assert_complete(const json_t *report)
{
    cr_assert(json_is_true(json_object_get(report, "complete")));
    cr_assert_str_eq(text_of(report, "warnings"), "[]");
}

Test(unentered, a_static_program_is_sampled_from_its_start)
{
    require_sampling_from_outside();
    build_static();
    run_ok("sect record -o rec ./service 0.1 </dev/null");
    assert_complete(assert_service_is_whole());
}

Test(unentered, so_is_one_with_musl)
{
    require_sampling_from_outside();
    require_program("musl-gcc");
    run_ok("musl-gcc" BUILD_SERVICE "; sect record -o rec ./service 0.1 </dev/null");
    assert_complete(assert_service_is_whole());
    cr_assert_null(find_row(truth_report("--by reason --thread service"), "lock"),
                   "a join is none");
}

Test(unentered, so_is_go)
{
    require_sampling_from_outside();
    require_program("go");
    run_ok("CGO_ENABLED=0 GOCACHE=$PWD/cache GOPATH=$PWD/path GOPROXY=off "
           "go build $SOURCE/tests/hosts/collects.go; sect record -o rec ./collects 3000000");
    json_t *report = truth_report("");
    assert_complete(report);
    cr_assert_gt(number_of(row_named(report, "main.allocate"), "total"), 0);
    cr_assert_geq(number_of(report, "whole_stacks"), 0.9);
}

Test(unentered, a_child_with_an_emptied_environment_is_found)
{
    require_sampling_from_outside();
    run_ok(START("sect record -o rec sh -c 'env -i " SERVICE "; true'") AWAIT_OBSERVER WORK FINISH);
    json_t *report = assert_service_is_whole();
    assert_ran_once(report, "in_library");
    assert_complete(report);
}

Test(unentered, what_a_static_program_starts_is_the_agents_and_counts_once)
{
    require_sampling_from_outside();
    if (run("echo 'int execv(); int main(int n, char **v) { return execv(v[1], v + 1); }' | "
            "cc -static -w -x c - -o launch")
            .status)
        cr_skip_test("there is no static C library");
    json_t *truth = run_json("sect record -o rec ./launch $PROGRAMS/truth/shares 0.3");
    json_t *report = truth_report("");
    assert_complete(report);
    assert_near(number_of(report, "total"), number_of(truth, "total"), 0.05, "the total");
    cr_assert_eq(row_count(truth_report("--by process")), 2);
    row_named(truth_report("--by phase"), "solve"); /* Only the agent knows of phases. */
}

Test(unentered, a_thread_from_a_raw_clone_is_sampled_and_the_others_count_once)
{
    require_sampling_from_outside();
    run_ok("mkfifo in; sect record -o rec $PROGRAMS/attach/raw_thread <in >truth & pid=$!; "
           "exec 3>in; " AWAIT("sect report rec --json | grep -q in_raw_thread") FINISH);
    json_t *truth = run_json("cat truth"), *report = truth_report("");
    assert_ran_once(report, "in_main_thread");
    assert_near(number_of(report, "total"), number_of(truth, "total"), 0.05, "the total");
}

Test(unentered, a_signal_that_ends_a_static_program_is_told)
{
    if (run("echo 'int raise(); int main(void) { return raise(9); }' | cc -static -w -x c - -o app")
            .status)
        cr_skip_test("there is no static C library");
    require_sampling_from_outside();
    cr_assert_eq(run("sect record -o rec ./app").status, 128 + 9);
    assert_contains(text_of(truth_report(""), "warnings"), "killed or crashed");
}
