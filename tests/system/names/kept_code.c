/* Copies of code that is not on disk at the time of the report. The hazards try deleted files. */
#include "system/hazards/harness.h"
#include "system/names/project.h"

#define IN_NAMESPACE "unshare --map-root-user --mount"
#define AT_OTHER_PATH IN_NAMESPACE " sh -c 'mount --bind project /mnt && exec /mnt/app $0' "

static void assert_has_work(const char *function)
{
    json_t *report = run_json("sect report run --json");
    cr_assert_eq(warning_count(report), 0);
    cr_assert_gt(share_of(report, function, "total"), 0.2);
}

Test(kept_code, a_program_in_its_own_mount_namespace_has_its_lines)
{
    keep_capabilities();
    require_namespaces(IN_NAMESPACE);
    project_build("");
    run_ok("sect record -q -o run " AT_OTHER_PATH PROJECT_ROUNDS);
    assert_has_work("spin");
    assert_contains(run_ok("sect annotate run spin").out, "the shared line");
    /* The C library was the same inside, so its copy is gone again. */
    run_ok("cmp run/*.code project/app");
}

Test(kept_code, a_copy_stays_while_one_of_two_equal_programs_needs_it)
{
    project_build("");
    run_ok("cp project/app twin; sect record -q -o run sh -c "
           "'project/app $0; ./twin $0; rm twin' " PROJECT_ROUNDS);
    run_ok("cmp run/*.code project/app");
    assert_contains(run_ok("sect annotate run spin --module twin").out, "the shared line");
}

Test(kept_code, nothing_stays_of_a_program_that_is_still_there)
{
    project_build("");
    project_record();
    cr_assert_str_empty(run_ok("find run -name '*.code'").out);
}

/* It is killed, so no summary saves its names. */
Test(kept_code, of_a_large_file_only_the_tables_are_kept)
{
    run_ok("head -c 20M /dev/zero >padding; objcopy --add-section .padding=padding "
           "$PROGRAMS/hazards/ends app");
    cr_assert_eq(run("LD_PRELOAD=$AGENT SECT_OUTPUT=run ./app SIGKILL").status, 137);
    cr_assert_lt(strtol(run_ok("rm app; cat run/*.code | wc -c").out, NULL, 10), 100 * 1000);
    cr_assert_gt(share_of(run_json("sect report run --json"), "work", "total"), 0.2);
}

Test(kept_code, a_limit_on_files_costs_only_the_copy)
{
    project_build("");
    run_ok("head -c 1M /dev/zero >>project/app; ulimit -f 500\n"
           "sect record -q -o run project/app " PROJECT_ROUNDS);
    assert_has_work("spin");
    cr_assert_str_empty(run_ok("find run -name '*.code'").out);
}

Test(kept_code, a_trace_keeps_libraries_that_have_no_file)
{
    require_tracer();
    const char *ways[] = {"late", "closed"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        run_ok("cp $PROGRAMS/hazards/libfirst.so .; WORK_SECONDS=0.05 sect trace -q -o %s "
               "$PROGRAMS/hazards/hides_library %s ./libfirst.so first_work",
               ways[i], ways[i]);
        assert_contains(run_ok("sect annotate %s first_work", ways[i]).out, "BURN");
    }
}
