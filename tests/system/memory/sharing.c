/* 'sect-mem sharing' on threads whose every access is known. */
#include "support/command.h"
#include "support/report.h"

static void trace_sharers(void)
{
    require_tracer();
    run_ok("sect trace -o t $PROGRAMS/memory/sharers");
}

TestSuite(memory_sharing, .init = trace_sharers);

static void assert_shared(const json_t *report, const char *name, const char *kind,
                          const char *writer, double contended)
{
    json_t *row = row_named(report, name);
    cr_assert_str_eq(string_of(row, "kind"), kind);
    cr_assert_str_eq(string_of(row, "others_write"), writer);
    cr_assert_eq(number_of(row, "contended"), contended, "%s: %g", name,
                 number_of(row, "contended"));
}

Test(memory_sharing, names_false_and_true_sharing_by_field)
{
    json_t *report = run_json("sect-mem sharing t --line 64 --json");
    assert_shared(report, "packed[].hits", "false", "packed[].hits", 4 * 5000);
    assert_shared(report, "settings.limit", "false", "settings.progress", 3 * 5000);
    cr_assert_str_eq(string_of(row_named(report, "total.count"), "kind"), "true");
    cr_assert_eq(json_array_size(json_object_get(row_named(report, "packed[].hits"), "uses")), 4);
    assert_contains(run_ok("sect-mem sharing t --variable packed").out,
                    "................WWWWWWWW........");
}

Test(memory_sharing, the_next_step_shows_the_lines_that_use_the_variable)
{
    const char *next = "sect-mem report t --by line --sort accesses --variable packed";
    assert_contains(run_ok("sect-mem sharing t --variable packed").out, next);
    assert_contains(run_ok("%s", next).out, "Writes  Line");
    assert_contains(run_ok("sect-mem reuse t --variable packed").out,
                    "Next: sect-mem what-if t --variable packed\n");
    assert_refused(run("sect-mem sharing t --variable pakced"), 1, "this trace has packed");
}

Test(memory_sharing, padding_reading_and_taking_turns_are_not_sharing)
{
    json_t *report = run_json("sect-mem sharing t --json");
    cr_assert_null(find_row(report, "padded[].hits"));
    cr_assert_null(find_row(report, "read_only.values[]"));
    cr_assert_null(find_row(report, "in_turn.values[]"));
    cr_assert_null(find_row(run_json("sect-mem sharing t --line 16 --json"), "packed[].hits"));
}

Test(memory_sharing, a_program_without_threads_is_told_so)
{
    assert_contains(run_ok("sect trace -o alone true && sect-mem sharing alone").out,
                    "No process had a second thread");
    assert_refused(run("sect-mem sharing t --line 256"), 2, "from 8 to 128");
}
