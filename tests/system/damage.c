/* Recordings that are missing, cut short, corrupt or from a later release. */
#include "support/command.h"
#include "support/report.h"
#include "support/synthetic.h"

static void write_two_processes(void)
{
    for (int pid = 1; pid <= 2; pid++) {
        synthetic_process *app = synthetic_begin("run.sect", "app", pid);
        synthetic_thread(app, pid, "app");
        synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 500});
        synthetic_end(app, ENDING_EXIT);
    }
}

TestSuite(damage, .init = write_two_processes);

Test(damage, what_is_no_recording_gets_one_clear_line)
{
    assert_refused(run("sect report missing.sect"), 1, "No such file");
    assert_refused(run("sect report run.sect/run"), 1, "name the directory");
    assert_refused(run("sect report ."), 1, "is not a recording");
    assert_refused(run("rm run.sect/*.process && sect report run.sect"), 1, "holds no process");
    assert_refused(run("echo junk >run.sect/run && sect report run.sect"), 1, "damaged");
}

Test(damage, a_later_format_asks_for_an_upgrade)
{
    assert_refused(run("echo 'sect-recording 9' >run.sect/run && sect report run.sect"), 1,
                   "format 9; this one reads 1 to 2): upgrade sect");
}

static void assert_one_process_is_left(const char *harm)
{
    run_ok("rm -rf copy && cp -r run.sect copy && file=copy/2.0.process && %s", harm);
    assert_contains(run_ok("sect report copy").err, "sect: warning: ");
    json_t *report = run_json("sect report copy --json");
    cr_assert(json_is_false(json_object_get(report, "complete")), "complete after %s", harm);
    cr_assert_eq(number_of(row_named(report, "sum"), "samples"), 500, "after %s", harm);
}

Test(damage, what_is_whole_is_shown_with_a_warning)
{
    assert_one_process_is_left("truncate -s 0 $file");
    assert_one_process_is_left("truncate -s 100 $file");
    assert_one_process_is_left("truncate -s 4096 $file");
    assert_one_process_is_left("truncate -s 6000 $file");
    assert_one_process_is_left("printf x | dd of=$file bs=1 seek=30 conv=notrunc");
    assert_one_process_is_left("printf x | dd of=$file bs=1 seek=6000 conv=notrunc");
    assert_one_process_is_left("rm $file && mkfifo $file");
}

Test(damage, a_flipped_bit_in_the_totals_is_a_warning_and_never_a_cost)
{
    run_ok("printf '\\100' | dd of=run.sect/2.0.process bs=1 seek=%zu conv=notrunc",
           offsetof(process_header, cpu_ns) + 6);
    assert_contains(run_ok("sect report run.sect").err, "damaged");
    json_t *report = run_json("sect report run.sect --json");
    cr_assert(json_is_false(json_object_get(report, "complete")));
    cr_assert_float_eq(number_of(report, "total"), 1, 1e-9);
}
