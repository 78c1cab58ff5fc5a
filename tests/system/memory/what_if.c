/* sect-mem what-if, against Cachegrind on the program with the change really made. */
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

#include "support/cachegrind.h"
#include "system/memory/planted.h"

TestSuite(what_if, .init = require_tracer);

static void assert_near_cachegrind(const json_t *row, const char *field, const char *events)
{
    double ours = number_of(row, field);
    double theirs = cachegrind_total(events);
    cr_assert(fabs(ours - theirs) < 0.05 * theirs, "%s: %.0f, against %.0f", field, ours, theirs);
}

/* Gives the best proposal, having checked it. */
static json_t *assert_fixed(const char *name, const char *flags_pattern)
{
    trace_case(name);
    json_t *found = run_json("sect-mem what-if t --json" CACHES), *best = row_at(found, 0);
    const char *flags = string_of(best, "flags");
    cr_assert(!fnmatch(flags_pattern, flags, 0), "%s", flags);
    cr_assert(number_of(best, "d1_change") < -0.25);

    char fixed[128];
    snprintf(fixed, sizeof fixed, "$PROGRAMS/layout/fixed %s", name);
    cachegrind_run("32768,8,64", "32768,8,64", "262144,16,64", fixed);
    assert_near_cachegrind(best, "d1_misses", "D1m");
    assert_near_cachegrind(best, "ll_misses", "Lm");

    json_t *replayed = run_json("sect-mem what-if t --json %s" CACHES, flags);
    cr_assert_eq(number_of(row_at(replayed, 0), "d1_misses"), number_of(best, "d1_misses"));
    cr_assert_eq(number_of(row_at(replayed, 0), "ll_misses"), number_of(best, "ll_misses"));
    return best;
}

Test(what_if, moves_apart_globals_that_share_sets)
{
    assert_fixed("arrays", "--move stream?=64 --move stream?=128 * --move stream?=576");
}

Test(what_if, staggers_the_blocks_of_one_line)
{
    assert_fixed("blocks", "--stagger 'cases.h:* block=64'");
}

Test(what_if, pads_rows_that_only_the_accesses_show)
{
    assert_fixed("flat", "--pad-rows 'cases.h:* cells=64:2048'");
}

Test(what_if, splits_hot_fields_from_cold_under_memset)
{
    json_t *best = assert_fixed("hot_and_cold", "--split 'cases.h:* particles=charge,mass'");
    assert_contains(string_of(best, "advice"),
                    "one of {charge, mass}, one of {x, y, z, speed, spin, age}");
}

Test(what_if, brings_together_the_hot_fields_of_list_nodes)
{
    assert_fixed("far_fields", "--reorder 'cases.h:* item=key,next'");
}

Test(what_if, keeps_together_hot_fields_that_one_load_takes)
{
    json_t *best = assert_fixed("pairs", "--reorder 'cases.h:* unit=*'");
    assert_contains(string_of(best, "advice"), "x, y, dx, dy, is_moving");
}

/* The allocator's records move with the blocks, or each line would miss the last level twice. */
Test(what_if, packs_blocks_that_lose_their_holes)
{
    assert_fixed("holes", "--reorder 'cases.h:* item=next,key,colour,mark,weight'");
}

Test(what_if, combines_the_rows_of_a_local_with_moved_globals)
{
    json_t *best = assert_fixed("two_faults", "--pad-rows grid=64 --move stream*");
    assert_contains(string_of(best, "advice"), "264 elements long");
}

Test(what_if, replays_only_the_best_unless_asked_for_all)
{
    trace_case("many_faults");
    json_t *usual = run_json("sect-mem what-if t --json" CACHES),
           *all = run_json("sect-mem what-if t --json -n 0" CACHES);
    cr_assert_eq(row_count(usual), 4);
    cr_assert_gt(number_of(usual, "not_replayed"), 0);
    cr_assert_gt(row_count(all), 4);
    cr_assert_eq(number_of(all, "not_replayed"), 0);
    cr_assert(json_equal(row_at(usual, 0), row_at(all, 0)));
}

Test(what_if, says_when_nothing_helps)
{
    trace_case("dense");
    assert_contains(run_ok("sect-mem what-if t" CACHES).out, "Nothing helps");
    cr_assert_eq(row_count(run_json("sect-mem what-if t --json" CACHES)), 0);
    assert_refused(run("sect-mem what-if t --split samples"), 1, "not made of structs");

    /* With a line for each element, each of the 4 times 128,000 reads misses. */
    json_t *padded =
        run_json("sect-mem what-if t --json --pad samples=56 --variable samples" CACHES);
    cr_assert_eq(total_of(padded, "d1_misses"), 64000);
    cr_assert_eq(number_of(row_at(padded, 0), "d1_misses"), 512000);
}

Test(what_if, says_when_the_data_has_no_names)
{
    const char *said = run_ok("strip -o bare $PROGRAMS/layout/planted && sect trace -o t ./bare "
                              "arrays && sect-mem what-if t" CACHES)
                           .out;
    assert_contains(said, "Most misses are in data with no name");
}

Test(what_if, a_change_that_changes_nothing_has_the_reports_misses)
{
    trace_case("hot_and_cold");
    const char *const settings[] = {CACHES, "--d1 3K,2,32 --ll 88K,11,128 --policy random",
                                    CACHES " --window 100k:1M --policy fifo"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        json_t *report = run_json("sect-mem report t --json %s", settings[i]);
        json_t *same = run_json(
            "sect-mem what-if t --json --move particles=0 --reorder particles=x,y %s", settings[i]);
        for (int level = 0; level < 2; level++) {
            const char *field = level ? "ll_misses" : "d1_misses";
            cr_assert_eq(total_of(same, field), total_of(report, field), "%s", settings[i]);
            cr_assert_eq(number_of(row_at(same, 0), field), total_of(report, field), "%s: %s",
                         settings[i], field);
        }
    }
}

Test(what_if, refuses_changes_that_cannot_be_made)
{
    static const struct {
        const char *flags, *cause;
        int status;
    } cases[] = {
        {"--move particles", "give NAME=BYTES", 2},
        {"--pad particles=-8", "give NAME=BYTES", 2},
        {"--pad particles=1G", "at most 1M", 2},
        {"--pad-rows particles=64:0", "NAME=BYTES:ROW", 2},
        {"--move particle=64", "no variable 'particle'", 1},
        {"--split particles=weight", "no field 'weight': this struct has x, y, charge", 1},
        {"--pad particles=3", "a multiple of 8", 1},
        {"--pad-rows particles=64", "has no rows", 1},
        {"--move particles=8 --move particles=16", "twice", 1},
        {"--split particles --reorder particles=x", "give that alone", 1},
    };
    trace_case("hot_and_cold");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(run("sect-mem what-if t %s" CACHES, cases[i].flags), cases[i].status,
                       cases[i].cause);
}
