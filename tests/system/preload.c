/* The agent by itself, with no 'sect record'. */
#include "support/truth.h"

Test(preload, a_parallel_build_gives_one_recording_with_the_compiler_on_top)
{
    require_program("gcc");
    run_ok(
        "mkdir tree && cp -r $SOURCE/{Makefile,configure,include,packaging,src} tree && cd tree && "
        "env -u CFLAGS ./configure CC=gcc");
    json_t *usage =
        run_json("cd tree && unset BUILD MAKEFLAGS MAKELEVEL && TIMEFORMAT='{\"user\": %%U, "
                 "\"system\": %%S}' && "
                 "{ time SECT_QUIET=1 LD_PRELOAD=$AGENT make -j2 $(ls src/{base,format}/*.c | "
                 "sed 's|.*|build/objects/&|; s|c$|o|') >&3 2>&3; } 3>../log 2>&1");
    run_ok("test $(find tree -name '*.sect' | wc -l) = 1 && mv tree/make.*.sect rec");
    run_ok("grep -q cc1 rec/report.txt");

    json_t *report = truth_report("--by module");
    cr_assert_str_eq(string_of(row_at(report, 0), "name"), "cc1");
    cr_assert(json_is_true(json_object_get(report, "complete")));
    /* The shell's count also has the writing of report.txt. */
    double counted = number_of(usage, "user") + number_of(usage, "system");
    assert_near(number_of(report, "total") / counted, 0.9, 0.11, "the share of the build's time");
    run_ok("test $(sect report rec --by process --csv | grep -c '^cc1,') = "
           "$(ls tree/src/{base,format}/*.c | wc -l)");
}

Test(preload, the_agent_exports_only_its_markers_and_wrappers_of_the_c_library)
{
    run_ok(
        "names() { nm -D --defined-only $1 | awk '{ sub(/@.*/, \"\", $3); print $3 }' | sort -u; };"
        "names $AGENT >ours && names $(ldd $AGENT | awk '/libc\\.so/ { print $3 }') >libc");
    cr_assert_str_eq(run_ok("comm -23 ours libc | grep -v '^sect_'").out,
                     "__asan_default_options\n");
    run_ok("grep -qx sect_agent_phase_begin ours");
    run_ok("! grep -xE 'malloc|calloc|realloc|free|mmap|dlopen|dlclose|read|write' ours");
}

/* A library costs every child process its loading. A sanitizer's memcpy may deadlock a handler. */
Test(preload, the_agent_loads_no_library_and_copies_memory_by_itself)
{
    const char *list = "grep -o '/.*[.]so.*' /proc/self/maps | grep -v libsect | sort -u";
    cr_assert_str_eq(run_ok("LD_PRELOAD=$AGENT SECT_OUTPUT=rec %s", list).out,
                     run_ok("%s", list).out);
    run_ok("nm -D --undefined-only $AGENT >used && ! grep -E ' mem(cpy|move|set|cmp)@' used");
}

Test(preload, the_peak_memory_is_the_programs_and_not_its_launchers)
{
    json_t *report =
        run_json("large=$(head -c 60000000 /dev/zero | tr '\\0' x); "
                 "LD_PRELOAD=$AGENT SECT_QUIET=1 SECT_OUTPUT=rec cat /proc/self/status > status; "
                 "sect report rec --by process --json");
    double own_kib = strtod(run_ok("awk '/^VmHWM/ { print $2 }' status").out, NULL);
    double peak_kib = number_of(row_at(report, 0), "peak_rss") / 1024;
    cr_assert(peak_kib >= own_kib - 512 && peak_kib < own_kib + 2048, "%g KiB, not %g", peak_kib,
              own_kib);
}
