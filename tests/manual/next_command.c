/* What holds for the text of every command: it fits a terminal, and its last line can be pasted. */
#include "base/macros.h"
#include "support/command.h"
#include "support/synthetic.h"

static const char *const of_recording[] = {
    "sect report 'a b.sect'",
    "sect report 'a b.sect' --by line --phase chapter/count",
    "sect report 'a b.sect' --by section",
    "sect report 'a b.sect' --by module --to 1h",
    "sect report 'a b.sect' --by thread",
    "sect report 'a b.sect' --by phase",
    "sect report 'a b.sect' --by process",
    "sect report 'a b.sect' --by cpu",
    "sect report 'a b.sect' --tree bottom-up",
    "sect report 'a b.sect' --tree top-down",
    "sect annotate 'a b.sect' main --module wordfreq",
    "sect diff 'a b.sect' 'a b.sect'",
    "sect timeline 'a b.sect'",
    "sect timeline 'a b.sect' --by phase",
    "sect timeline 'a b.sect' --find-phases --thread wordfreq",
    "sect timeline 'a b.sect' --correlate",
    "sect timeline 'a b.sect' --share-with 'a b.sect'",
    "sect top 'a b.sect' --plain --recent 1s",
};

static const char *const of_trace[] = {
    "sect annotate 'a b.trace' --cost d1-misses --d1 16K,2,64",
    "sect diff 'a b.trace' 'a b.trace' --cost reads",
    "sect-paths hot 'a b.trace' --max-length 3",
};

/* What it printed on a terminal of 80 columns, of which only commands to paste, paths and lists of
 * choices may run over. */
static const char *run_on_terminal(const char *command)
{
    const char *unbroken = "^(Next: |  sect|/| +--[a-z]+ [a-z0-9|-]+$)";
    run_ok("COLUMNS=80 NO_COLOR=1 script -qec \"%s 2>/dev/null\" /dev/null </dev/null >raw &&"
           "tr -d '\\r' <raw >screen",
           command);
    outcome wide = run("LC_ALL=C.UTF-8 grep -E '^.{81}' screen | grep -vE '%s'", unbroken);
    cr_expect_str_empty(wide.out, "%s is too wide:\n%s", command, wide.out);
    return run_ok("tail -n 1 screen").out;
}

static void follow_each(const char *const *commands, size_t count)
{
    require_program("script");
    for (size_t i = 0; i < count; i++) {
        const char *last = run_on_terminal(commands[i]);
        cr_assert(strncmp(last, "Next: sect", 10) == 0, "%s ends with: %s", commands[i], last);
        run_ok("%s", last + strlen("Next: "));
    }
}

Test(next_command, follows_every_result_of_a_recording)
{
    run_ok("sect record -o 'a b.sect' $BUILD/examples/wordfreq 31");
    follow_each(of_recording, COUNT_OF(of_recording));
}

Test(next_command, follows_every_result_of_a_trace)
{
    require_program("valgrind");
    run_ok("sect trace -o 'a b.trace' --burst 100k $BUILD/examples/matrix plain");
    follow_each(of_trace, COUNT_OF(of_trace));
    assert_contains(run_ok("sect annotate").out, "matrix plain (traced for ");
}

Test(next_command, keeps_the_filters_and_nothing_else)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 1);
    synthetic_thread(app, 1, "my worker");
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 200});
    synthetic_end(app, ENDING_EXIT);
    assert_contains(run_ok("sect report --by phase -n 3 --thr='my worker' --to 1s").out,
                    "\nNext: sect timeline run.sect --find-phases --thread 'my worker' --to 1s\n");
}

Test(next_command, follows_what_is_no_table)
{
    require_program("script");
    synthetic_process *app = synthetic_begin("run.sect", "app", 1);
    synthetic_thread(app, 1, "app");
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 10});
    synthetic_end(app, ENDING_EXIT);
    assert_contains(run_ok("script -qec 'sect export -o run.pprof' /dev/null </dev/null").out,
                    "wrote run.pprof; next: open it with 'pprof");
    assert_refused(run("mkdir run.trace && sect mem run.trace"), 2, "'sect-mem report run.trace'");
    assert_contains(run_ok("sect events -n 0").out, "\nNext: sect record -e cpu-time");
}

Test(next_command, help_fits_a_terminal_and_loses_no_word)
{
    require_program("script");
    const char *commands[] = {"sect record", "sect annotate", "sect timeline", "sect-paths hot"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char command[64];
        snprintf(command, sizeof command, "%s --help", commands[i]);
        run_on_terminal(command);
        run_ok("cmp <(tr -d ' \\n' <screen) <(%s | tr -d ' \\n')", command);
    }
}

Test(next_command, shares_are_read_alike_everywhere)
{
    const char *flags[] = {
        "sect report none --tree top-down --min-share",
        "sect annotate none.sect --min-share",
        "sect diff a b --fail-above",
        "sect diff a b --drift",
        "sect-paths hot none --min-coverage",
        "sect-paths hot none --min-local-coverage",
        "sect-paths cache none --max-slowdown",
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        assert_contains(run("%s 0.05", flags[i]).err, "0.05 means 0.05%: write that, or 5% if");
        assert_refused(run("%s 0.05%%", flags[i]), 1, "");
        assert_refused(run("%s 5", flags[i]), 1, "");
        assert_refused(run("%s half", flags[i]), 2, "give a percentage");
    }
}
