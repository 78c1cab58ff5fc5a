/* sect diff --run. */
#include "support/command.h"
#include "support/report.h"

/* A shell function: pair 'OLD ARGUMENTS' 'NEW ARGUMENTS' FLAG... The time limit is for a crowded
 * machine, and each comparison stops long before it. */
#define PAIR                                                                                       \
    "pair() { work=\"$PROGRAMS/compare/drifting_work $(date +%%s.%%N)\"; "                         \
    "sect diff --run \"$work $1\" \"$work $2\" --time-limit 100s \"${@:3}\"; }; pair "

static void assert_row_is_named(outcome result, const char *name)
{
    json_t *head = json_loads(result.out, 0, NULL);
    cr_assert_str_eq(string_of(row_at(head, 0), "name"), name);
    cr_assert(json_is_true(json_object_get(row_at(head, 0), "significant")), "%s", result.out);
    json_decref(head);
}

Test(diff_run, equal_builds_pass_while_the_machine_slows_down)
{
    json_t *result =
        run_json(PAIR "'1 30 30' '1 30 30' --fail-above 10%% --cost cpu --own --json --save kept");
    cr_assert_str_eq(string_of(result, "verdict"), "pass");
    int pairs = (int)number_of(result, "old_runs");
    json_t *apart = run_json("sect diff kept/old-1.sect kept/new-%d.sect --json", pairs);
    cr_assert_gt(number_of(apart, "new"), 1.1 * number_of(apart, "old"), "it did not drift");
    json_t *all = run_json("sect diff kept/old-* vs kept/new-* --json");
    cr_assert_float_eq(number_of(all, "new"), number_of(result, "new"), 1e-9);
    assert_refused(run("sect diff --run true true --save kept"), 1, "a new directory");
}

Test(diff_run, more_work_in_threads_fails_and_is_named)
{
    outcome result = run(PAIR "'2 15 15' '2 15 30' --fail-above 10%% --json");
    assert_refused(result, 1, "fails --fail-above 10%");
    assert_contains(result.out, "\"verdict\": \"fail\"");
    assert_contains(result.out, "\"pairing\": \"turns\"");
    assert_row_is_named(result, "second");
}

Test(diff_run, without_a_gate_it_stops_at_a_clear_change_and_prints_markdown)
{
    const char *page = run_ok("export TMPDIR=$PWD; " PAIR "'1 40 10' '1 10 10' --markdown").out;
    assert_contains(page, "| shrank | `drifting_work` | `first` |\n");
    assert_contains(page, "pairs, run together");
    cr_assert_str_empty(run_ok("ls").out);
}

#define LOCKED "'mkdir lock && sleep 0.1 && rmdir lock && echo %s >>order'"

Test(diff_run, sequential_runs_alternate_and_never_overlap)
{
    assert_refused(run("sect diff --run 'mkdir held && sleep 60' 'mkdir held && sleep 60'"), 1,
                   "add --sequential");
    outcome result =
        run("sect diff --run --sequential --fail-above 10000%% " LOCKED " " LOCKED, "old", "new");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(run_ok("head -6 order | xargs").out, "old new new old old new\n");
}

Test(diff_run, a_command_that_fails_or_hangs_never_passes)
{
    outcome failed =
        run("sect diff --run true 'echo no input >&2; exit 1' --fail-above 5%% --json");
    assert_refused(failed, 3, "the new command exited with 1 (no input)");
    assert_contains(failed.out, "\"verdict\": \"inconclusive\"");
    assert_refused(run("sect diff --run 'kill -SEGV $$' true --fail-above 5%%"), 3,
                   "the old command was killed by signal 11");
    assert_refused(run("sect diff --run ./missing true"), 1, "exited with 127");
    assert_refused(run("sect diff --run true 'sleep 200' --time-limit 0.5s --fail-above 5%%"), 3,
                   "raise --time-limit");
    assert_refused(run("sect diff --run ./old input ./new input"), 2, "each in quotes");
    assert_refused(run("sect diff a b --sequential"), 2, "is for --run");
}

Test(diff_run, a_signal_ends_both_commands_and_leaves_no_files)
{
    outcome result = run("mkdir tmp; TMPDIR=tmp sect diff --run 'echo $$ >old; exec sleep 200' "
                         "'echo $$ >new; exec sleep 200' & "
                         "until [ -s old -a -s new ]; do sleep 0.05; done; kill $!; wait $!");
    cr_assert_eq(result.status, 128 + 15);
    run_ok("rmdir tmp && test ! -e /proc/$(cat old) && test ! -e /proc/$(cat new)");
}

#define DAEMON "(setsid sh -c 'echo \\$\\$ >>pids; exec sleep 200' &)"
#define NONE_LEFT "for pid in $(cat pids); do test ! -e /proc/$pid || exit; done"

Test(diff_run, no_process_is_left_behind)
{
    assert_refused(run("sect diff --run true \"" DAEMON "; until [ -s pids ]; do sleep 0.05; done; "
                       "exit 1\""),
                   1, "exited with 1");
    assert_refused(run("sect diff --run \"" DAEMON "\" \"" DAEMON "\" --time-limit 1s"), 1,
                   "stays in the background");
    run_ok(NONE_LEFT);
}

Test(diff_run, work_in_the_background_counts)
{
    json_t *result = run_json("work=$PROGRAMS/compare/timed_work; sect diff --run --json "
                              "--time-limit 100s \"$work 1 10 0 0\" \"setsid $work 1 60 0 0 &\"");
    cr_assert_gt(number_of(result, "new"), 0.06);
}

/* The first pair is parallel, so the second takes turns, and one side is stopped at any moment. */
Test(diff_run, killing_it_during_turns_ends_both_commands)
{
    run_ok("touch pids; work=\"$PROGRAMS/compare/timed_work 1 20 0 0\"; "
           "side() { echo \"if mkdir $1; then $work; $work; "
           "else trap '' HUP; echo \\$\\$ >>pids; exec sleep 200; fi\"; }; "
           "TMPDIR=. sect diff --run \"$(side old)\" \"$(side new)\" --time-limit 200s & "
           "until [ $(wc -l <pids) = 2 ]; do sleep 0.05; done; kill -KILL $!; "
           "for _ in $(seq 200); do (" NONE_LEFT ") && exit; sleep 0.1; done; false");
}

Test(diff_run, a_command_that_hangs_only_later_never_passes)
{
    assert_refused(run("sect diff --run true 'mkdir once || sleep 200' --time-limit 8s "
                       "--fail-above 10000%%"),
                   3, "the new command had not ended");
}

Test(diff_run, what_a_command_writes_to_stderr_does_not_pile_up)
{
    assert_refused(run("sect diff --run true 'head -c 20M /dev/zero >&2; "
                       "until [ $(stat -Lc %%b /proc/$$/fd/2) -lt 1000 ]; do sleep 0.05; done; "
                       "printf \"\\nlast words\" >&2; exit 1'"),
                   1, "(last words)");
}
