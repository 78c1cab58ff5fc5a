/* include/sect.h must compile without a word, and reach the agent, however it is built. */
#include "support/command.h"
#include "support/report.h"

#define STRICT "-pedantic -Wall -Wextra -Wshadow -Wconversion -Wundef -Werror -I$SOURCE/include"
#define USER "$SOURCE/tests/programs/header_user.c"

static const char *const compilers[] = {"gcc", "clang", NULL};

static void require_compilers(void)
{
    require_program("gcc");
    require_program("g++");
    require_program("clang");
}

TestSuite(markers_header, .init = require_compilers);

static json_t *run_absent_and_attached(void)
{
    cr_assert_str_eq(run_ok("./app").out, "4\n");
    cr_assert_str_eq(run_ok("rm -rf out; sect record -q -o out ./app").out, "4\n");
    return run_json("sect report out --by phase --json");
}

static void assert_phases_arrive(const char *how)
{
    json_t *report = run_absent_and_attached();
    cr_assert(find_row(report, "outer"), "no phases with %s", how);
    cr_assert_eq(number_of(row_named(report, "outer/scope"), "count"), 3);
    cr_assert_eq(number_of(row_named(report, "outer/scope/inner"), "count"), 2);
}

static void assert_works_with(const char *const *flag_sets)
{
    for (const char *const *compiler = compilers; *compiler; compiler++)
        for (const char *const *flags = flag_sets; *flags; flags++)
            assert_phases_arrive(
                run_ok("%s " STRICT " %s " USER " -o app", *compiler, *flags).command);
}

Test(markers_header, compiles_silently_in_every_c_and_cxx)
{
    for (const char *const *compiler = compilers; *compiler; compiler++)
        run_ok("for std in c89 c99 c11 c17 c++98 c++11 c++17 c++20; do for off in -U -D; do "
               "%s " STRICT " -x ${std%%%%[0-9]*} -std=$std ${off}SECT_DISABLE -fsyntax-only " USER
               " || exit; done; done",
               *compiler);
}

Test(markers_header, works_in_c89_and_cxx_optimised_or_not)
{
    assert_works_with((const char *[]){"-O0 -std=c89", "-O2 -x c++ -fno-exceptions", NULL});
}

Test(markers_header, works_pie_or_not_with_bfd_and_gold)
{
    require_program("ld.gold");
    assert_works_with((const char *[]){
        "-O2 -fpie -pie -fuse-ld=bfd", "-O2 -fpie -pie -fuse-ld=gold",
        "-O2 -fno-pie -no-pie -fuse-ld=bfd", "-O2 -fno-pie -no-pie -fuse-ld=gold", NULL});
}

Test(markers_header, works_pie_or_not_with_lld)
{
    require_program("ld.lld");
    assert_works_with(
        (const char *[]){"-O2 -fpie -pie -fuse-ld=lld", "-O2 -fno-pie -no-pie -fuse-ld=lld", NULL});
}

Test(markers_header, works_with_link_time_optimisation)
{
    require_program("ld.lld");
    assert_phases_arrive(run_ok("gcc " STRICT " -O2 -flto " USER " -o app").command);
    assert_phases_arrive(run_ok("clang " STRICT " -O2 -flto -fuse-ld=lld " USER " -o app").command);
}

Test(markers_header, works_with_intel_syntax)
{
#ifndef __x86_64__
    cr_skip_test("only x86 has Intel syntax");
#endif
    assert_works_with((const char *[]){"-O2 -masm=intel", NULL});
}

Test(markers_header, works_inside_a_shared_library)
{
    for (const char *const *compiler = compilers; *compiler; compiler++)
        assert_phases_arrive(run_ok("%s " STRICT " -O2 -shared -fPIC -Wl,-z,defs " USER
                                    " -o libuser.so && cc ./libuser.so -o app",
                                    *compiler)
                                 .command);
}

Test(markers_header, does_nothing_in_a_static_program)
{
    for (const char *const *compiler = compilers; *compiler; compiler++)
        cr_assert_str_eq(run_ok("for how in -static -static-pie; do %s " STRICT
                                " -O2 -fpie $how " USER
                                " -o app && ./app && LD_PRELOAD=$AGENT ./app || exit; done",
                                *compiler)
                             .out,
                         "4\n4\n4\n4\n");
}

Test(markers_header, sect_disable_leaves_no_trace)
{
    run_ok("gcc " STRICT " -O2 -DSECT_DISABLE " USER " -o app");
    cr_assert_null(strstr(run_ok("nm app").out, "sect_"));
    cr_assert_null(find_row(run_absent_and_attached(), "outer"));
}
