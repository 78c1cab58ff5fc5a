/* 'sect report' on recordings whose every number is known. */
#include "support/report.h"

#include <math.h>

#include "support/command.h"
#include "support/synthetic.h"

#define RUN(process, ...) synthetic_run(process, (synthetic_samples){.stack = __VA_ARGS__})
#define REPORT(flags) run_json("sect report known --json " flags)
#define assert_exact(actual, expected)                                                             \
    cr_assert(fabs((actual) - (expected)) < 1e-9, "%s is %.12g, not %g", #actual, actual,          \
              (double)(expected))
#define assert_field(report, name, field, expected)                                                \
    assert_exact(number_of(row_named(report, name), field), expected)

/* 2 s in all. The main thread takes 0 to 1 s, the worker 0.5 to 1.25 s, and the child 0 to 0.25 s.
 */
static void write_known(void)
{
    synthetic_process *app = synthetic_begin("known", "app", 100);
    unsigned load = synthetic_phase(app, "load", 0), parse = synthetic_phase(app, "parse", load);
    unsigned loader = synthetic_phase(app, "loader", 0);
    synthetic_thread(app, 100, "app");
    RUN(app, "main;load", 100, .phase = load, .in_kernel = 1);
    RUN(app, "main;load;parse", 100, .phase = parse);
    RUN(app, "main;load;parse", 300, .phase = parse, .offset = 1500);
    RUN(app, "main;solve;solve;sum", 450, .phase = loader);
    RUN(app, "...;solve", 50);
    synthetic_thread(app, 101, "worker");
    synthetic_sleep(app, 500);
    RUN(app, "solve;sum", 750, .cpu = 1);
    synthetic_end(app, ENDING_EXIT);

    synthetic_process *child = synthetic_begin("known", "child", 200);
    synthetic_thread(child, 200, "child");
    RUN(child, "main;parse", 250, .cpu = 1);
    synthetic_end(child, ENDING_EXIT);
}

TestSuite(report, .init = write_known);

Test(report, functions_have_self_total_and_system_costs)
{
    json_t *report = REPORT("");
    assert_exact(number_of(report, "total"), 2);
    assert_exact(number_of(report, "samples"), 2000);
    assert_exact(number_of(report, "whole_stacks"), 0.975);
    cr_assert(json_is_true(json_object_get(report, "complete")));
    cr_assert_str_eq(string_of(row_at(report, 0), "name"), "sum");
    cr_assert_str_eq(string_of(row_at(report, 0), "module"), "landmarks");
    assert_field(report, "sum", "self", 1.2);
    assert_field(report, "parse", "self", 0.65);
    assert_field(report, "load", "system", 0.1);
    assert_field(report, "load", "total", 0.5);
    assert_field(report, "main", "total", 1.2);
    assert_field(report, "solve", "total", 1.25); /* Recursion counts once. */
}

Test(report, cut_stacks_are_told_and_totals_marked_as_lower_bounds)
{
    const char *out = run_ok("sect report known").out;
    assert_contains(out, "2.5% has stacks that are cut or have a gap, at solve (2.5%)");
    assert_contains(out, "≥60.0%");
    json_t *report = REPORT("");
    cr_assert(json_is_true(json_object_get(find_row(report, "main"), "lower_bound")));
    /* It is on every stack that was cut. */
    cr_assert(json_is_false(json_object_get(find_row(report, "solve"), "lower_bound")));
    cr_assert(
        json_is_false(json_object_get(find_row(REPORT("--process 200"), "main"), "lower_bound")));
    assert_contains(run_ok("sect annotate known solve").out, "stacks that are cut");
    assert_contains(run_ok("sect annotate known solve").out, "≥1.25 s total");
    assert_contains(run_ok("sect diff known known").out, "stacks that are cut");
}

Test(report, the_error_is_that_of_a_proportion)
{
    double binomial = 1.96 * sqrt(0.6 * 0.4 / 2000);
    cr_assert_float_eq(number_of(row_named(REPORT(""), "sum"), "error"), binomial, binomial / 100);
}

Test(report, every_view_adds_up_to_the_total)
{
    const char *views[] = {"--by function", "--by section", "--by line",
                           "--by module",   "--by thread",  "--by phase",
                           "--by process",  "--by cpu",     "--tree top-down"};
    for (size_t view = 0; view < sizeof views / sizeof *views; view++) {
        json_t *report = run_json("sect report known --json %s", views[view]);
        double sum = 0;
        for (size_t i = 0; i < row_count(report); i++)
            sum += number_of(row_at(report, i), "self");
        cr_assert_float_eq(sum, 2, 1e-9, "%s adds up to %g", views[view], sum);
    }
}

Test(report, owners_have_their_own_costs)
{
    json_t *threads = REPORT("--by thread"), *processes = REPORT("--by process");
    assert_field(threads, "worker", "self", 0.75);
    assert_field(threads, "worker", "tid", 101);
    assert_field(threads, "worker", "pid", 100);
    assert_field(processes, "app", "self", 1.75);
    assert_field(processes, "child", "pid", 200);
    cr_assert_str_eq(string_of(row_named(processes, "app"), "ended"), "exit");
    cr_assert_str_eq(string_of(row_named(processes, "app"), "host"), "example");
    assert_field(REPORT("--by cpu"), "1", "self", 1);
}

Test(report, phases_nest_and_have_exact_durations)
{
    json_t *report = REPORT("--by phase");
    assert_field(report, "load", "self", 0.1);
    assert_field(report, "load", "total", 0.5);
    assert_field(report, "load/parse", "count", 2);
    assert_field(report, "load/parse", "wall", 0.4);
    assert_field(report, "load/parse", "median", 0.2);
    assert_field(report, "load/parse", "p99", 0.3);
    assert_field(report, "(none)", "self", 1.05);
}

Test(report, sections_show_the_hot_part_of_a_function_with_exact_counts)
{
    synthetic_process *app = synthetic_begin("halves", "app", 100);
    synthetic_thread(app, 100, "app");
    for (int i = 0; i < 10; i++) {
        RUN(app, "parse", 30, .offset = 8);
        RUN(app, "parse", 100, .offset = 1100);
        RUN(app, "parse", 100, .offset = 1900);
    }
    synthetic_end(app, ENDING_EXIT);
    json_t *report = run_json("sect report halves --by section --json"), *hot = row_at(report, 0);
    uint64_t parse = strtoull(run_ok("nm $PROGRAMS/landmarks | grep 'T parse'").out, NULL, 16);
    cr_assert_eq(strtoull(string_of(hot, "start"), NULL, 16), parse + 1024);
    cr_assert_eq(strtoull(string_of(hot, "min"), NULL, 16), parse + 1100);
    cr_assert_eq(strtoull(string_of(hot, "max"), NULL, 16), parse + 1900);
    assert_exact(number_of(hot, "size"), 1024);
    assert_exact(number_of(hot, "samples"), 2000);
    assert_exact(number_of(row_at(report, 1), "samples"), 300);
}

Test(report, filters_take_what_they_name_and_combine)
{
    static const struct {
        const char *flags;
        double total;
    } cases[] = {
        {"--phase load", 0.5},
        {"--phase load/parse", 0.4},
        {"--phase '(none)'", 1.05},
        {"--thread worker", 0.75},
        {"--thread 100", 1},
        {"--process child", 0.25},
        {"--process 100", 1.75},
        {"--function solve", 1.25},
        {"--module landmarks", 2},
        {"--cpu 1", 1},
        {"--from 1s", 0.25},
        {"--from -250ms", 0.25},
        {"--from -1h", 2},
        {"--from -1050ms --to -0.65s", 0.55},
        {"--from -1050ms --to 0.6s", 0.55},
        {"--from 200ms --to 0.6s", 0.55},
        {"--function parse --process app --to 150ms", 0.05},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double total = number_of(run_json("sect report known --json %s", cases[i].flags), "total");
        cr_assert_float_eq(total, cases[i].total, 1e-9, "%s gives %g", cases[i].flags, total);
    }
}

Test(report, a_filter_that_matches_nothing_lists_what_there_is)
{
    assert_refused(run("sect report known --phase parse"), 1, "load, load/parse, loader");
    assert_refused(run("sect report known --thread 7"), 1, "worker (101)");
    assert_refused(run("sect report known --function Sol"), 1, "has solve");
    assert_refused(run("sect report known --from 9s"), 1, "lasts 1.25s");
    assert_refused(run("sect report known --from -100ms --to 1s"), 1, "later than");
}

static const char *tree(const char *flags)
{
    return run_ok("sect report known --csv %s | awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) "
                  "at[$i] = i; next }"
                  "{ printf \"%%s%%s=%%g \", $at[\"depth\"], $at[\"name\"], $at[\"total\"] }'",
                  flags)
        .out;
}

Test(report, call_trees_go_down_and_up_and_mark_cuts)
{
    cr_assert_str_eq(tree("--tree top-down"),
                     "0main=1.2 1load=0.5 2parse=0.4 1solve=0.45 2solve=0.45 3sum=0.45 "
                     "1parse=0.25 0solve=0.75 1sum=0.75 0(cut)=0.05 1solve=0.05 ");
    cr_assert_str_eq(tree("--tree bottom-up --min-share 15%"),
                     "0sum=1.2 1solve=1.2 2solve=0.45 3main=0.45 0parse=0.65 1load=0.4 2main=0.4 ");
}

Test(report, rows_can_be_sorted_and_limited)
{
    cr_assert_eq(row_count(REPORT("--limit 2")), 2);
    cr_assert_str_eq(string_of(row_at(REPORT("--sort total"), 0), "name"), "solve");
    cr_assert_str_eq(string_of(row_at(REPORT("--sort system"), 0), "name"), "load");
    assert_contains(run_ok("sect report known -n 2").out, "... and 3 more\n");
}

Test(report, text_says_how_its_figures_were_taken)
{
    const char *text = run_ok("sect report known").out;
    assert_contains(text, "2.00 s of CPU time, 2,000 samples by task-clock");
    assert_contains(text, "60.0%  ±2.2"); /* 2.15, rounded up. */
    cr_assert_null(strchr(text, '\033'));
}

Test(report, time_that_no_sample_explains_is_a_row_of_its_own)
{
    synthetic_process *app = synthetic_begin("gap", "app", 100);
    synthetic_thread(app, 100, "app");
    RUN(app, "sum", 1000);
    synthetic_thread(app, 101, "unsampled");
    synthetic_run_unsampled(app, 500);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = run_json("sect report gap --json");
    assert_field(report, "sum", "self", 1);
    assert_field(report, "(not sampled: user, no signal)", "self", 0.5);
}

Test(report, time_between_ticks_goes_to_the_code_that_ran_then)
{
    synthetic_process *app = synthetic_begin("missed", "app", 100);
    synthetic_thread(app, 100, "app");
    RUN(app, "sum", 200, .in_kernel = 1);
    synthetic_run_unsampled(app, 20);
    RUN(app, "solve", 100, .in_kernel = 1);
    synthetic_end(app, ENDING_EXIT);
    json_t *report = run_json("sect report missed --json");
    assert_field(report, "sum", "self", 0.2);
    assert_field(report, "solve", "self", 0.12);
}

Test(report, a_gap_far_beyond_chance_does_not_inflate_the_samples_beside_it)
{
    synthetic_process *app = synthetic_begin("far", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_run_unsampled(app, 1000);
    RUN(app, "sum", 1);
    synthetic_end(app, ENDING_EXIT);
    cr_assert_lt(number_of(row_named(run_json("sect report far --json"), "sum"), "self"), 0.0011);
}

Test(report, records_of_a_later_release_are_skipped)
{
    synthetic_process *app = synthetic_begin("later", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_record(app, 200, "anything", 8);
    RUN(app, "sum", 10);
    synthetic_end(app, ENDING_EXIT);
    outcome result = run_ok("sect report later");
    assert_contains(result.out, "10 samples");
    cr_assert_str_empty(result.err);
}

Test(report, takes_the_newest_recording_and_says_which)
{
    outcome result = run_ok("cp -r known older && touch -d yesterday older/run && sect report");
    assert_contains(result.err, "reading known,");
    assert_refused(run("mkdir empty && cd empty && sect report"), 1, "sect record");
}

Test(report, wrong_usage_is_refused_before_anything_is_read)
{
    assert_refused(run("sect report missing --by fuction"), 2, "function");
    assert_refused(run("sect report missing --json --csv"), 2, "give one");
    assert_refused(run("sect report missing --tree top-down --by line"), 2, "--tree or --by");
    assert_refused(run("sect report missing --from 2s --to 1s"), 2, "later than");
    assert_refused(run("sect report missing --source-map old"), 2, "OLD=NEW");
    assert_refused(run("sect report known --debug-dir mistyped"), 1, "--debug-dir mistyped");
}

Test(report, a_closed_pipe_ends_it_quietly)
{
    outcome result = run("exec 3> >(:); wait $!; sect report known --json >&3");
    cr_assert_eq(result.status, 141);
    cr_assert_str_empty(result.err);
}
