/* diff, annotate and export on traces, against counts worked out on paper and 'sect-mem report'. */
#include <stdlib.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

#define WORK "$PROGRAMS/compare/exact_work"
#define CACHES " --i1 32K,8,64 --d1 32K,8,64 --ll 1M,16,64 "
#define BUILD_APP                                                                                  \
    "cc -O2 -g -D_GNU_SOURCE -I$SOURCE/include -I$SOURCE/tests/programs work.c -lm -o app"

enum { PARTICLES = 2048, BRANCH_CALLS = 465 };

static const char *const columns[] = {"instructions", "reads",     "writes",
                                      "d1_misses",    "ll_misses", "i1_misses"};

#define assert_number(actual, expected)                                                            \
    cr_assert_eq(actual, expected, "%.0f, not %.0f", (double)(actual), (double)(expected))

static void trace_work(void)
{
    require_tracer();
    run_ok("sect trace -o t " WORK " 3");
}

TestSuite(traced, .init = trace_work);

static json_t *totals_of(const char *filter)
{
    return json_object_get(run_json("sect-mem report t --by process --json" CACHES "%s", filter),
                           "totals");
}

Test(traced, equal_runs_pass_the_tightest_gate_and_more_work_fails_it)
{
    run_ok("sect trace -o same " WORK " 3 && sect trace -o more " WORK " 4");
    assert_contains(run_ok("sect diff t same --fail-above 0").out, "Instructions, counted\n");
    assert_contains(run_ok("sect diff t same --fail-above 0 --by field").out, "\nNo change.\n");

    json_t *code = run_json("sect diff t more --json"), *weigh = row_at(code, 0);
    cr_assert_str_eq(string_of(weigh, "name"), "weigh");
    assert_number(number_of(code, "old"), number_of(totals_of(""), "instructions"));
    assert_number(number_of(weigh, "new") * 3, number_of(weigh, "old") * 4);
    assert_refused(run("sect diff t more --function weigh --fail-above 33%%"), 1, "grew by 33.3%");
    run_ok("sect diff t more --fail-above 34%% && sect diff more t --fail-above 0");
    run_ok("sect diff t more --cost writes --function weigh --fail-above 0");

    json_t *fields = run_json("sect diff t more --by field --json" CACHES);
    cr_assert_str_eq(string_of(fields, "basis"), "simulated");
    assert_number(number_of(row_named(fields, "exact_work.c particles[].mass in main"), "change"),
                  PARTICLES);
    json_t *roomy = run_json("sect diff t more --variable particles --d1 1M,16,64 --json");
    assert_number(number_of(roomy, "change"), 0);
    json_t *phases = run_json("sect diff t more --by phase --cost reads --json");
    cr_assert_geq(number_of(row_named(phases, "weigh"), "change"), PARTICLES);
}

Test(traced, a_part_of_a_run_is_labelled_and_passes_only_against_the_same_part)
{
    run_ok("sect trace -o burst --burst 10K " WORK " 4 && for name in one two; do "
           "sect trace -o $name --function weigh " WORK " 3; done");
    assert_refused(run("sect diff t burst --fail-above 5%%"), 3, "different parts");
    assert_refused(run("sect diff burst burst --fail-above 5%%"), 3, "only bursts");
    assert_refused(run("sect diff one burst --fail-above 5%%"), 3, "different parts");
    assert_contains(run_ok("sect diff t one").err, "warning: t and one keep different parts");
    run_ok("sect diff one two --fail-above 0");

    static const char *const readers[] = {
        "sect export burst --format callgrind 2>/dev/null",
        "sect export burst --format folded 2>/dev/null",
        "sect export burst --format pprof -o - 2>/dev/null | gunzip | strings",
        "sect-mem report burst --csv 2>&1",
        "sect-mem dump burst 2>&1 >/dev/null",
        "sect-paths hot burst --csv 2>&1",
        "sect-synth compare burst t 2>&1"};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        assert_contains(run_ok("%s", readers[i]).out, "traced for ");
    }
}

Test(traced, rows_pair_after_an_edit_and_a_rebuild)
{
    run_ok("cp $SOURCE/tests/programs/compare/exact_work.c work.c && " BUILD_APP);
    run_ok("sect trace -o old ./app 1 && mkdir kept && mv app kept");
    run_ok("sed -i '1i int added;' work.c && " BUILD_APP " && sect trace -o new ./app 1");
    assert_contains(run_ok("sect diff old new --fail-above 1%%").out, "has changed or gone");
    assert_refused(run("sect diff old new --by variable"), 1, "--debug-dir");
    json_t *data = run_json("sect diff old new --by variable --cost reads --debug-dir kept --json");
    json_t *particles = row_named(data, "work.c particles in main");
    assert_number(number_of(particles, "new"), number_of(particles, "old"));
    cr_assert_geq(number_of(particles, "old"), PARTICLES);
}

Test(traced, what_does_not_fit_the_input_is_refused)
{
    run_ok("sect record -q -o r true");
    assert_refused(run("sect diff t r"), 1, "the trace t with the recording r");
    assert_refused(run("sect diff r t --cost reads"), 1, "the recording r with the trace t");
    assert_refused(run("sect diff r r --by field"), 2, "sect trace");
    assert_refused(run("sect diff t t --by field --cost instructions"), 2, "another --cost");
    assert_refused(run("sect diff t gone"), 1, "cannot open the trace gone");
    assert_refused(run("sect annotate r --d1 32K,8,64"), 2, "--d1 is for traces");
    assert_refused(run("sect annotate t --from 1ms"), 2, "--window");
    assert_refused(run("sect annotate t weig"), 1, "has weigh");
    assert_refused(run("sect export t --format perfetto"), 1, "a trace lacks");
    assert_refused(run("sect view r t"), 2, "a page of its own");
    assert_refused(run("sect diff t t -o page.html"), 2, "sect view");
    run_ok("sect diff r r -o page.html && sect view r r -o - | cmp - page.html");
}

/* Of the first line of callgrind_annotate's output, or of the like, that has these words. */
static double figure_in(const char *file, const char *words, size_t column)
{
    outcome found = run_ok("sed 's/( *[0-9.]*%%)//g; s/,//g' %s | grep -- '%s' | "
                           "awk 'NR == 1 { print $%zu }' | grep .",
                           file, words, column + 1);
    return strtod(found.out, NULL);
}

static void annotate_export(const char *filter)
{
    run_ok("sect export t -o callgrind.out" CACHES "%s", filter);
    outcome read =
        run_ok("list() { callgrind_annotate --auto=no --threshold=100 $* callgrind.out; }"
               "; list >own && list --inclusive=yes >inclusive && list --tree=caller >tree");
    cr_assert_str_empty(read.err);
}

Test(traced, callgrind_has_the_reports_totals_with_counted_calls)
{
    require_program("callgrind_annotate");
    annotate_export("");
    json_t *whole = totals_of(""), *pong = totals_of("--function pong");
    json_t *own = run_json("sect-mem report t --by function --json" CACHES);
    json_t *branch = totals_of("--function branch"), *all_of_main = totals_of("--function main");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        assert_number(figure_in("own", "PROGRAM TOTALS", i), number_of(whole, columns[i]));
        assert_number(figure_in("own", ":note ", i), number_of(row_named(own, "note"), columns[i]));
        assert_number(figure_in("inclusive", ":pong ", i), number_of(pong, columns[i]));
        assert_number(figure_in("inclusive", ":branch ", i), number_of(branch, columns[i]));
        assert_number(figure_in("inclusive", "work.c:main ", i),
                      number_of(all_of_main, columns[i]));
    }
    run_ok(
        "grep -F ':branch (%dx)' tree && grep -F ':main (3x)' tree && grep -F ':pong (10x)' tree",
        BRANCH_CALLS - 1);
    assert_contains(run_ok("cat callgrind.out").out, "D1 misses, simulated");
}

Test(traced, exports_add_up_under_every_filter)
{
    const char *filters[] = {"--phase weigh", "--function pong", "--window 50k:150k"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        json_t *totals = totals_of(filters[i]);
        run_ok("sect export t -o callgrind.out" CACHES "%s", filters[i]);
        for (size_t j = 0; j < COUNT_OF(columns); j++)
            assert_number(figure_in("callgrind.out", "^totals:", j + 1),
                          number_of(totals, columns[j]));
    }
    run_ok("sect export t --cost d1-misses -o t.folded" CACHES);
    run_ok("awk '{ sum += $NF } END { print \"sum\", sum }' t.folded >sum");
    assert_number(figure_in("sum", "sum", 1), number_of(totals_of(""), "d1_misses"));
    run_ok("sect export --cost writes -o t.folded");
    assert_number(figure_in("t.folded", ";main;branch;note ", 1), BRANCH_CALLS);
    assert_number(figure_in("t.folded", ";main;ping;pong;ping;note ", 1), 1);
}

Test(traced, lines_and_instructions_have_exact_costs)
{
    json_t *hottest = run_json("sect annotate --cost d1-misses --json" CACHES);
    json_t *missing = row_with_text(hottest, "missing line");
    assert_number(number_of(missing, "self"), 3 * PARTICLES);
    assert_number(number_of(missing, "reads"), 3 * PARTICLES);
    assert_number(number_of(missing, "ll_misses"), PARTICLES);

    json_t *calling = row_with_text(run_json("sect annotate t main --json"), "calling line");
    assert_number(number_of(calling, "total") - number_of(calling, "self"),
                  number_of(totals_of("--function weigh"), "instructions"));
    json_t *branch = run_json("sect annotate t branch --json");
    assert_number(number_of(branch, "total"),
                  number_of(totals_of("--function branch"), "instructions"));
    cr_assert_lt(number_of(row_with_text(branch, "recursing line"), "total"),
                 number_of(branch, "total"));
    assert_number(number_of(row_with_text(branch, "inlined line"), "writes"), BRANCH_CALLS);

    unsigned long start = strtoul(run_ok("nm " WORK " | grep ' branch$'").out, NULL, 16);
    json_t *code = run_json("sect annotate t exact_work+0x%lx -d --json", start + 1);
    assert_number(number_of(row_at(code, 0), "self"), BRANCH_CALLS);
    outcome text = run_ok("sect annotate t weigh");
    assert_contains(text.out, "Instructions, counted: ");
    assert_contains(text.out, "misses simulated");
}
