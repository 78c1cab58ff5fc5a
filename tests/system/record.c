#include <sys/stat.h>
#include <unistd.h>

#include "session/settings.h"
#include "support/command.h"
#include "support/report.h"

#define BUSY "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"

static void assert_never_started(outcome result, int status, const char *cause)
{
    assert_refused(result, status, cause);
    cr_assert_str_empty(result.out);
    cr_assert_str_empty(run_ok("find . -name '*.sect' -o -name out").out);
}

Test(record, default_output_has_the_programs_name_and_pid)
{
    outcome result = run_ok("sect record sh -c 'echo sh.$$.sect; " BUSY "'");
    cr_assert_str_eq(run_ok("ls").out, result.out);
    run_ok("test -s *.sect/report.txt");
    assert_contains(result.err, "sect report");
    cr_assert_gt(number_of(run_json("sect report *.sect --json"), "samples"), 0);
}

Test(record, arguments_and_streams_are_the_programs_own)
{
    outcome result = run_ok("echo in | sect record -q sh -c 'cat; echo \"$@\" >&2' - -F '' --help");
    cr_assert_str_eq(result.out, "in\n");
    cr_assert_str_eq(result.err, "-F  --help\n");
    run_ok("sect record -o out -- sh -c '! test -e /proc/$$/fd/0 -o -e /proc/$$/fd/2' <&- 2>&-");
    run_ok("test -s out/report.txt");
}

Test(record, reader_sees_the_end_when_the_program_closes_its_output)
{
    run_ok("mkfifo seen; sect record -q sh -c 'exec >&-; read x < seen' | (cat; echo > seen)");
}

Test(record, signal_mask_and_dispositions_are_inherited_unchanged)
{
    const char *launcher = "env --ignore-signal=CHLD,INT --block-signal=USR1,TERM";
    const char *program = "grep -E '^Sig(Blk|Ign)' /proc/self/status";
    cr_assert_str_eq(run_ok("%s sect record -q %s", launcher, program).out,
                     run_ok("%s %s", launcher, program).out);
    cr_assert_eq(run("%s sect record -q sh -c 'exit 3'", launcher).status, 3);
}

Test(record, ends_as_the_program_ended_and_still_reports)
{
    const char *endings[][2] = {
        {"exit 42", "exit 42\n"},         {"exit 139", "exit 139\n"},
        {"kill -SEGV $$", "signal 11\n"}, {"kill -KILL $$", "signal 9\n"},
        {"kill -PIPE $$", "signal 13\n"},
    };
    for (int i = 0; i < 5; i++) {
        outcome result =
            run_ok("$PROGRAMS/terminal sect record -q -o %d sh -c '%s'", i, endings[i][0]);
        assert_contains(result.out, endings[i][1]);
        run_ok("test -s %d/report.txt", i);
    }
}

Test(record, signals_sent_to_sect_reach_the_program)
{
    const char *names[] = {"TERM", "HUP", "USR1", NULL};
    for (const char **name = names; *name; name++) {
        outcome result =
            run("mkfifo ready%s; sect record -q sh -c 'trap \"exit 7\" %s; : > ready%s;"
                "while :; do sleep 0.05; done' & cat ready%s; kill -%s $!; wait $!",
                *name, *name, *name, *name, *name);
        cr_assert_eq(result.status, 7, "%s gave %d", *name, result.status);
    }
}

Test(record, ctrl_c_reaches_the_program_once)
{
    assert_contains(run_ok("$PROGRAMS/terminal sect record -q $PROGRAMS/interrupts").out,
                    "interrupts: 1\r\nexit 5\n");
    assert_contains(run_ok("$PROGRAMS/terminal sect record -q $PROGRAMS/interrupts apart").out,
                    "interrupts: 1\r\nexit 5\n");
}

Test(record, ctrl_c_that_ends_the_program_leaves_a_summary)
{
    outcome result = run_ok("$PROGRAMS/terminal sect record -o out sh -c '" BUSY
                            "; echo ready; while :; do :; done'");
    assert_contains(result.out, "sect report");
    assert_contains(result.out, "signal 2\n");
}

Test(record, flags_become_variables_and_win_over_them)
{
    outcome result = run_ok("SECT_FREQUENCY=junk SECT_PERIOD=1M SECT_INTERVAL=20ms SECT_LIVE= "
                            "sect record -q -F 500 --no-stacks env | grep -E "
                            "'^SECT_(FREQ|PERIOD|INTERVAL|STACKS)' | sort");
    cr_assert_str_eq(result.out, "SECT_FREQUENCY=500\nSECT_INTERVAL=20ms\nSECT_STACKS=0\n");
    run_ok("SECT_OUTPUT=named sect record -q true && test -f named/report.txt");
}

Test(record, nonsense_is_refused_before_the_program_starts)
{
    assert_never_started(run("sect record"), 2, "no program");
    assert_never_started(run("sect record -F 0 echo"), 2, "--frequency cannot be '0'");
    assert_never_started(run("sect record -o '' echo"), 2, "--output is empty");
    assert_never_started(run("SECT_INTERVAL=soon sect record echo"), 2, "SECT_INTERVAL cannot");
    assert_never_started(run("sect record -F 9 --period 1M echo"), 2, "give one");
    assert_never_started(run("sect record --returns --no-stacks echo"), 2, "return addresses");
    assert_never_started(run("sect record -e pagefaults echo"), 1, "did you mean 'page-faults'?");
    assert_never_started(run("sect record --counters page-faults,xyzzy echo"), 1, "'xyzzy'");
    assert_never_started(run("sect record --counters , echo"), 1, "empty");
}

Test(record, occupied_output_is_left_alone)
{
    run_ok("sect record -q -o taken true; cp -a taken copy");
    assert_never_started(run("sect record -o taken echo"), 1, "taken already exists");
    run_ok("diff -r taken copy");
    assert_never_started(run("sect record -o missing/out echo"), 1, "cannot create missing/out");
}

Test(record, program_that_cannot_run_leaves_no_directory)
{
    run_ok("touch plain; mkdir folder; printf '#!/bin/sh\\r\\n' > crlf; printf '\\177ELF' > cut;"
           "cp /bin/true here; chmod +x crlf cut");
    assert_never_started(run("sect record no-such-program"), 1, "cannot find 'no-such-program'");
    assert_never_started(run("sect record ''"), 1, "cannot find ''");
    assert_never_started(run("sect record here"), 1, "did you mean ./here?");
    assert_never_started(run("sect record ./missing"), 1, "No such file");
    assert_never_started(run("sect record ./plain"), 1, "make it executable");
    assert_never_started(run("sect record ./folder"), 1, "Is a directory");
    assert_never_started(run("sect record ./crlf"), 1, "/bin/sh\\x0d, the interpreter");
    assert_never_started(run("sect record -o out ./cut"), 1, "Exec format error");
    assert_refused(run("sect record -o folder ./cut"), 1, "Exec format error");
    cr_assert_str_empty(run_ok("ls -A folder").out);
}

Test(record, script_without_an_interpreter_line_runs_as_in_a_shell)
{
    cr_assert_str_eq(run_ok("echo 'echo $1' > s; chmod +x s; sect record -q ./s ran").out, "ran\n");
}

Test(record, preloads_are_kept_and_the_agent_comes_once)
{
    cr_assert_str_eq(
        run_ok("LD_PRELOAD='libm.so.6 libdl.so.2' sect record -q printenv LD_PRELOAD").out,
        run_ok("echo libm.so.6:libdl.so.2:$(realpath $AGENT)").out);
    cr_assert_str_eq(run_ok("sect record -q -o outer sect record -q printenv LD_PRELOAD").out,
                     run_ok("realpath $AGENT").out);
    run_ok("test -f outer/report.txt && test $(ls -d printenv.*.sect | wc -l) = 2");
}

Test(record, works_from_a_prefix_with_spaces_and_colons)
{
    run_ok("mkdir -p 'a b:c'/{bin,lib}; cp $BUILD/bin/sect a*/bin; ln -s a*/bin/sect link");
    assert_never_started(run("./link record echo"), 1, "cannot read the agent");
    run_ok("cp $AGENT a*/lib");
    for (int i = 0; i < 2; i++) {
        cr_assert_str_empty(run_ok("TMPDIR=$PWD ./link record -q -o %d sh -c '" BUSY "'", i).err);
        cr_assert_gt(number_of(run_json("sect report %d --json", i), "samples"), 0);
    }
    assert_never_started(run("chmod o+w sect-*; TMPDIR=$PWD ./link record echo"), 1, "set TMPDIR");
}

static void build_launcher(const char *flags)
{
    run_ok("printf '#include <stdlib.h>\\nint main(int n, char **v) { return n == 3 ? system(v[2])"
           " : 3; }' | cc -x c - %s -o app",
           flags);
}

static void assert_explained(const char *program, const char *cause)
{
    outcome result = run("rm -rf out; PATH=$PATH:. sect record -e timer -o out %s", program);
    cr_assert_eq(result.status, 3, "%s", result.err);
    assert_contains(result.err, cause);
    assert_contains(run_ok("cat out/report.txt").out, cause);
}

Test(record, with_the_timer_a_static_program_is_explained_and_its_children_are_recorded)
{
    build_launcher("-static-pie");
    assert_explained("./app", "it is statically linked");
    build_launcher("-static");
    assert_explained("./app", "it is statically linked");
    run_ok("echo '#! ./app' > direct; echo '#!/usr/bin/env app' > indirect; chmod +x *direct");
    assert_explained("./direct", "its interpreter ./app is statically linked");
    assert_contains(run("PATH=$PATH:. sect record -e timer ./indirect").err,
                    "./app is statically linked");

    run_ok("sect record -o children ./app run '" BUSY "'");
    cr_assert_gt(number_of(run_json("sect report children --json"), "samples"), 0);
}

Test(record, program_with_another_libc_runs_without_the_agent)
{
    run_ok("ln -s $(readelf -l /bin/sh | grep -o '/[^ ]*ld-[^]]*') ld-musl.so.1");
    build_launcher("-Wl,--dynamic-linker=./ld-musl.so.1");
    assert_explained("./app", "a C library other than glibc");
    run_ok("sect record ./app run '! printenv LD_PRELOAD'");
}

Test(record, foreign_and_32_bit_programs_are_named_as_such)
{
    /* Byte 18 of an ELF file is its machine, and byte 4 its class. */
    run_ok("cp /bin/true foreign; printf '\\1' | dd of=foreign bs=1 seek=18 conv=notrunc;"
           "cp foreign narrow; printf '\\1' | dd of=narrow bs=1 seek=4 conv=notrunc");
    assert_contains(run("sect record ./foreign").err, "built for another processor");
    assert_contains(run("sect record ./narrow").err, "32-bit");
}

Test(record, setuid_and_setgid_programs_are_explained)
{
    enum { NOBODY = 65534 };
    build_launcher("");
    run_ok("cp $(command -v id) id");
    if (chown("app", NOBODY, NOBODY) || chown("id", NOBODY, NOBODY))
        cr_skip_test("only root can give a file away");
    chmod("id", S_ISUID | 0755);
    if (run("test $(./id -u) = %d", NOBODY).status)
        cr_skip_test("setuid has no effect in the temporary directory");
    chmod("app", S_ISUID | 0755);
    assert_explained("./app", "it is setuid");
    chmod("app", S_ISGID | 0755);
    assert_explained("./app", "it is setgid");
}

Test(record, manual_has_every_setting_with_its_flag_default_and_limits)
{
    for (const setting *row = setting_table; row < setting_table + setting_count; row++) {
        const char *line =
            run_ok("grep '^| `%s` ' $SOURCE/docs/reference/record.md", row->variable).out;
        const char *facts[] = {row->flag, row->default_value, row->min, row->max};
        for (int i = 0; i < 4; i++)
            if (facts[i])
                assert_contains(line, facts[i]);
    }
}

#define WORKER "$PROGRAMS/truth/shares 0.3 >/dev/null"

Test(record, children_without_the_agent_are_owned_up_to_and_are_no_waiting)
{
    /* The observer has no timer. dash starts a command by vfork, so not even the exec is seen. */
    outcome result = run_ok("sect record -e timer -o rec sh -c 'LD_PRELOAD= " WORKER "; true'");
    const char *label = "child processes used ";
    assert_contains(result.err, label);
    double seconds = strtod(strstr(result.err, label) + strlen(label), NULL);
    cr_assert(seconds >= 0.29 && seconds < 0.4, "%s", result.err);
    cr_assert_null(strstr(result.err, "mostly waited"), "%s", result.err);
    assert_contains(run_ok("sect report rec").err, label);
}

Test(record, an_exec_that_leaves_the_agent_behind_is_owned_up_to)
{
    assert_contains(run_ok("sect record -e timer env -i /bin/true").err, "not in the recording");
}

Test(record, children_that_are_recorded_or_came_before_the_run_are_not_missed)
{
    outcome result =
        run_ok("sh -c '" WORKER "; LD_PRELOAD=$AGENT exec sh -c \"" WORKER "; true\"'");
    assert_contains(result.err, "2 processes");
    cr_assert_null(strstr(result.err, "warning"), "%s", result.err);
}
