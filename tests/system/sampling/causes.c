/* A warning names the true cause, and no other. */
#include <signal.h>

#include "support/synthetic.h"
#include "support/truth.h"

/* The warnings about one process, as JSON. */
static const char *warnings_for(uint32_t notes, process_ending ending, uint64_t children_ns)
{
    run_ok("rm -rf rec");
    synthetic_process *app = synthetic_begin("rec", "app", 100);
    checked_set(&synthetic_header(app)->notes, notes);
    checked_set(&synthetic_header(app)->children_cpu_ns, children_ns);
    synthetic_thread(app, 100, "app");
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 10});
    synthetic_end(app, ending);
    return json_dumps(json_object_get(truth_report(""), "warnings"), 0);
}

static void assert_one_warning(uint32_t notes, const char *cause)
{
    const char *warnings = warnings_for(notes, ENDING_EXIT, 0);
    assert_contains(warnings, cause);
    cr_assert_null(strstr(warnings, "\", \""), "more than one: %s", warnings);
}

Test(causes, ordinary_changes_of_source_are_notes_with_the_rate)
{
    cr_assert_str_eq(warnings_for(NOTE_USED_EVENT | NOTE_USED_TRAP, ENDING_EXIT, 0), "[]");
    cr_assert_eq(json_array_size(json_object_get(truth_report(""), "notes")), 0);
    uint32_t notes[] = {NOTE_SWITCHED_OFTEN, NOTE_NO_FREE_SIGNAL};
    for (size_t i = 0; i < 2; i++) {
        cr_assert_str_eq(warnings_for(NOTE_USED_EVENT | notes[i], ENDING_EXIT, 0), "[]");
        assert_contains(json_dumps(json_object_get(truth_report(""), "notes"), 0),
                        "1000 times a CPU-second");
    }
}

Test(causes, a_source_that_was_not_safe_says_why_once)
{
    assert_one_warning(NOTE_USED_EVENT | NOTE_TIMER_UNSAFE | NOTE_NO_KERNEL_TIME,
                       "kernel time is counted and has no callers");
    assert_one_warning(NOTE_TIMER_UNSAFE | NOTE_NO_SOURCE, "only totals and no samples");
    assert_one_warning(NOTE_FILTER_MAY_KILL | NOTE_USED_TIMER, "'sect record' tries");
    assert_one_warning(NOTE_EVENT_UNSAFE | NOTE_NO_SOURCE, "--no-traps");
}

Test(causes, programs_that_were_shut_out_are_not_called_static)
{
    const struct {
        uint32_t note;
        const char *cause;
    } cases[] = {{NOTE_DIRECTORY_MISSING, "chroot"},
                 {NOTE_DIRECTORY_DENIED, "change of user"},
                 {NOTE_NO_SPACE, "could not grow"},
                 {NOTE_SANDBOXED, "sandbox"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *warnings =
            warnings_for(NOTE_USED_EVENT | cases[i].note, ENDING_EXEC, 900000000);
        assert_contains(warnings, "child processes used 0.90 s");
        assert_contains(warnings, cases[i].cause);
        cr_assert_null(strstr(warnings, "static"), "%s", warnings);
    }
    cr_assert_null(
        strstr(warnings_for(NOTE_USED_EVENT | NOTE_DIRECTORY_DENIED, ENDING_EXIT, 0), "left out"));
    assert_contains(warnings_for(NOTE_USED_EVENT, ENDING_EXEC, 0), "static or setuid");
    assert_contains(warnings_for(NOTE_USED_EVENT, ENDING_EXIT, 900000000), "static or setuid");
}

Test(causes, a_child_with_another_event_is_not_called_static)
{
    require_perf_events();
    run_ok("sect record -q -o rec sh -c 'env SECT_EVENT=page-faults $PROGRAMS/stages C.2; true'");
    const char *warnings = json_dumps(json_object_get(truth_report(""), "warnings"), 0);
    assert_contains(warnings, "another event");
    cr_assert_null(strstr(warnings, "static"), "%s", warnings);
}

Test(causes, an_ending_that_cannot_be_known_is_not_called_a_crash)
{
    const char *warnings = warnings_for(NOTE_USED_EVENT | NOTE_HIDDEN_EXIT, ENDING_NONE, 0);
    assert_contains(warnings, "whether it ended normally is not known");
    cr_assert_null(strstr(warnings, "killed"), "%s", warnings);
    assert_contains(warnings_for(NOTE_USED_EVENT | NOTE_HIDDEN_EXIT, ENDING_SIGNAL, 0), "killed");
    cr_assert_str_eq(warnings_for(NOTE_USED_EVENT | NOTE_HIDDEN_EXIT, ENDING_EXIT, 0), "[]");
}

Test(causes, a_deleted_recording_is_not_blamed_on_the_agent)
{
    assert_refused(run("sect record -o rec sh -c 'rm -r rec; exit 3'"), 3, "deleted or moved");
    assert_refused(run("SECT_OUTPUT=rec LD_PRELOAD=$AGENT bash -c 'rm -r rec; exit 3'"), 3,
                   "was deleted");
}

/* setpriv keeps root's capabilities until it executes the program. */
Test(causes, a_program_run_as_another_user_is_not_called_static)
{
    keep_capabilities();
    if (run("setpriv --reuid=65534 true").status)
        cr_skip_test("only root can become another user");
    run_ok("sect record -q -o rec setpriv --reuid=65534 true");
    const char *warnings = json_dumps(json_object_get(truth_report(""), "warnings"), 0);
    assert_contains(warnings, "change of user");
    cr_assert_null(strstr(warnings, "static"), "%s", warnings);
}

Test(causes, a_program_that_needs_no_library_is_left_alone)
{
    run_ok("cc -O1 -nostdlib -fno-stack-protector -fpie -pie -o alone"
           " $SOURCE/tests/hosts/own_thread_pointer.c");
    assert_contains(run_ok("sect record -e timer -o rec ./alone").err, "statically linked");
    cr_assert_str_empty(run_ok("SECT_FREQUENCY=10000 LD_PRELOAD=$AGENT ./alone").err);
}

static json_t *report_on_go(const char *action, int status)
{
    outcome result = run("rm -rf rec; sect record -q -e timer -o rec sh -c"
                         " '$PROGRAMS/stages C.2 >/dev/null; exec ./ends %s'",
                         action);
    cr_assert_eq(result.status, status, "%s", result.err);
    return truth_report("");
}

Test(causes, sect_record_knows_how_a_go_program_ended)
{
    require_program("go");
    run_ok("GOCACHE=$PWD/cache GOPATH=$PWD/path GOPROXY=off go build $SOURCE/tests/hosts/ends.go");
    json_t *report = report_on_go("exit", 3);
    cr_assert(json_is_true(json_object_get(report, "complete")));
    cr_assert_null(strstr(json_dumps(json_object_get(report, "warnings"), 0), "(pid"));
    cr_assert_null(strstr(json_dumps(json_object_get(report, "warnings"), 0), "child"));

    report = report_on_go("die", 128 + SIGKILL);
    cr_assert(json_is_false(json_object_get(report, "complete")));
    assert_contains(json_dumps(json_object_get(report, "warnings"), 0), "killed or crashed");

    report = report_on_go("exec $PROGRAMS/stages C1", 0);
    assert_contains(json_dumps(json_object_get(report, "warnings"), 0), "static or setuid");
}
