/* configure, make and the scripts. Builds happen outside the source tree. */
#include "support/make.h"

Test(build, configure_names_the_package_of_a_missing_library)
{
    outcome result = run("mkdir broken; echo '#error' > broken/jansson.h;"
                         "$SOURCE/configure --build-dir=$PWD/build CPPFLAGS=-I$PWD/broken");
    cr_assert_eq(result.status, 1);
    assert_contains(result.err, "apt-get install libjansson-dev (");
    run_ok("test ! -e build/config.mk");
    cr_assert_eq(run("$SOURCE/configure --no-such-option").status, 2);
}

Test(build, make_rebuilds_only_what_a_change_touches)
{
    run_ok("$SOURCE/configure --build-dir=$PWD/build");
    const char *make = MAKE "BUILD=$PWD/build $PWD/build/objects/src/base/{map,units}.o";
    assert_contains(run_ok("%s", make).out, "CC");
    run_ok("$SOURCE/configure --build-dir=$PWD/build && %s --question", make);
    const char *rebuilt = run_ok("%s --what-if=src/base/hash.h | grep CC", make).out;
    cr_assert(strstr(rebuilt, "map.o") && !strstr(rebuilt, "units.o"), "%s", rebuilt);
}

/* Stand-ins for the package tools, to which only `absent` is missing. */
static outcome require_packages(const char *absent, int user)
{
    return run(
        "mkdir -p bin; tool() { printf '#!/bin/sh\\n%%s\\n' \"$2\" > bin/$1; chmod +x bin/$1; };"
        "tool dpkg-query '[ \"$3\" = %s ] || echo installed'; tool id 'echo %d';"
        "tool apt-get 'echo apt-get $* >> log'; tool sudo 'echo sudo >> log; \"$@\"';"
        ": > log; PATH=$PWD/bin:$PATH; . $SOURCE/scripts/packages;"
        "require_packages build test && cat log",
        absent, user);
}

Test(build, only_missing_packages_are_installed_and_sudo_only_then)
{
    outcome complete = require_packages("none", 1000);
    cr_assert(complete.status == 0 && !*complete.out && !*complete.err);
    const char *as_user = require_packages("make", 1000).out;
    assert_contains(as_user, "sudo\n");
    assert_contains(as_user, "--no-install-recommends make\n");
    const char *as_root = require_packages("make", 0).out;
    cr_assert(strstr(as_root, " make\n") && !strstr(as_root, "sudo"), "%s", as_root);
}

Test(build, count_of_tests_keeps_failures_and_skips_apart)
{
    outcome result = run("printf '%%s\\n' 'ok - a::one  (0.00s)' 'ok - a::two  # SKIP no PMU' "
                         "'ok - b::filtered  # SKIP test was skipped' 'not ok - a::three  (1.20s)'"
                         " > unit; awk -f $SOURCE/scripts/count-tests.awk unit");
    cr_assert_eq(result.status, 1);
    cr_assert_str_eq(result.out, "skipped a/two (unit): no PMU\nFAILED a/three (unit)\n"
                                 "1 passed, 1 failed, 1 skipped\n");
    cr_assert_eq(run("awk -f $SOURCE/scripts/count-tests.awk /dev/null").status, 1);
}
