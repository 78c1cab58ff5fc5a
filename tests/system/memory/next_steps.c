/* How the results of sect-mem and sect-paths end, and that they fit a terminal of 80 columns. */
#include "base/macros.h"
#include "output/width.h"
#include "system/memory/planted.h"

TestSuite(next_steps, .init = require_tracer);

static void assert_fits_and_leads_on(const char *command)
{
    char *rest =
        (char *)run_ok("COLUMNS=80 NO_COLOR=1 script -qec '%s 2>/dev/null' /dev/null", command).out;
    const char *last = "";
    for (const char *line; (line = strsep(&rest, "\r\n"));) {
        cr_assert_leq(width_of(line), 80, "%s printed:\n%s", command, line);
        last = *line ? line : last;
    }
    cr_assert(strncmp(last, "Next: ", 6) == 0, "%s ended with:\n%s", command, last);
}

Test(next_steps, every_result_fits_and_ends_with_one)
{
    static const char *const commands[] = {
        "sect-mem report t --branches",
        "sect-mem report t --by address --branches",
        "sect-mem report t --by time --branches",
        "sect-mem report t --by set",
        "sect-mem reuse t",
        "sect-mem sharing t --line 64",
        "sect-mem conflicts t",
        "sect-mem conflicts t --window :1",
        "sect-mem what-if t",
        "sect-mem what-if t --split packed",
        "sect-paths hot t",
        "sect-paths cache t",
        "sect-paths hot twice --path 1",
        "sect-paths repeats twice",
        "sect-paths hot once",
        "sect-paths longest once",
        "sect-paths find once --pattern z",
    };
    run_ok("cp $PROGRAMS/memory/sharers . && sect trace -o t ./sharers && "
           "echo a b c | tee once >twice && cat once >>twice");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_fits_and_leads_on(commands[i]);
}

Test(next_steps, a_view_leads_to_the_variables_of_its_worst_row)
{
    run_ok("cp $PROGRAMS/memory/sharers . && sect trace -o t ./sharers");
    static const char *const views[] = {"thread", "phase", "time"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        json_t *rows = run_json("sect-mem report t --by %s --sort d1-misses --json", views[i]);
        json_t *next = run_json("sect-mem report t --by %s | sed -n 's/^Next: .*/& --json/p' | "
                                "cut -c 7- | bash",
                                views[i]);
        cr_assert_eq(total_of(next, "d1_misses"), number_of(row_at(rows, 0), "d1_misses"));
    }
}

Test(next_steps, a_rebuilt_program_is_given_as_the_cause_and_debug_dir_is_kept)
{
    run_ok("mkdir kept && cp $PROGRAMS/memory/sharers kept/app && cp kept/app . && "
           "sect trace -o t ./app && cp /bin/true app");
    assert_contains(run_ok("sect-mem what-if t").out, "cannot be moved here: see the warning");
    assert_refused(run("sect-mem what-if t --split packed"), 1, "app has changed since");
    assert_contains(run_ok("sect-mem reuse t --debug-dir kept --variable packed").out,
                    "Next: sect-mem what-if t --variable packed --debug-dir kept\n");
}
