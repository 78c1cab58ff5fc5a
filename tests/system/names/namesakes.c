/* One file under two names, and two functions under one. */
#include "system/names/project.h"

Test(namesakes, a_header_reached_by_two_spellings_is_one_file)
{
    project_build("");
    project_record();
    cr_assert_str_eq(
        run_ok("sect report run --by line --json | grep -o '\"file\": *\"[^\"]*spin.h' |"
               "sed \"s|.*$PWD/||\" | sort -u")
            .out,
        "project/spin.h\n");
}

Test(namesakes, a_path_through_a_symbolic_link_still_leads_to_its_file)
{
    run_ok("cp -r $SOURCE/tests/programs/symbols/project . && ln -s project/lib link &&"
           "gcc -O1 -g project/main.c link/other.c -pthread -o project/app");
    project_record();
    outcome listing = run_ok("sect annotate run spin");
    assert_contains(listing.out, "the shared line");
    cr_assert(!strstr(listing.out, "cannot read") && !*listing.err, "%s", listing.out);
}

Test(namesakes, static_functions_stay_apart_in_every_export)
{
    project_build("");
    project_record();
    const char *formats[] = {"folded", "callgrind", "perfetto", "pprof"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        cr_assert_str_eq(run_ok("sect export run --format %s | zcat -f | "
                                "grep -ao 'twin \\[[a-z.]*\\]' | sort -u",
                                formats[i])
                             .out,
                         "twin [main.c]\ntwin [other.c]\n", "%s", formats[i]);
}

/* The worker's stack starts in the C library. */
Test(namesakes, pprof_is_told_the_program_and_the_period)
{
    require_program("go");
    project_build("");
    run_ok("sect record -q -F 500 -o run project/app " PROJECT_ROUNDS);
    run_ok("sect export run -o run.pprof");
    assert_contains(run_ok("go tool pprof -top run.pprof").out, "File: app\n");
    assert_contains(run_ok("go tool pprof -raw run.pprof").out, "Period: 2000000\n");
}
