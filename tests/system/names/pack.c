/* sect pack, as a user meets it. What a packed input must print is what it printed before. */
#include "system/names/project.h"

#define READ_RECORDING                                                                             \
    "{ sect report run --by line; sect report run --tree top-down; sect annotate run spin;"        \
    "sect annotate run twin --disassemble; sect export run --format callgrind; } 2>&1"

/* A pack that is moved, and whose project is gone, has nothing else to draw on. */
static void assert_reads_the_same(const char *reading)
{
    run_ok("mkdir -p elsewhere && mv run elsewhere && rm -r project");
    const char *after = run("cd elsewhere && %s", reading).out;
    cr_assert_str_eq(after, run_ok("cat before").out, "%s", after);
}

Test(pack, a_recording_reads_the_same_without_its_project)
{
    project_build("");
    project_record();
    assert_contains(run_ok(READ_RECORDING " | tee before").out, "the shared line");
    assert_contains(run_ok("sect pack run").err, "sect: packed ");
    assert_reads_the_same(READ_RECORDING);
    /* A second pack draws on the first. */
    run_ok("cd elsewhere && sect pack -q run && sect view run -o page.html");
    cr_assert_str_eq(run("cd elsewhere && " READ_RECORDING).out, run_ok("cat before").out);
}

Test(pack, split_dwarf_and_debug_files_go_in_too)
{
    project_build("-gsplit-dwarf");
    run_ok("cd project && mkdir hidden && objcopy --only-keep-debug app hidden/app.debug &&"
           "objcopy -S --add-gnu-debuglink=hidden/app.debug app");
    project_record();
    const char *before = run_ok("sect report run --json --debug-dir project/hidden").out;
    assert_contains(before, "\"spin\"");
    run_ok("sect pack run --debug-dir project/hidden && rm -r project");
    cr_assert_str_eq(run_ok("sect report run --json").out, before);
}

Test(pack, an_edit_and_a_rebuild_change_nothing)
{
    project_build("");
    project_record();
    const char *before = run_ok(READ_RECORDING).out;
    run_ok("sect pack run && cd project && sed -i '1i /* moved down */' spin.h main.c &&"
           "gcc -O2 -g main.c lib/other.c -pthread -o app");
    cr_assert_str_eq(run_ok(READ_RECORDING).out, before);
}

Test(pack, a_trace_keeps_its_variables_and_lines)
{
    require_tracer();
    project_build("");
    const char *reading = "{ sect mem report run --by variable; sect mem report run --by line;"
                          "sect annotate run spin; } 2>&1";
    run_ok("sect trace -q -o run project/app 10000");
    const char *before = run_ok("%s | tee before", reading).out;
    assert_contains(before, "table");
    assert_contains(before, "the shared line");
    run_ok("sect pack run");
    assert_reads_the_same(reading);
}

Test(pack, no_source_leaves_no_text_behind)
{
    project_build("");
    project_record();
    run_ok("sect pack run && grep -q 'the shared line' run/pack");
    run_ok("sect pack run --no-source && rm -r project");
    cr_assert_eq(run("grep -r 'the shared line' run").status, 1);
    assert_contains(run_ok("sect report run --by line").out, "spin.h:");
}

Test(pack, a_failure_leaves_the_input_as_it_was)
{
    project_build("");
    project_record();
    for (int is_packed = 0; is_packed < 2; is_packed++) {
        run_ok("rm -rf copy && cp -r run copy");
        assert_refused(run("ulimit -f 100; sect pack run"), 1, "File too large");
        run_ok("diff -r run copy && sect pack run");
    }
    assert_refused(run("sect pack project"), 1, "project");
    run_ok("printf '\\2' | dd of=run/pack bs=1 seek=8 conv=notrunc && cp run/pack newer");
    assert_refused(run("sect pack run"), 1, "newer sect");
    run_ok("cmp run/pack newer");
}

Test(pack, damage_is_noticed_and_the_originals_serve)
{
    project_build("");
    project_record();
    const char *before = run_ok("sect pack run && sect annotate run spin").out;
    run_ok("sed -i 's/the shared line/the SHARED line/' run/pack");
    outcome changed = run_ok("sect annotate run spin");
    cr_assert_str_eq(changed.out, before);
    assert_contains(changed.err, "spin.h is damaged");
    outcome cut = run_ok("truncate -s -9 run/pack && sect annotate run spin");
    cr_assert_str_eq(cut.out, before);
    assert_contains(cut.err, "run/pack is damaged");
}
