/* Hot paths of a trace, in a program that counts its own planted path. */
#include <math.h>
#include <stdio.h>

#include "support/command.h"
#include "support/report.h"

#define CACHES "--i1 32K,8,64 --d1 32K,8,64 --ll 8M,16,64"

enum { SOLVE_READS = 16 };

typedef struct {
    long tid, count;
} planted;

static planted next_truth(const char **out)
{
    char *end;
    planted truth = {.tid = strtol(*out, &end, 10)};
    truth.count = strtol(end, &end, 10);
    *out = end;
    return truth;
}

static const char *trace_planted(const char *flags, const char *arguments)
{
    require_tracer();
    return run_ok("sect trace -q -o t %s -- $PROGRAMS/paths/planted_path %s", flags, arguments).out;
}

static json_t *path_at(const json_t *result, size_t index)
{
    return json_array_get(json_object_get(result, "paths"), index);
}

/* The functions of a path's steps, each once in a row. */
static const char *functions_of(const json_t *path)
{
    static char names[1024];
    const char *last = "";
    size_t i, length = 0;
    const json_t *source;
    json_array_foreach(json_object_get(path, "sources"), i, source) {
        const char *name = string_of(source, "function");
        if (strcmp(name, last) != 0 && length < sizeof names / 2)
            length += (size_t)sprintf(names + length, "%.99s ", last = name);
    }
    return names;
}

static double sum_in(const json_t *path, const char *function, const char *field)
{
    double sum = 0;
    size_t i;
    const json_t *source;
    json_array_foreach(json_object_get(path, "sources"), i, source)
        if (strcmp(string_of(source, "function"), function) == 0)
            sum += number_of(json_array_get(json_object_get(path, "step_costs"), i), field);
    return sum;
}

Test(path_traces, a_planted_path_comes_first_with_its_exact_count_and_costs)
{
    const char *out = trace_planted("", "");
    planted truth = next_truth(&out);
    json_t *memory = run_json("sect-mem report t --by function --json " CACHES);
    static const char *const grains[] = {"block", "call"};
    for (size_t i = 0; i < 2; i++) {
        json_t *result = run_json("sect-paths hot t --json --grain %s " CACHES, grains[i]);
        json_t *first = path_at(result, 0);
        cr_assert_str_eq(string_of(result, "kind"), "exact");
        assert_contains(functions_of(first), "parse solve report ");
        cr_assert_eq(number_of(first, "count"), truth.count);
        cr_assert_eq(number_of(first, "tid"), truth.tid);
        cr_assert_eq(sum_in(first, "solve", "d1_misses"),
                     number_of(row_named(memory, "solve"), "d1_misses"));
        cr_assert_geq(sum_in(first, "solve", "d1_misses"), SOLVE_READS * truth.count);
        cr_assert_eq(sum_in(first, "solve", "instructions"),
                     number_of(row_named(memory, "solve"), "instructions"));
        double all = number_of(json_object_get(memory, "totals"), "instructions");
        cr_assert_float_eq(number_of(first, "global_coverage"),
                           number_of(first, "instructions") / all, 1e-6);
        cr_assert_gt(number_of(json_object_get(result, "reduction"), "share"), 0.9);
    }
    const char *text = run_ok("sect-paths hot t").out;
    assert_contains(text, "planted_path.c:");
    assert_contains(text, "Reduced by");
    assert_contains(text, "Simulated");
}

Test(path_traces, each_thread_has_its_own_occurrences)
{
    const char *out = trace_planted("", "threads");
    json_t *both = run_json("sect-paths hot t --json --grain call");
    for (int i = 0; i < 2; i++) {
        planted truth = next_truth(&out);
        json_t *alone = run_json("sect-paths hot t --json --thread %ld", truth.tid);
        cr_assert_eq(number_of(path_at(alone, 0), "count"), truth.count);
        size_t index, matches = 0;
        json_t *path;
        json_array_foreach(json_object_get(both, "paths"), index, path)
            matches += number_of(path, "tid") == (double)truth.tid &&
                       number_of(path, "count") == (double)truth.count &&
                       strstr(functions_of(path), "parse solve report ");
        cr_assert_eq(matches, 1);
    }
}

Test(path_traces, no_path_crosses_what_a_filter_leaves_out)
{
    const char *out = trace_planted("--phase work", "");
    planted truth = next_truth(&out);
    json_t *first = path_at(run_json("sect-paths hot t --json --function solve"), 0);
    cr_assert_str_eq(functions_of(first), "solve ");
    cr_assert_eq(number_of(first, "count"), truth.count);
    cr_assert_float_eq(number_of(first, "global_coverage"), 1, 1e-9);

    first = path_at(run_json("sect-paths find t --json --grain call --pattern 'parse solve'"), 0);
    cr_assert_eq(number_of(first, "count"), truth.count);
    first = path_at(run_json("sect-paths hot t --json --window 100k:200k"), 0);
    cr_assert_lt(number_of(first, "count"), (double)truth.count / 3);
    assert_refused(run("sect-paths hot t --phase wrok"), 1, "work");
    assert_refused(run("sect-paths hot t --d1 33K,7,64"), 2, "--d1");
}

Test(path_traces, a_lane_that_is_masked_off_costs_no_energy)
{
    require_tracer();
    if (run("sect trace -q -o t --function main $PROGRAMS/trace/instructions masked 100000")
            .status == 77)
        cr_skip_test("this processor has no AVX");
    json_t *loop = path_at(run_json("sect-paths hot t --json " CACHES), 0);
    /* Each round loads the mask, and two lanes of eight. */
    cr_assert_float_eq(number_of(loop, "energy"), 3 * 100000, 3000);
}
