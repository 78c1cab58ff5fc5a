/* The adaptive cache, on a program whose misses can be worked out by hand. Its sweep() reads 64
 * lines, which fit every configuration. Its clash() reads three lines of one set, so that it always
 * misses with fewer than four ways. Each makes one more read, of its return address. */
#include "support/command.h"
#include "support/report.h"

#define STUDY "sect-paths cache t --function work --max-length 1"

enum { TURNS = 5, READS = 200000, SWEPT_LINES = 64, CLASHING_LINES = 3, STACK_LINES = 2 };

static void trace_turns(int turns, int reads)
{
    require_tracer();
    run_ok("sect trace -q -o t -- $PROGRAMS/paths/two_needs %d %d", turns, reads);
}

static json_t *path_in(const json_t *result, const char *function)
{
    size_t i;
    json_t *path;
    json_array_foreach(json_object_get(result, "paths"), i, path)
        if (strstr(json_string_value(json_array_get(json_object_get(path, "steps"), 0)), function))
            return path;
    cr_assert_fail("no path in %s", function);
    return NULL;
}

static void assert_refills(const json_t *path, int lines)
{
    cr_assert_geq(number_of(path, "misses"), TURNS * lines);
    cr_assert_leq(number_of(path, "misses"), TURNS * (lines + STACK_LINES));
}

Test(path_cache, each_loop_gets_the_cheapest_cache_that_serves_it)
{
    trace_turns(TURNS, READS);
    json_t *result = run_json(STUDY " --json");
    json_t *sweep = path_in(result, "sweep"), *clash = path_in(result, "clash");
    cr_assert_str_eq(string_of(result, "basis"), "simulated");
    cr_assert_str_eq(string_of(sweep, "configuration"), "8K1W");
    cr_assert_str_eq(string_of(clash, "configuration"), "32K4W");
    cr_assert_str_eq(string_of(json_object_get(result, "best_single"), "configuration"), "32K4W");
    assert_refills(sweep, SWEPT_LINES);
    assert_refills(clash, CLASHING_LINES);
    cr_assert_geq(number_of(json_object_get(clash, "misses_in"), "32K2W"), TURNS * (READS - 2));
    cr_assert_eq(number_of(clash, "switches"), TURNS);

    double stalls = TURNS * (SWEPT_LINES + CLASHING_LINES + 2), cold = SWEPT_LINES + CLASHING_LINES;
    double saved = 1 - (TURNS * READS * (0.35 + 1) + 50 * stalls) / (2 * TURNS * READS + 50 * cold);
    cr_assert_float_eq(number_of(result, "energy_saved"), saved, 0.0005);
    double cycles = number_of(result, "instructions") + 100 * cold;
    cr_assert_float_eq(number_of(result, "slowdown"), 100 * (stalls - cold) / cycles, 0.0002);
    assert_contains(run_ok(STUDY).out, "Simulated");

    cr_assert_eq(number_of(run_json(STUDY " --json --max-slowdown 0"), "energy_saved"), 0);
}

Test(path_cache, its_paths_have_the_fields_that_hot_gives_them)
{
    trace_turns(TURNS, 1000);
    json_t *studied = path_in(run_json(STUDY " --json"), "sweep");
    json_t *hot =
        path_in(run_json("sect-paths hot t --function work --max-length 1 --json"), "sweep");
    cr_assert_eq(json_array_size(json_object_get(studied, "positions")), TURNS);
    static const char *const keys[] = {
        "steps",           "length",         "count", "positions", "local_coverage",
        "global_coverage", "reuse_distance", "pid",   "tid"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        cr_assert(json_equal(json_object_get(studied, keys[i]), json_object_get(hot, keys[i])),
                  "%s", keys[i]);
}

/* A sweep of 3,000 reads saves 1,950, and its 69 stalls cost 3,450. */
Test(path_cache, it_does_not_switch_where_the_flushes_cost_more_than_that_saves)
{
    trace_turns(100, 3000);
    json_t *result = run_json(STUDY " --json --max-slowdown 100%%");
    cr_assert_eq(number_of(result, "switches"), 0);
    cr_assert_eq(number_of(result, "energy_saved"), 0);
    result = run_json(STUDY " --json --max-slowdown 100%% --miss-energy 10");
    cr_assert_str_eq(string_of(path_in(result, "sweep"), "configuration"), "8K1W");
}

Test(path_cache, a_table_of_the_users_is_read_however_it_was_saved)
{
    trace_turns(2, READS);
    static const char *const tables[] = {
        "printf 'size,ways,energy\\n64K,8,20\\n4K,1,2.5\\n'",
        ("printf '\\xef\\xbb\\xbfMy caches\\r\\n\\r\\nEnergy (pJ);Ways;Size "
         "(KB)\\r\\n2,5;1;4\\r\\n;;\\r\\n20;8;64'"),
        "printf 'config\\tenergy/access\\n\"64k8w\"\\t20\\n4K1W\\t2.5\\n' | iconv -t UTF-16",
        "printf 'Cache energy table\\nsize,ways,energy\\n64K,8,20\\n4K,1,2.5\\n'",
        "printf '# \"measured\\n64K8W  20 \\r\\n4K1W   2.5\\n'",
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        json_t *result = run_json("%s >table; " STUDY " --json --table table", tables[i]);
        cr_assert_str_eq(string_of(result, "fixed"), "64K8W");
        cr_assert_float_eq(number_of(path_in(result, "sweep"), "energy_saved"), 0.86, 0.015);
    }
    assert_refused(run("printf '8K1W 1\\n4K1W 25' | iconv -t UTF-16 | head -c -1 >table; " STUDY
                       " --table table"),
                   1, "cut short");
    assert_refused(run("echo 32K4W low >table; " STUDY " --table table"), 1, "line 1");
    assert_refused(run("printf '8K1W 1\\n8K1W 2' >table; " STUDY " --table table"), 1, "twice");
    assert_refused(run("printf 'size,ways,line\\n8K,1,64' >table; " STUDY " --table table"), 1,
                   "energy");
    assert_refused(
        run("printf 'config,idle energy,read energy\\n8K1W,1,2' >table; " STUDY " --table table"),
        1, "2 columns");
    assert_refused(run(STUDY " --table /dev/null"), 1, "no caches");
    assert_refused(run(STUDY " --d1 64K,8,64"), 2, "--table");
    assert_refused(run("echo a b a b >words; sect-paths cache words"), 1, "sect trace");
}
