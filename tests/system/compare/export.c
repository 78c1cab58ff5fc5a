/* Each format is read back by a reader that is not ours, and must agree with 'sect report'. */
#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

static const char *const functions[] = {"hot", "folded_in", "leaf", "recurse", "help", "main"};

static json_t *record_shapes(void)
{
    run_ok("sect record -q -o run $PROGRAMS/compare/shapes");
    return run_json("sect report run --json");
}

static double number_in(outcome result)
{
    char *end;
    double number = strtod(result.out, &end);
    cr_assert(end > result.out, "no number from %s\n%s", result.command, result.err);
    return number;
}

/* Each sample may be rounded by a nanosecond. */
#define assert_nanoseconds(ns, seconds) cr_assert_float_eq((ns) / 1e9, seconds, 1e-6)

static double folded_cost(const char *file, const char *pattern)
{
    return number_in(
        run_ok("awk '/%s/ { sum += $NF } END { printf \"%%.0f\", sum }' %s", pattern, file));
}

Test(export, folded_stacks_add_up_to_the_report)
{
    json_t *report = record_shapes();
    run_ok("sect export run --format folded -o stacks");
    cr_assert_eq(folded_cost("stacks", "."), round(number_of(report, "total") * 1e9));
    assert_nanoseconds(folded_cost("stacks", ";main;hot;folded_in [0-9]+$"),
                       number_of(row_named(report, "folded_in"), "self"));
    assert_nanoseconds(folded_cost("stacks", ";main;recurse;recurse;recurse;recurse[; ]"),
                       number_of(row_named(report, "recurse"), "total"));
    cr_assert_str_empty(run_ok("sed 's/ [0-9]*$//' stacks | sort | uniq -d").out);
    run_ok("sect export --format folded | cmp - stacks");

    const char *filters[] = {"--phase outer/inner", "--thread helper",        "--function hot",
                             "--module shapes",     "--from 50ms --to 200ms", "--process shapes"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        run_ok("sect export run --format folded -o stacks %s", filters[i]);
        assert_nanoseconds(folded_cost("stacks", "."),
                           number_of(run_json("sect report run --json %s", filters[i]), "total"));
    }
}

Test(export, names_cannot_break_a_line_or_a_stack)
{
    run_ok("objcopy --strip-debug --redefine-sym mix=$'a;b\\nfn=c\\xff' "
           "$PROGRAMS/compare/fixed_work odd && sect record -q -o run ./odd 1 30 0 0");
    assert_contains(run_ok("sect export run --format folded").out, ";main;a:b\\x0afn=c\\xff ");
    assert_contains(run_ok("sect export run --format callgrind").out, ") a;b\\x0afn=c\\xff\n");
}

/* The first column is the function's own cost, and the fourth includes its calls. */
static double pprof_cost(const char *flags, const char *function, int column)
{
    return number_in(run_ok("go tool pprof -top -unit ns -nodefraction 0 %s run.pprof | "
                            "awk '$6 == \"%s\" { print $%d }'",
                            flags, function, column));
}

Test(export, pprof_reads_the_reports_costs_with_lines_and_labels)
{
    require_program("go");
    json_t *report = record_shapes();
    run_ok("sect export run -o run.pprof");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        json_t *row = row_named(report, functions[i]);
        assert_nanoseconds(pprof_cost("", functions[i], 1), number_of(row, "self"));
        assert_nanoseconds(pprof_cost("", functions[i], 4), number_of(row, "total"));
    }
    outcome total = run_ok("go tool pprof -top -unit ns run.pprof | sed -n 's/.*%% of //p'");
    assert_nanoseconds(number_in(total), number_of(report, "total"));
    cr_assert_str_empty(total.err);

    json_t *hot = row_named(report, "hot");
    cr_assert_eq(pprof_cost("-sample_index samples", "hot", 1), number_of(hot, "samples"));
    assert_nanoseconds(pprof_cost("-tagfocus phase=outer/inner", "main", 4),
                       number_of(run_json("sect report run --json --phase outer/inner"), "total"));
    assert_contains(run_ok("go tool pprof -list '^hot$' run.pprof | grep '^ *[0-9.]*ms'").out,
                    "first line");
}

static double callgrind_cost(const char *flags, const char *ending)
{
    return number_in(run_ok("callgrind_annotate --threshold=100 %s callgrind.out.1 | tr -d , | "
                            "grep -- '%s'",
                            flags, ending));
}

Test(export, callgrind_annotate_reads_the_reports_costs)
{
    require_program("callgrind_annotate");
    json_t *report = record_shapes();
    run_ok("sect export run -o callgrind.out.1");
    cr_assert_str_empty(run_ok("callgrind_annotate callgrind.out.1").err);
    assert_nanoseconds(callgrind_cost("", "PROGRAM TOTALS"), number_of(report, "total"));
    /* Without the lines that state the total, it adds up the rest. */
    run_ok("sed -i '/^summary:/d; /^totals:/d' callgrind.out.1");
    assert_nanoseconds(callgrind_cost("", "PROGRAM TOTALS"), number_of(report, "total"));

    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        json_t *row = row_named(report, functions[i]);
        char ending[64];
        snprintf(ending, sizeof ending, "shapes.c:%s \\[", functions[i]);
        assert_nanoseconds(callgrind_cost("--inclusive=yes", ending), number_of(row, "total"));
        if (number_of(row, "self") > 0)
            assert_nanoseconds(callgrind_cost("", ending), number_of(row, "self"));
    }
    assert_nanoseconds(callgrind_cost("--auto=yes", "inlined line"),
                       number_of(row_named(report, "folded_in"), "self"));
}

static json_t *decode_perfetto(const char *filter)
{
    json_t *trace = run_json(
        "here=$SOURCE/tests/system/compare; "
        "schema=${PERFETTO_PROTO:-$here/perfetto.proto}; sect export run --format perfetto %s | "
        "protoc --decode perfetto.protos.Trace -I \"${schema%%/*}\" \"$schema\" | "
        "awk -f \"$here/perfetto.awk\"",
        filter);
    cr_assert_eq(number_of(trace, "errors"), 0);
    return trace;
}

static json_t *read_perfetto(const char *filter)
{
    json_t *trace = decode_perfetto(filter);
    cr_assert_eq(number_of(trace, "samples"),
                 number_of(run_json("sect report run --json %s", filter), "samples"));
    return trace;
}

Test(export, perfetto_trace_has_the_samples_phases_and_counters)
{
    require_program("protoc");
    json_t *report = record_shapes(), *trace = read_perfetto("");
    json_t *hot = row_named(report, "hot");
    /* Each time that the function begins or ends, up to one sample is carried over. */
    double mean = number_of(report, "total") / number_of(report, "samples");
    cr_assert_float_eq(number_of(row_named(trace, "hot"), "amount"), number_of(hot, "self"),
                       4 * mean);
    json_t *written = row_named(trace, "hot");
    cr_assert_float_eq(number_of(written, "amount") / number_of(written, "count"), mean,
                       0.1 * mean);

    json_t *inner = row_named(run_json("sect report run --by phase --json"), "outer/inner");
    cr_assert_eq(number_of(row_named(trace, "outer/inner"), "count"), 2);
    cr_assert_float_eq(number_of(row_named(trace, "outer/inner"), "amount"),
                       number_of(inner, "wall"), 1e-6);
    row_named(trace, "odd \"name\"\\x0a\\xff");

    cr_assert_eq(number_of(row_named(trace, "queue"), "last"), -7);
    cr_assert_float_eq(number_of(row_named(trace, "cpu"), "amount"), 0.42, 0.02);
    cr_assert_gt(number_of(row_named(trace, "rss"), "last"), 1 << 20);

    cr_assert_null(find_row(read_perfetto("--thread helper"), "outer"));
    json_t *window = read_perfetto("--from 150ms --to 200ms");
    cr_assert_leq(number_of(row_named(window, "outer"), "amount"), 0.05 + 1e-6);
}

Test(export, perfetto_trace_has_waits_as_samples_and_slices)
{
    require_program("protoc");
    run_ok("sect record -q -o run $PROGRAMS/waits/journal");
    json_t *trace = decode_perfetto("--cost blocked --from 100ms");
    json_t *report = run_json("sect report run --cost blocked --from 100ms --json");
    /* Each of the 16 threads may keep half a sample. */
    cr_assert_float_eq(number_of(trace, "samples"), number_of(report, "samples"), 8);
    /* A wait's first look is scaled, by 4 at most, and its slice is not. */
    json_t *locks = run_json("sect report run --from 100ms --by lock --json");
    double seconds = number_of(row_named(trace, "lock: journal_lock"), "amount");
    cr_assert_geq(seconds, number_of(row_named(locks, "journal_lock"), "self") / 4);
    cr_assert_leq(seconds, 3 * number_of(report, "wall"));
    cr_assert_gt(number_of(row_named(trace, "sleep"), "count"), 0);
    cr_assert_null(find_row(trace, "condition"));
}

Test(export, replaces_an_earlier_export_and_nothing_else)
{
    run_ok("sect record -q -o run $PROGRAMS/compare/fixed_work 1 20 0 0; touch out");
    run_ok("for format in folded pprof perfetto callgrind folded; do "
           "sect export run --format $format -o out || exit; done");

    run_ok("printf 'chapter 1\\nchapter 2\\n' > notes; gzip -k notes; cp -r run copy");
    assert_refused(run("sect export run --format folded -o notes"), 1, "is not an export");
    assert_refused(run("sect export run --format pprof -o notes.gz"), 1, "is not an export");
    assert_refused(run("sect export run --format folded -o run/report.txt"), 1, "not an export");
    assert_refused(run("sect export run --format folded -o run"), 1, "is a directory");
    assert_refused(run("sect export run --format folded -o no/file"), 1, "No such file");
    assert_refused(run("sect export run --format folded -o /dev/full"), 1, "No space");
    run_ok("zcmp notes notes.gz && diff -r run copy");

    run_ok("cp out before");
    assert_refused(run("sect export run --format folded -o out --phase nowhere"), 1, "no phase");
    outcome full =
        run("trap '' XFSZ; (ulimit -f 0; sect export run --format pprof -o out) 2>&1 | cat");
    assert_contains(full.out, "cannot write out: File too large");
    cr_assert_str_eq(run_ok("cmp out before && ls out*").out, "out\n");
}

Test(export, refuses_what_it_cannot_write)
{
    assert_refused(run("sect export -o out.txt"), 2, "--format folded|pprof");
    assert_refused(run("sect export --format svg"), 2, "folded|pprof");
    assert_refused(run("sect export --format folded"), 1, "recording");
    run_ok("sect record -q -o run --sections-only true");
    assert_refused(run("sect export run --format folded"), 1, "--sections-only");
}
