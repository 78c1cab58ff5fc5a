/* make install and make uninstall, and the files by which other builds find the header. */
#include "config.h"
#include "support/make.h"
#include "support/report.h"

#define INSTALL MAKE_FROM_BUILD "install "
#define UNINSTALL MAKE_FROM_BUILD "uninstall "
#define APP "$SOURCE/tests/programs/installed_user.c"

Test(install_prefix, uninstall_leaves_what_was_there_and_what_came_later)
{
    run_ok("mkdir -p 'a prefix'/{share/man/man1,bin} && touch 'a prefix'/bin/{other,sect-of-mine}");
    const char *before = run_ok("find . | sort").out;
    run_ok("for twice in 1 2; do " INSTALL "\"PREFIX=$PWD/a prefix/\" || exit; done");
    run_ok("cd 'a prefix' && bin/sect mem --help && touch lib/cmake/later");
    run_ok(UNINSTALL "\"PREFIX=$PWD/a prefix\" && cd 'a prefix' && rm lib/cmake/later &&"
                     "rmdir lib/cmake lib");
    cr_assert_str_eq(run_ok("find . | sort").out, before);
    assert_contains(run_ok(UNINSTALL "PREFIX=$PWD").out, "not installed");
}

Test(install_prefix, install_removes_the_files_of_an_earlier_version)
{
    run_ok(INSTALL "PREFIX=$PWD/prefix && touch prefix/bin/sect-old &&"
                   "echo bin/sect-old >> prefix/share/sect/manifest");
    run_ok(INSTALL "PREFIX=$PWD/prefix && test ! -e prefix/bin/sect-old");
    run_ok(MAKE "BUILD=$PWD/unconfigured uninstall PREFIX=$PWD/prefix");
    cr_assert_str_empty(run_ok("ls").out);
}

Test(install_prefix, manifest_that_is_damaged_or_newer_removes_nothing)
{
    run_ok("mkdir -p prefix/share/sect && touch mine prefix/mine");
    run_ok("for text in 'sect manifest 1\\n../mine' 'sect manifest 2\\nmine'; do "
           "echo -e \"$text\" > prefix/share/sect/manifest; ! " UNINSTALL
           "PREFIX=$PWD/prefix 2> log &&"
           "grep -q 'damaged or from a newer sect' log && ls mine prefix/mine || exit; done");
}

Test(install_prefix, cross_build_runs_none_of_its_programs_and_can_borrow_man_pages)
{
    run_ok(
        "$SOURCE/configure --build-dir=$PWD/cross LDFLAGS=-Wl,--dynamic-linker=/another/machine");
    cr_assert_null(strstr(run_ok(MAKE "BUILD=$PWD/cross --dry-run").out, "packaging/man"));
    run_ok(MAKE "BUILD=$PWD/cross NATIVE_BUILD=$BUILD $PWD/cross/share/man &&"
                "diff -r cross/share/man $BUILD/share/man");
}

Test(install_prefix, staged_install_is_readable_by_all_and_works_after_it_is_moved)
{
    run_ok("umask 077;" INSTALL "PREFIX=/opt/sect \"DESTDIR=$PWD/it's a stage\"");
    cr_assert_str_empty(run_ok("mv it*/opt/sect moved; find it* -type f; find moved ! -perm -o+r;"
                               "grep -rlIe /opt/sect -e \"$BUILD\" moved --exclude='*.md' ||"
                               " test $? = 1")
                            .out);
    assert_contains(run_ok("moved/bin/sect record -q -o out printenv LD_PRELOAD").out,
                    "/moved/lib/libsect.so");
    assert_contains(run_ok("ln -s moved/lib/libsect.so link.so &&"
                           "LD_PRELOAD=./link.so $PROGRAMS/installed_user 50000")
                        .err,
                    " fill\n");
}

Test(install_prefix, bad_prefix_is_refused_before_anything_is_written)
{
    assert_contains(run(INSTALL "PREFIX=relative").err, "does not start with a slash");
    outcome result =
        run("mkdir -p prefix/lib && chmod a-w prefix/lib;" INSTALL "PREFIX=$PWD/prefix");
    cr_assert_neq(result.status, 0);
    assert_contains(result.err, "/prefix/lib: use sudo");
    cr_assert_str_eq(run_ok("find prefix").out, "prefix\nprefix/lib\n");
}

Test(install_prefix, configure_keeps_a_prefix_as_it_was_meant)
{
    outcome result =
        run_ok("HOME=$PWD $SOURCE/configure --build-dir=$PWD/build '--prefix=~/a $b #c'"
               "> log &&" MAKE "BUILD=$PWD/build uninstall | sed \"s|$PWD|HOME|\"");
    cr_assert_str_eq(result.out, "sect is not installed under HOME/a $b #c/\n");
}

static void install_and_move(void)
{
    run_ok(INSTALL "PREFIX=$PWD/first && mv first 'a prefix' && ln -s 'a prefix' link");
}

static void assert_phase_arrives(const char *program, const char *phase)
{
    row_named(run_json("rm -rf out; sect record -q -o out %s > log &&"
                       "sect report out --by phase --json",
                       program),
              phase);
}

Test(install_prefix, pkg_config_follows_a_moved_prefix)
{
    require_program("pkg-config");
    install_and_move();
    run_ok("for place in 'a prefix' link; do export PKG_CONFIG_PATH=$PWD/$place/lib/pkgconfig;"
           "pkg-config --exact-version=" SECT_VERSION " sect &&"
           "eval \"cc " APP " $(pkg-config --cflags --libs sect) -o app\" &&"
           "eval \"ls $(pkg-config --variable=agent sect)\" &&"
           "eval \"ls $(pkg-config --variable=fortran_module sect)\" || exit; done");
    assert_phase_arrives("./app", "filling");
}

Test(install_prefix, cmake_follows_a_moved_prefix_in_c_and_fortran)
{
    require_program("cmake");
    require_program("gfortran");
    install_and_move();
    run_ok("cmake -S $SOURCE/tests/system/install -B built -DCMAKE_PREFIX_PATH=$PWD/link "
           "-DWANTED=" SECT_VERSION " && env -u MAKEFLAGS cmake --build built");
    assert_phase_arrives("built/c_user", "filling");
    assert_phase_arrives("built/fortran_user", "solve");
    assert_contains(run("cmake built -DWANTED=99").err, "compatible");
}
