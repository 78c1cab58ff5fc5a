/* The section tree as a user meets it, and code that has no names. */
#include <stdio.h>
#include <stdlib.h>

#include "support/truth.h"

typedef struct {
    unsigned long start, end;
} extent;

/* Where nm says that a function is. */
static extent extent_of(const char *file, const char *function)
{
    const char *line =
        run_ok("nm -S $PROGRAMS/truth/%s | awk '$4 == \"%s\"' | grep .", file, function).out;
    char *size;
    unsigned long start = strtoul(line, &size, 16);
    return (extent){start, start + strtoul(size, NULL, 16)};
}

static unsigned long address_of(const json_t *row, const char *field)
{
    return strtoul(string_of(row, field), NULL, 16);
}

/* The sum of `field` over the sections of `module` that start inside `function`. */
static double sum_within(const json_t *report, const char *module, const char *function,
                         const char *field)
{
    extent code = extent_of(module, function);
    double sum = 0;
    for (size_t i = 0; i < row_count(report); i++) {
        const json_t *row = row_at(report, i);
        const char *own = json_string_value(json_object_get(row, "module"));
        if (own && strcmp(own, module) == 0 && address_of(row, "start") >= code.start &&
            address_of(row, "start") < code.end)
            sum += number_of(row, field);
    }
    return sum;
}

/* Small enough to tell the workloads' functions apart. */
#define FINE "--section-leaf 4 --section-threshold 2 "

static void assert_section_shares(const char *flags)
{
    json_t *truth = truth_of(flags, "shares 1"), *report = truth_report("--by section");
    double total = number_of(truth, "total");
    assert_near(number_of(report, "total"), total, 0.03 * total, "the total");
    for (const char **name = (const char *[]){"light", "medium", "heavy", NULL}; *name; name++)
        assert_near(sum_within(report, "shares", *name, "self") / total,
                    number_of(row_named(truth, *name), "seconds") / total, truth_tolerance(1000),
                    *name);
}

Test(sections, have_the_shares_of_the_code_in_them)
{
    assert_section_shares(FINE);
}

Test(sections, alone_have_the_same_shares)
{
    assert_section_shares(FINE "--sections-only");
}

Test(sections, alone_take_no_more_disk_or_memory_in_a_longer_run)
{
    static const char *const sizes = "cat rec/*.process | wc -c";
    double brief = number_of(truth_of("--sections-only", "churn 400"), "resident");
    double brief_bytes = strtod(run_ok("%s", sizes).out, NULL);
    double longer = number_of(truth_of("--sections-only", "churn 4000"), "resident");
    /* Each of the four logs takes a chunk only if it is the first to meet some module. */
    assert_near(strtod(run_ok("%s", sizes).out, NULL), brief_bytes, 4 * 4096, "bytes");
    assert_near(longer, brief, 400, "resident KiB"); /* The kernel maps libraries 64 KiB at once. */
    cr_assert_eq(number_of(row_named(truth_report("--by phase"), "work"), "count"), 4000);
}

Test(sections, count_return_addresses_on_request)
{
    truth_record(FINE "--returns", "stacks recurses");
    json_t *report = truth_report("--by section");
    double samples = number_of(report, "samples");
    assert_near(sum_within(report, "stacks", "descend", "returns"), 5 * samples, 0.5 * samples,
                "returns into descend");
    assert_near(sum_within(report, "stacks", "descend", "self"), 0, 0.01, "its own time");
}

Test(sections, are_listed_live_while_the_program_runs)
{
    run_ok("sect record -q -o rec --live 100ms " FINE
           "-- $PROGRAMS/truth/calls_library $PROGRAMS/truth/libhidden.so hidden_work 2>lists");
    run_ok("test $(grep -c 'hot sections' lists) -ge 3");
    /* The top of each list is what ran since the last. */
    const char *tops = "grep -A2 'hot sections' lists | sed -n 's/.*libhidden.so+//p'";
    unsigned long first = strtoul(run_ok("%s | sed -n 2p", tops).out, NULL, 16);
    extent major = extent_of("libhidden.so", "hidden_major");
    cr_assert(first >= major.start && first < major.end, "%s", run("cat lists").out);
}

Test(sections, a_stripped_function_is_named_by_where_it_starts)
{
    run_ok("strip -o lib.so $PROGRAMS/truth/libhidden.so");
    truth_record("", "calls_library ./lib.so hidden_work");
    json_t *report = truth_report("");
    char name[64];
    snprintf(name, sizeof name, "lib.so+%#lx", extent_of("libhidden.so", "hidden_major").start);
    cr_assert_str_eq(string_of(row_at(report, 0), "name"), name);
    assert_seconds(report, name, "self", 0.3);
    snprintf(name, sizeof name, "lib.so+%#lx", extent_of("libhidden.so", "hidden_minor").start);
    assert_seconds(report, name, "self", 0.1);
    assert_seconds(report, "hidden_work", "total", 0.4);
}
