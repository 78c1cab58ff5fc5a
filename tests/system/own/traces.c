/* --own and --hide on the trace of a program whose stores are known. */
#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

#define STORES "$SOURCE/tests/programs/own/stores.c"

static const struct {
    const char *mark;
    double stores;
} lines[] = {
    {"small", 1000}, {"large", 3000}, {"inlined", 500}, {"calling back", 2000}, {"visiting", 700}};

static void trace_stores(void)
{
    require_tracer();
    run_ok("cc -O1 -g " STORES " -o stores && sect trace -q -o run.trace ./stores");
}

/* Calls and saved registers add a few. */
static void expect_stores(double counted, double stores, const char *where)
{
    cr_expect(counted >= stores && counted < stores + 20, "%s has %g stores, not %g", where,
              counted, stores);
}

static double number_from(const char *command)
{
    return strtod(run_ok("%s", command).out, NULL);
}

static double writes_on_line(const json_t *report, const char *mark)
{
    double line = strtod(run_ok("grep -n '/\\* %s \\*/' " STORES, mark).out, NULL);
    for (size_t i = 0; i < row_count(report); i++)
        if (json_number_value(json_object_get(row_at(report, i), "line")) == line)
            return number_of(row_at(report, i), "writes");
    return 0;
}

Test(own_traces, a_report_charges_accesses_to_the_innermost_own_line)
{
    trace_stores();
    json_t *own = run_json("sect-mem report --by line --own --branches --json");
    json_t *whole = run_json("sect-mem report --by line --branches --json");
    cr_assert(json_equal(json_object_get(own, "totals"), json_object_get(whole, "totals")));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        expect_stores(writes_on_line(own, lines[i].mark), lines[i].stores, lines[i].mark);

    json_t *called = run_json("sect-mem report --by function --own --function clear --json");
    cr_assert_eq(row_count(called), 2);
    expect_stores(number_of(row_named(called, "main"), "writes"), 5000, "main");
    expect_stores(number_of(row_named(called, "visit"), "writes"), 700, "visit");

    json_t *hidden = run_json("sect-mem report --by function --hide inlined --json");
    expect_stores(number_of(row_named(hidden, "clear"), "writes"), 5700, "clear");
    assert_contains(run_ok("sect-mem report --by line --own").out, "tests/programs/own/");
    assert_contains(run_ok("sect-mem report --by line --hide nosuch").err, "'nosuch' is in the");
    assert_refused(run("sect-paths hot run.trace --own"), 2, "--own is for recordings");
    assert_refused(run("sect view run.trace --own"), 2, "--own is for recordings");
}

Test(own_traces, annotations_and_exports_have_only_own_code)
{
    trace_stores();
    json_t *annotation = run_json("sect annotate run.trace stores.c --own --cost writes --json");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        expect_stores(number_of(row_with_text(annotation, lines[i].mark), "self"), lines[i].stores,
                      lines[i].mark);

    run_ok("sect export run.trace --own --cost writes --format folded >folded");
    expect_stores(number_from("sed -n 's/^main //p' folded"), 6500, "main");
    expect_stores(number_from("sed -n 's/^main;visit //p' folded"), 700, "visit");
    run_ok("! grep -vE '^(main|\\(no own code\\))' folded");

    require_program("callgrind_annotate");
    run_ok("sect export run.trace --own --cost writes -o callgrind.out &&"
           "callgrind_annotate --inclusive=yes --auto=no --threshold=100 callgrind.out | tr -d , "
           ">totals");
    expect_stores(number_from("grep -m 1 ':main ' totals"), 7200, "all of main");
    expect_stores(number_from("grep -m 1 ':visit ' totals"), 700, "all of visit");
}

Test(own_traces, diff_and_paths_lead_to_own_lines)
{
    trace_stores();
    run_ok("sed s/700/3900/ " STORES " >more.c && cc -O1 -g more.c -o more &&"
           "sect trace -q -o more.trace ./more");
    const char *commands[] = {"sect diff run.trace more.trace --cost writes",
                              "sect diff run.trace more.trace --own",
                              "sect-paths hot more.trace --function visit --path 1"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        run_ok("%s | sed -n 's/^Next: //p' | sh | grep -A 1 ' Line$' | grep ' more.c:10  visit'",
               commands[i]);
}
