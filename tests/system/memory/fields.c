/* The fields that sect-mem names in tests/programs/memory/objects.c, whose counts are known. */
#include <fnmatch.h>

#include "system/memory/planted.h"

enum { COUNT = 100, BODIES = 4000 };

static void trace_objects(void)
{
    require_tracer();
    run_ok("sect trace -o t $PROGRAMS/memory/objects");
}

TestSuite(memory_fields, .init = trace_objects);

/* The sum of a column over the rows whose names match. */
static double sum_of(const json_t *report, const char *pattern, const char *column)
{
    double sum = 0;
    for (size_t i = 0; i < row_count(report); i++)
        if (!fnmatch(pattern, string_of(row_at(report, i), "name"), 0))
            sum += number_of(row_at(report, i), column);
    return sum;
}

Test(memory_fields, an_access_counts_for_each_field_that_it_covers_and_once_in_the_totals)
{
    json_t *fields = run_json("sect-mem report t --by field --json" CACHES),
           *whole = run_json("sect-mem report t --json" CACHES);
    cr_assert_eq(sum_of(fields, "bodies*.x", "reads"), 2 * BODIES);
    cr_assert_eq(sum_of(fields, "bodies*.y", "reads"), BODIES);
    cr_assert_eq(sum_of(fields, "bodies*.tag", "writes"), BODIES);
    cr_assert_eq(sum_of(fields, "bodies*", "writes"), 3 * BODIES);
    cr_assert_eq(sum_of(whole, "bodies", "writes"), BODIES);
    cr_assert(json_equal(json_object_get(fields, "totals"), json_object_get(whole, "totals")));

    /* Each element is a line, which each of the two loops misses. */
    cr_assert_eq(sum_of(fields, "bodies*.y", "d1_read_misses"), BODIES / 2.0);
    cr_assert_float_eq(sum_of(fields, "bodies*.tag", "d1_write_misses"), BODIES / 3.0, 1);
    cr_assert_eq(sum_of(fields, "*", "d1_misses"), total_of(fields, "d1_misses"));
    cr_assert_eq(sum_of(fields, "*", "d1_cold"), total_of(fields, "d1_cold"));

    json_t *reuse = run_json("sect-mem reuse t --by field --variable bodies --json");
    cr_assert_eq(sum_of(reuse, "bodies*.y", "accesses"), 2 * BODIES);
    cr_assert_eq(total_of(reuse, "accesses"), 3 * BODIES);
    assert_contains(run_ok("sect-mem conflicts t --by field --json" CACHES).out,
                    "bodies[].{x,y,tag}");
}

Test(memory_fields, an_object_has_the_type_that_its_header_is_cast_to)
{
    json_t *fields = run_json("sect-mem report t --by field --json");
    cr_assert_eq(sum_of(fields, "objects.c:* table??.length", "writes"), COUNT);
    cr_assert_eq(sum_of(fields, "objects.c:* table??.meta", "writes"), COUNT);
    cr_assert_eq(sum_of(fields, "objects.c:* table??.next", "writes"), COUNT);
    cr_assert_eq(sum_of(fields, "objects.c:* word??.hash", "writes"), COUNT);
    cr_assert_eq(sum_of(fields, "objects.c:* word??.letters??", "writes"), 30 * COUNT);
}

Test(memory_fields, a_type_that_the_accesses_contradict_is_dropped_in_every_reader)
{
    json_t *fields = run_json("sect-mem report t --by field --json");
    cr_assert_eq(sum_of(fields, "objects.c:* hidden", "reads"), 2 * COUNT);
    cr_assert_eq(sum_of(fields, "objects.c:* hidden?*", "reads"), 0);
    cr_assert_eq(sum_of(fields, "objects.c:* arena", "reads"), 2 * COUNT);
    json_t *reuse = run_json("sect-mem reuse t --by field --json");
    cr_assert_eq(sum_of(reuse, "objects.c:* hidden", "accesses"), 2 * COUNT);
    assert_contains(run_ok("sect-mem dump t --variable hidden -n 1").out, " hidden+12\n");
    assert_refused(run("sect-mem what-if t --reorder hidden=tag"), 1, "try --type");
}

Test(memory_fields, a_block_is_an_array_only_on_evidence)
{
    json_t *fields = run_json("sect-mem report t --by field --json");
    cr_assert_eq(sum_of(fields, "objects.c:* header??.last", "writes"), 1);
    cr_assert_eq(sum_of(fields, "objects.c:* header??.(beyond)", "writes"), 64);
    cr_assert_eq(sum_of(fields, "objects.c:* few??.last", "writes"), 3);
}
