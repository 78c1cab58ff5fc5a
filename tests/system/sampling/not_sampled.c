/* What no sample covers says where it was spent and why, in every view. */
#include "support/synthetic.h"
#include "support/truth.h"

#define RUN(process, ...) synthetic_run(process, (synthetic_samples){.stack = __VA_ARGS__})
#define assert_self(report, name, seconds)                                                         \
    assert_near(number_of(row_named(report, name), "self"), seconds, 1e-6, name)

#define USER_TICKS "(not sampled: user, between ticks)"
#define KERNEL_TICKS "(not sampled: kernel, between ticks)"

static synthetic_process *begin(const char *directory, uint32_t notes)
{
    synthetic_process *app = synthetic_begin(directory, "app", 100);
    checked_set(&synthetic_header(app)->notes, notes);
    synthetic_thread(app, 100, "app");
    return app;
}

/* 10 s, of which ticks saw 1 s in user mode and 1 s in the kernel. They missed 2 s and 6 s. */
static void write_crowded(void)
{
    synthetic_process *app = begin("rec", NOTE_USED_TIMER);
    for (int i = 0; i < 500; i++) {
        RUN(app, "main;sum", 2, .by_timer = 1, .missed_ms = 8, .missed_system_ms = 6, .sleeps = 40);
        RUN(app, "main;load", 2, .in_kernel = 1, .missed_ms = 8, .missed_system_ms = 6,
            .sleeps = 40);
    }
    synthetic_end(app, ENDING_EXIT);
}

static const char *notes_of(const json_t *report)
{
    return json_dumps(json_object_get(report, "notes"), 0);
}

Test(not_sampled, every_view_has_the_place_and_the_cause)
{
    write_crowded();
    const char *with_rows[] = {"--by function",   "--by line", "--by module",
                               "--by section",    "--by cpu",  "--tree top-down",
                               "--tree bottom-up"};
    for (size_t i = 0; i < sizeof with_rows / sizeof *with_rows; i++) {
        json_t *report = truth_report(with_rows[i]);
        assert_near(number_of(row_named(report, USER_TICKS), "self"), 2, 0.001, with_rows[i]);
        assert_near(number_of(row_named(report, KERNEL_TICKS), "system"), 6, 0.001, with_rows[i]);
        assert_near(number_of(report, "system"), 7, 1e-6, "the kernel's time");
    }
    const char *reason = "80% is not sampled (60% in the kernel and 20% in user mode): threads ran "
                         "between the kernel's ticks";
    const char *with_owners[] = {"--by thread", "--by process", "--by phase"};
    for (size_t i = 0; i < sizeof with_owners / sizeof *with_owners; i++) {
        json_t *report = truth_report(with_owners[i]);
        assert_near(number_of(row_at(report, 0), "system"), 7, 1e-6, with_owners[i]);
        assert_contains(notes_of(report), reason);
    }
    assert_contains(run_ok("sect export rec --format folded").out, KERNEL_TICKS " ");
    assert_contains(run_ok("sect export rec --format callgrind").out, KERNEL_TICKS);
    assert_contains(run_ok("sect export rec -o rec.pftrace").err, reason);
    assert_contains(notes_of(run_json("sect timeline rec --by cpu --json")), reason);
    assert_contains(run_ok("sect summary rec").err, KERNEL_TICKS);
    assert_contains(run_ok("cat rec/report.txt").out, reason);
    row_named(run_json("sect diff rec rec --json"), KERNEL_TICKS);
}

Test(not_sampled, top_agrees_with_report)
{
    write_crowded();
    json_t *report = truth_report(""), *frame = run_json("sect top rec --json");
    json_object_set(frame, "rows", json_object_get(frame, "functions"));
    assert_near(number_of(frame, "total"), 10, 1e-6, "the total");
    for (size_t i = 0; i < row_count(report); i++)
        assert_self(frame, string_of(row_at(report, i), "name"),
                    number_of(row_at(report, i), "self"));
}

Test(not_sampled, a_crowded_machine_is_no_regression)
{
    write_crowded();
    synthetic_process *app = begin("quiet", NOTE_USED_TIMER);
    RUN(app, "main;sum", 3000, .by_timer = 1);
    RUN(app, "main;load", 7000, .in_kernel = 1);
    synthetic_end(app, ENDING_EXIT);
    enum { INCONCLUSIVE = 3 };
    cr_assert_eq(run("sect diff quiet rec --drift 0 --fail-above 5%%").status, INCONCLUSIVE);
    cr_assert_eq(run("sect diff rec quiet --drift 0 --fail-above 5%%").status, INCONCLUSIVE);
}

/* Ticks see three quarters of the bursts, and all of the long runs between them. */
static json_t *report_on_server(unsigned sleeps)
{
    synthetic_process *app = begin("rec", NOTE_USED_EVENT | NOTE_SWITCHED_OFTEN);
    for (int i = 0; i < 300; i++) {
        RUN(app, "main;parse", 6, .by_timer = 1, .missed_ms = 2, .sleeps = sleeps);
        RUN(app, "main;load", 12, .in_kernel = 1, .missed_ms = 4, .missed_system_ms = 4,
            .sleeps = 2 * sleeps);
        RUN(app, "main;solve", 6, .by_timer = 1);
    }
    synthetic_end(app, ENDING_EXIT);
    return truth_report("");
}

Test(not_sampled, bursts_that_ticks_saw_stand_for_those_they_missed)
{
    json_t *report = report_on_server(40);
    assert_self(report, "parse", 2.4);
    assert_self(report, "load", 4.8);
    assert_self(report, "solve", 1.8);
    assert_near(not_sampled_of(report), 0, 1e-9, "what is not sampled");
    assert_contains(notes_of(report), "20% of the sampled time was short bursts");
    cr_assert_gt(number_of(row_named(report, "load"), "error"), 0.09);
}

Test(not_sampled, long_runs_do_not_stand_for_what_ticks_missed)
{
    json_t *report = report_on_server(2);
    assert_near(not_sampled_of(report), 1.8, 0.05, "what is not sampled");
}

Test(not_sampled, without_a_timer_kernel_time_does_not_go_to_user_code)
{
    synthetic_process *app = begin("rec", NOTE_USED_EVENT | NOTE_TIMER_UNSAFE);
    RUN(app, "main;sum", 970, .missed_ms = 30, .missed_system_ms = 30);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = truth_report("");
    assert_self(report, "sum", 0.97);
    assert_self(report, "(not sampled: kernel, no timer)", 0.03);
}

Test(not_sampled, with_no_source_the_totals_are_still_split)
{
    synthetic_process *app = begin("rec", NOTE_TIMER_UNSAFE | NOTE_NO_SOURCE);
    RUN(app, "main", 0, .missed_ms = 1000, .missed_system_ms = 300);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = truth_report("");
    assert_self(report, "(not sampled: user, no source)", 0.7);
    assert_self(report, "(not sampled: kernel, no source)", 0.3);
}

Test(not_sampled, a_signal_that_never_came_is_not_blamed_on_the_ticks)
{
    synthetic_process *app = begin("rec", NOTE_USED_EVENT);
    RUN(app, "main;sum", 1);
    RUN(app, "main", 0, .missed_ms = 2000, .missed_system_ms = 500, .sleeps = 3);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = truth_report("");
    assert_self(report, "(not sampled: user, no signal)", 1.5);
    assert_self(report, "(not sampled: kernel, no signal)", 0.5);
}

Test(not_sampled, time_beyond_the_threads_is_that_of_unseen_ones)
{
    synthetic_process *app = begin("rec", NOTE_USED_EVENT);
    RUN(app, "main;sum", 1000, .sleeps = 1);
    checked_add(&synthetic_header(app)->cpu_ns, 500000000);
    checked_add(&synthetic_header(app)->user_ns, 100000000);
    checked_add(&synthetic_header(app)->system_ns, 400000000);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = truth_report("--by thread");
    assert_self(report, "(not sampled: user, unseen threads)", 0.1);
    assert_self(report, "(not sampled: kernel, unseen threads)", 0.4);
}

/* Each function's share of what is sampled must hold whatever the machine's other work. */
Test(not_sampled, the_shares_of_a_server_match_its_own_timing)
{
    json_t *truth = truth_of("-e timer", "bursts 2 0"), *report = truth_report("");
    double sampled = number_of(report, "total") - not_sampled_of(report);
    const char *names[] = {"parses", "answers"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_near(number_of(row_named(report, names[i]), "total") / sampled,
                    number_of(row_named(truth, names[i]), "seconds") / number_of(truth, "total"),
                    0.05 + truth_tolerance(number_of(report, "samples")), names[i]);
}
