/* What every reader does with --cost, with chunks, and with an observer's file. */
#include "support/command.h"
#include "support/report.h"
#include "support/synthetic.h"

#define RUN(process, ...) synthetic_run(process, (synthetic_samples){.stack = __VA_ARGS__})

static void write_app(void)
{
    synthetic_process *app = synthetic_begin("rec", "app", 10);
    synthetic_thread(app, 10, "app");
    RUN(app, "main;load", .count = 30, .phase = synthetic_phase(app, "start", 0));
    synthetic_end(app, ENDING_EXIT);
}

Test(streams, every_reader_takes_a_cost_and_names_it)
{
    write_app();
    const char *readers[] = {"report rec",   "timeline rec", "annotate rec",
                             "diff rec rec", "top rec",      "paths hot rec"};
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
        json_t *named = run_json("sect %s --cost cpu --json", readers[i]);
        cr_assert_str_eq(string_of(named, "cost"), "cpu", "%s", readers[i]);
        cr_assert_str_eq(string_of(named, "unit"), "seconds", "%s", readers[i]);
        cr_assert(json_equal(named, run_json("sect %s --json", readers[i])) ||
                      strcmp(readers[i], "top rec") == 0,
                  "%s", readers[i]);
    }
    cr_assert_str_eq(run_ok("sect export rec --cost cpu --format folded").out,
                     "main;load 30000000\n");
    run_ok("sect view rec --cost cpu -o page.html");
    json_t *series = json_object_get(run_json("sect timeline rec -m cost --json"), "series");
    json_t *point = json_array_get(json_object_get(json_array_get(series, 0), "points"), 0);
    cr_assert_float_eq(json_number_value(json_array_get(point, 2)), 0.030, 1e-9);
}

Test(streams, an_event_is_a_count)
{
    synthetic_process *app = synthetic_begin("rec", "app", 10);
    synthetic_header(app)->flags &= ~PROCESS_COST_IS_TIME;
    strcpy(synthetic_header(app)->event, "page-faults");
    synthetic_thread(app, 10, "app");
    RUN(app, "main;load", .count = 3);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = run_json("sect report rec --json");
    cr_assert_str_eq(string_of(report, "unit"), "count");
    cr_assert_eq(number_of(report, "total"), 3e6);
}

Test(streams, a_cost_must_suit_its_input)
{
    write_app();
    assert_contains(run_ok("sect export rec --format folded --cost reads 2>&1 || echo $?").out,
                    "is for traces: leave it out, or make one with 'sect trace'");
    assert_contains(run_ok("sect export $SOURCE/tests/fixtures/trace-1 --format folded --cost cpu "
                           "2>&1 || echo $?")
                        .out,
                    "is for recordings: a trace has instructions|");
}

/* A server whose ticks get different scales, each from a window of several readings. */
static void write_server(const char *directory, bool has_many_chunks)
{
    synthetic_process *app = synthetic_begin(directory, "app", 10);
    synthetic_thread(app, 10, "app");
    for (unsigned i = 0; i < 600; i++) {
        bool misses = i / 7 % 2;
        RUN(app, misses ? "main;parse" : "main;solve", .count = 1, .by_timer = 1,
            .missed_ms = misses && i % 2, .sleeps = 40);
        if (has_many_chunks && i % 3)
            synthetic_new_chunk(app);
    }
    synthetic_end(app, ENDING_EXIT);
}

Test(streams, where_chunks_end_changes_nothing)
{
    write_server("one/rec", false);
    write_server("many/rec", true);
    const char *readers[] = {"report", "report --from 200ms --to 500ms",
                             "timeline -m cpu -m samples -m cost", "timeline --function parse"};
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        cr_assert_str_eq(run_ok("cd one && sect %s rec --json", readers[i]).out,
                         run_ok("cd many && sect %s rec --json", readers[i]).out);
    json_t *report = run_json("sect report many/rec --json");
    cr_assert_gt(share_of(report, "parse", "self"), share_of(report, "solve", "self") + 0.05);
}

/* It numbers threads and stacks in its own way, and phases as the process does. Its samples of
 * a thread that the process sampled would count twice. */
static void write_observed(void)
{
    synthetic_process *seen = synthetic_begin("rec", "app", 10);
    synthetic_thread(seen, 11, "raw clone");
    RUN(seen, "sum;solve", .count = 20, .phase = synthetic_phase(seen, "unused", 0));
    synthetic_thread(seen, 10, "app");
    synthetic_sleep(seen, 30);
    RUN(seen, "main;parse", .count = 5);
    synthetic_end_as_observed(seen);
}

Test(streams, an_observers_file_adds_to_its_process)
{
    write_app();
    write_observed();
    cr_assert_str_eq(run_ok("sect export rec --format folded").out,
                     "main;load 30000000\nsum;solve 20000000\n");
    json_t *threads = run_json("sect report rec --by thread --json");
    cr_assert(json_is_true(json_object_get(threads, "complete")));
    cr_assert_eq(row_count(threads), 2);
    cr_assert_eq(number_of(row_named(threads, "app"), "samples"), 30);
    cr_assert_eq(number_of(row_named(threads, "raw clone"), "tid"), 11);
    cr_assert_eq(number_of(run_json("sect report rec --phase start --json"), "samples"), 50);
    cr_assert_eq(row_count(run_json("sect report rec --by process --json")), 1);
}

Test(streams, damage_to_an_observers_file_is_told)
{
    write_app();
    write_observed();
    json_t *report = run_json("truncate --size 4200 rec/*.observed && sect report rec --json");
    cr_assert(json_is_false(json_object_get(report, "complete")));
    cr_assert_eq(number_of(report, "samples"), 30);
}
