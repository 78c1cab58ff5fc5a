#include <stdlib.h>

#include "support/truth.h"

#define SHAPES "$PROGRAMS/compare/shapes"
#define MAPPED " --source-map $SOURCE/tests/programs/compare=."

static double sum_of(const json_t *annotation, const char *field)
{
    double sum = 0;
    for (size_t i = 0; i < row_count(annotation); i++)
        sum += number_of(row_at(annotation, i), field);
    return sum;
}

#define assert_line(row, report, seconds)                                                          \
    assert_near(number_of(row, "total"), seconds, seconds_tolerance(report, seconds), #row)
#define assert_same_cost(a, b) cr_assert_float_eq(a, b, 1e-6)

Test(annotate, lines_have_the_costs_that_the_program_spent_there)
{
    run_ok("sect record -q -o run " SHAPES);
    json_t *report = run_json("sect report run --json"), *hot = run_json("sect annotate --json");
    cr_assert_str_eq(string_of(hot, "name"), "hot");
    assert_same_cost(number_of(hot, "self"), number_of(row_named(report, "hot"), "self"));
    assert_same_cost(number_of(hot, "total"), number_of(row_named(report, "hot"), "total"));
    assert_line(row_with_text(hot, "first line"), report, 0.12);
    assert_line(row_with_text(hot, "second line"), report, 0.04);

    json_t *call = row_with_text(hot, "calling line"),
           *inlined = row_with_text(hot, "inlined line");
    cr_assert_eq(number_of(call, "self"), 0);
    assert_same_cost(number_of(call, "total"), number_of(row_named(report, "leaf"), "total"));
    cr_assert(json_is_true(json_object_get(inlined, "inlined")));
    assert_same_cost(number_of(inlined, "total"),
                     number_of(row_with_text(hot, "inlining line"), "total"));
    assert_same_cost(number_of(inlined, "self"), number_of(row_named(report, "folded_in"), "self"));

    json_t *recursing =
        row_with_text(run_json("sect annotate run recurse --json"), "recursing line");
    assert_same_cost(number_of(recursing, "total"),
                     number_of(row_named(report, "recurse"), "total"));

    json_t *costliest = run_json("sect annotate run hot --json --limit 1");
    cr_assert_eq(row_count(costliest), 1);
    assert_contains(string_of(row_at(costliest, 0), "text"), "first line");

    outcome text = run_ok("sect annotate run folded_in");
    assert_contains(text.out, "BURN(0.06); /* inlined line */");
    cr_assert_str_empty(text.err);
    assert_refused(run("sect annotate run fold"), 1, "has folded_in");
    assert_refused(run("sect annotate run hot --thread helper"), 1, "under these filters");
    assert_refused(run("sect annotate gone.sect"), 1, "gone.sect");
}

Test(annotate, source_may_have_moved_changed_or_gone)
{
    run_ok("cp " SHAPES " app && sect record -q -o run ./app");
    outcome gone = run_ok("sect annotate run" MAPPED);
    assert_contains(gone.out, "Disassembly");
    assert_contains(gone.out, "--source-map");

    run_ok("(printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/; s/^    /\\t/; s/first line/&\\x1b[2J/' "
           "$SOURCE/tests/programs/compare/shapes.c) > shapes.c; touch -d tomorrow shapes.c");
    outcome newer = run_ok("sect annotate run" MAPPED);
    assert_contains(newer.err, "shapes.c is newer than app");
    assert_contains(newer.out, "         BURN(0.12);  /* first line\\x1b[2J */\n");

    run_ok("echo short > shapes.c");
    json_t *cut = run_json("sect annotate run leaf --json" MAPPED);
    cr_assert_geq(sum_of(cut, "self") + 1e-6, number_of(cut, "self"));

    run_ok("rm app");
    outcome lost = run_ok("sect annotate run hot");
    assert_contains(lost.err, "the recorded build is gone");
    assert_contains(lost.out, "0x");
}

Test(annotate, stripped_code_is_disassembled_under_its_address)
{
    run_ok("strip -o app " SHAPES " && sect record -q -o run ./app");
    unsigned long start = strtoul(run_ok("nm " SHAPES " | grep ' hot$'").out, NULL, 16);
    json_t *code = run_json("sect annotate run app+0x%lx --json", start + 4);
    json_t *report = run_json("sect report run --json"), *hottest = row_at(report, 0);
    cr_assert_str_eq(string_of(code, "view"), "disassembly");
    cr_assert_str_eq(string_of(code, "name"), string_of(hottest, "name"));
    assert_same_cost(sum_of(code, "self"), number_of(hottest, "self"));
    assert_same_cost(sum_of(code, "total"), number_of(hottest, "total"));
    row_with_text(code, "mul");

    /* A callee's cost is beside the instruction that calls it. */
    unsigned long leaf = strtoul(run_ok("nm " SHAPES " | grep ' leaf$'").out, NULL, 16);
    char target[32];
    snprintf(target, sizeof target, " %lx", leaf);
    assert_line(row_with_text(code, target), report, 0.03);

    outcome without = run_ok("PATH=/nowhere $BUILD/bin/sect annotate run");
    assert_contains(without.err, "install binutils");
}
