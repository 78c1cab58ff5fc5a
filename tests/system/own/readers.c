/* --own, --own-code and --hide in each reader, on programs that time their own lines. */

#include "support/command.h"
#include "support/report.h"

static double marked_line(const char *source, const char *mark)
{
    return strtod(run_ok("grep -n '%s fault' $SOURCE/tests/programs/own/%s", mark, source).out,
                  NULL);
}

/* Within twice the error that the report states for it. */
static void expect_cost(const json_t *report, const json_t *row, double seconds)
{
    double margin = 2 * number_of(row, "error") * number_of(report, "total");
    cr_expect_float_eq(number_of(row, "self"), seconds, margin, "%s has %g s, not %g",
                       string_of(row, "name"), number_of(row, "self"), seconds);
}

static const char *first_call(const json_t *row)
{
    return string_of(json_array_get(json_object_get(row, "calls"), 0), "name");
}

static void record_callers(void)
{
    run_ok("sect record -q -o run.sect $PROGRAMS/own/callers");
}

Test(own, charges_library_time_to_the_innermost_own_line)
{
    record_callers();
    json_t *own = run_json("sect report --own --by line --json");
    cr_assert_str_eq(string_of(row_at(own, 0), "name"), "measure");
    cr_assert_eq(number_of(row_at(own, 0), "line"), marked_line("callers.c", "first"));
    cr_assert_eq(number_of(row_at(own, 1), "line"), marked_line("callers.c", "second"));
    expect_cost(own, row_at(own, 0), 0.2);
    expect_cost(own, row_at(own, 1), 0.1);
    cr_assert_str_eq(first_call(row_at(own, 0)), "strlen");
    assert_contains(first_call(row_at(own, 1)), "snprintf");
    assert_contains(json_dumps(json_object_get(own, "notes"), 0), "/tests/programs/");

    json_t *plain = run_json("sect report --by line --json");
    cr_assert_not(json_object_get(row_at(plain, 0), "calls"));
    cr_assert_str_eq(string_of(row_at(plain, 0), "module"), "libc.so.6");
    double sum = 0;
    for (size_t i = 0; i < row_count(own); i++)
        sum += number_of(row_at(own, i), "self");
    cr_assert_float_eq(sum, number_of(plain, "total"), 1e-6);
}

/* What runs is a variant of strlen for this processor, with another name or none. */
Test(own, names_a_call_that_goes_through_no_stub)
{
    run_ok("cc -O2 -g -fno-plt -I$SOURCE/tests/programs $SOURCE/tests/programs/own/callers.c &&"
           "sect record -q ./a.out");
    cr_assert_str_eq(first_call(row_at(run_json("sect report --own --json"), 0)), "strlen");
}

Test(own, every_reader_agrees)
{
    record_callers();
    double cost = number_of(row_named(run_json("sect report --own --json"), "measure"), "self");
    double folded = strtod(
        run_ok("sect export --own --format folded | sed -n 's/^main;measure //p'").out, NULL);
    cr_expect_float_eq(folded / 1e9, cost, 1e-6);
    json_t *diff = run_json("sect diff run.sect run.sect --own --json");
    cr_expect_float_eq(number_of(row_named(diff, "measure"), "new"), cost, 1e-6);
    json_t *line =
        row_with_text(run_json("sect annotate own/callers.c --own --json"), "first fault");
    cr_expect_float_eq(number_of(line, "self"), cost, 1e-6);
    cr_expect_str_eq(string_of(line, "name"), "measure");
    json_t *top = json_object_get(run_json("sect top --own --json --sort self"), "functions");
    cr_expect_str_eq(string_of(json_array_get(top, 0), "name"), "measure");
    assert_contains(run_ok("sect timeline --own --find-phases").out, "%  measure");
    cr_expect_not(strstr(run_ok("sect-paths repeats --own --length 1 --json").out, "snprintf"));
}

Test(own, filters_choose_by_the_whole_stack)
{
    record_callers();
    json_t *lines = run_json("sect report --own --by line --module libc.so.6 --json");
    cr_assert_eq(number_of(row_at(lines, 0), "line"), marked_line("callers.c", "first"));
    const char *call = first_call(row_at(lines, 1));
    lines = run_json("sect report --own --by line --function %s --json", call);
    cr_assert_eq(number_of(row_at(lines, 0), "line"), marked_line("callers.c", "second"));
    cr_assert_float_eq(number_of(row_at(lines, 0), "share"), 1, 1e-9);
}

Test(own, patterns_add_and_take_away)
{
    record_callers();
    json_t *hidden = run_json("sect report --own --hide 'nothing|MEAS*E' --json");
    cr_assert_not(find_row(hidden, "measure"));
    expect_cost(hidden, row_named(hidden, "main"), 0.3);
    cr_assert_str_eq(first_call(row_named(hidden, "main")), "measure");
    json_t *added = run_json("sect report --own-code libc.so --json");
    cr_assert_str_eq(string_of(row_at(added, 0), "module"), "libc.so.6");
    json_t *none = run_json("sect report --own --hide callers --json");
    cr_assert_str_eq(string_of(row_at(none, 0), "name"), "(no own code)");
    json_t *by_folder = run_json("sect report --own --hide programs/own/ --json");
    cr_assert_str_eq(string_of(row_at(by_folder, 0), "name"), "(no own code)");
    assert_contains(run_ok("sect report --hide programs").err, "'programs' is in the name of no");
    assert_contains(run_ok("sect report --hide mesure").err, "'mesure' is in the name of no");
}

Test(own, passes_over_templates_and_what_the_compiler_wrote)
{
    run_ok("sect record -q -o run.sect $PROGRAMS/own/templates");
    json_t *own = run_json("sect report --own --json");
    assert_contains(string_of(row_at(own, 0), "name"), "copy_all");
    expect_cost(own, row_at(own, 0), 0.2);
    expect_cost(own, row_at(own, 1), 0.1);
    cr_assert_str_eq(first_call(row_at(own, 1)), "std::map::operator[]");
    run_ok("sect report --function 'std::map::operator[]' --own | grep -q count_senders");
    cr_assert_not(strstr(run_ok("sect report --own --csv").out, "\nParcel::"));
}

Test(own, sources_of_package_managers_are_libraries)
{
    const char *places[] = {".cargo/registry/src/x",   ".conan2/p/x",
                            "vcpkg_installed/include", "env/include",
                            "tools/zlib-1/include",    "mine"};
    run_ok("mkdir -p env/conda-meta tools/zlib-1/.spack .spack &&"
           "touch env/conda-meta/history tools/zlib-1/.spack/spec.json");
    for (int i = 0; i < 6; i++)
        run_ok("mkdir -p %s && echo 'static void f%d(void) { BURN(0.03); }' >%s/f.h &&"
               "echo '#include \"%s/f.h\"' >>app.c",
               places[i], i, places[i], places[i]);
    run_ok("echo 'int main(void) { f0(); f1(); f2(); f3(); f4(); f5(); }' >>app.c &&"
           "cc -g -include $SOURCE/tests/programs/workload.h app.c -o app && sect record -q ./app");
    cr_assert_str_eq(run_ok("sect report --own --csv | grep -oE '^f[0-9]'").out, "f5\n");
}

Test(own, an_installed_program_is_own_only_where_nothing_else_is)
{
    const char *loop = "i=0; while ((i++ < 50000)); do :; done";
    run_ok("sect record -q -o alone.sect bash -c '%s'", loop);
    json_t *alone = run_json("sect report alone.sect --own --by module --json");
    cr_assert_str_eq(string_of(row_at(alone, 0), "name"), "bash");
    cr_assert_not(strstr(run_ok("sect report alone.sect").out, "of yours"));
    run_ok("sect record -q -o both.sect bash -c '%s; $PROGRAMS/own/callers'", loop);
    run_ok("sect report both.sect --own --process bash --csv | sed -n 2p | grep '^(no own code)'");
}

Test(own, is_refused_where_there_are_no_stacks_to_trim)
{
    run_ok("sect record -q --sections-only -o run.sect true; echo a b a >steps");
    assert_refused(run("sect report run.sect --own"), 1, "--sections-only");
    assert_refused(run("sect-paths hot steps --hide a"), 2, "--hide is for recordings");
}
