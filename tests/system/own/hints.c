/* Follows the hints as a new user would, on programs whose guilty lines are marked. */
#include "base/macros.h"
#include "support/command.h"

#define SOURCES "$SOURCE/tests/programs/own/"

/* Whether a table has the line in a row of its own, or an annotation has a cost beside it. */
static bool names_fault(const char *source, const char *mark)
{
    return !run("line=$(grep -n '%s fault' " SOURCES "%s | cut -d : -f 1) &&"
                "grep -qE \"%%.* (%s:$line  |$line  .*%s fault)\" shown",
                mark, source, source, mark)
                .status;
}

static void follow_hint(void)
{
    run_ok("hint=$(sed -n 's/^ *Next: //p' shown) && [ -n \"$hint\" ] && eval \"$hint\" >shown");
}

static void expect_summary_to_name(const char *program, const char *source)
{
    run_ok("sect record -o run.sect %s 2>shown", program);
    cr_assert(names_fault(source, "first"), "%s", run("cat shown").out);
    run_ok("grep -A 2 'these lines of yours' shown | tail -n 1 | grep -q %s:", source);
    run_ok("grep -q %s: run.sect/report.txt", source);
    follow_hint();
    cr_assert(names_fault(source, "first"), "%s", run("cat shown").out);
}

/* From any view, one hint gives the line, and the next its source. */
static void expect_views_to_lead_to(const char *source)
{
    static const char *const views[] = {
        "",           "--by line", "--by module",  "--by thread",     "--by section",
        "--by phase", "--by cpu",  "--by process", "--tree top-down", "--tree bottom-up",
    };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        run_ok("sect report run.sect %s >shown", views[i]);
        /* With no phases marked, the timeline finds some first. */
        for (int more = strcmp(views[i], "--by phase") == 0 ? 2 : 1; more; more--)
            follow_hint();
        cr_assert(names_fault(source, "first"), "%s:\n%s", views[i], run("cat shown").out);
    }
    follow_hint();
    run_ok("grep -q '%%.*first fault' shown && grep -q '^Next: sect view' shown");
}

Test(own_hints, lead_to_the_lines_of_c)
{
    expect_summary_to_name("$PROGRAMS/own/callers", "callers.c");
    cr_assert(names_fault("callers.c", "second"));
    expect_views_to_lead_to("callers.c");
}

Test(own_hints, lead_to_the_lines_of_cxx)
{
    expect_summary_to_name("$PROGRAMS/own/templates", "templates.cc");
    cr_assert(names_fault("templates.cc", "second"));
    run_ok("sect annotate run.sect malloc >shown");
    follow_hint();
    cr_assert(names_fault("templates.cc", "first"), "%s", run("cat shown").out);
}

Test(own_hints, lead_to_the_lines_of_rust)
{
    require_program("rustc");
    run_ok("rustc -O -g " SOURCES "iterators.rs");
    expect_summary_to_name("./iterators", "iterators.rs");
    run_ok("sect report run.sect --tree top-down | grep -A 1 'what it calls' |"
           "grep -q ' iterators::main$'");
    run_ok("strip -g iterators && sect record -q -o plain.sect ./iterators &&"
           "sect report plain.sect --own --csv | sed -n 2p | grep -q '^iterators::main,'");
}

Test(own_hints, pass_over_fetched_crates_without_debug_information)
{
    require_program("rustc");
    run_ok("crate=.cargo/registry/src/index/slow-sum-1.2.0-rc.1 && mkdir -p $crate &&"
           "echo '#[inline(never)] pub fn sum(all: &[u8], n: usize) -> u8 {"
           "  (0..n).fold(0, |s, i| s ^ std::hint::black_box(all)[i & 7]) }' >$crate/lib.rs &&"
           "echo '#[inline(never)] pub fn work() -> u8 { slow_sum::sum(&[0; 8], 1 << 27) + 1 }' "
           ">slow.rs &&"
           "echo 'fn main() { assert!(slow::work() == 1) }' >app.rs &&"
           "rustc -O --crate-type lib --crate-name slow_sum $PWD/$crate/lib.rs &&"
           "rustc -O --crate-type lib -L . --extern slow_sum slow.rs &&"
           "rustc -O -C strip=debuginfo -L . --extern slow app.rs &&"
           "sect record -o run.sect ./app 2>shown");
    run_ok("sect report --csv | sed -n 2p | grep '^slow_sum::sum,'");
    run_ok("grep -A 2 'these functions of yours' shown | tail -n 1 | grep ' slow::work '");
}

Test(own_hints, lead_there_from_diff_and_timeline)
{
    run_ok("sect record -q -o old.sect true && sect record -q -o run.sect $PROGRAMS/own/callers");
    const char *commands[] = {"sect diff old.sect run.sect", "sect diff old.sect run.sect --own",
                              "sect diff run.sect run.sect --by phase",
                              "sect timeline run.sect --find-phases --function main"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        run_ok("%s >shown", commands[i]);
        follow_hint();
        cr_assert(names_fault("callers.c", "first"), "%s:\n%s", commands[i], run("cat shown").out);
    }
}

Test(own_hints, lead_to_the_lines_of_fortran)
{
    require_program("gfortran");
    run_ok("gfortran -O2 -g " SOURCES "formats.f90 -o formats");
    expect_summary_to_name("./formats", "formats.f90");
}

Test(own_hints, name_functions_where_there_are_no_lines)
{
    run_ok("strip -g -o plain $PROGRAMS/own/templates && sect record -o run.sect ./plain 2>shown");
    run_ok("grep -A 2 'these functions of yours' shown | tail -n 1 | grep -q ' copy_all '");
    follow_hint();
    assert_contains(run_ok("cat shown").out, "the functions of plain (for lines, build with -g");
}

Test(own_hints, lead_to_a_line_that_is_hot_itself)
{
    run_ok("echo 'int main(void) { BURN(0.1); }' >spin.c &&"
           "cc -g -include $SOURCE/tests/programs/workload.h spin.c -o spin &&"
           "sect record -o run.sect ./spin 2>shown");
    cr_assert_not(strstr(run_ok("cat shown").out, "in libraries"));
    follow_hint();
    run_ok("grep -A 1 ' Line' shown | grep -q 'spin.c:1 '");
}

Test(own_hints, lead_to_the_lines_of_a_program_that_a_container_installed)
{
    keep_capabilities();
    if (run("unshare -rm mount -t tmpfs none /usr/local/bin").status)
        cr_skip_test("it needs to mount in a user namespace");
    run_ok(
        "unshare -rm sh -c 'mount -t tmpfs none /usr/local/bin &&"
        "cp $PROGRAMS/own/callers /usr/local/bin && sect record /usr/local/bin/callers' 2>shown");
    cr_assert(names_fault("callers.c", "first"), "%s", run("cat shown").out);
}
