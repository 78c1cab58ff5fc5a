/* sect trace as a user meets it: streams, endings, children and refusals. */
#include <signal.h>

#include "system/trace/walk.h"

TestSuite(trace_command, .init = require_tracer);

static void tell_process(const step *now)
{
    static const char *const endings[] = {"cut", "exited", "executed"};
    if (now->event->kind == TRACE_THREAD_START && now->event->thread->tid == now->process->pid)
        fprintf(now->story, "%s%s %s, ", now->process->was_forked ? "forked " : "",
                now->process->program, endings[now->process->ending]);
}

Test(trace_command, follows_children_and_leaves_streams_and_status_alone)
{
    outcome result = run("echo in | sect trace -q -o t sh -c 'cat; echo err >&2; exit 7'");
    cr_assert_eq(result.status, 7);
    cr_assert_str_eq(result.out, "in\n");
    cr_assert_str_eq(result.err, "err\n");
    cr_assert_str_eq(walk((visitor){.on_event = tell_process}),
                     "sh exited, forked sh executed, cat exited, ");
}

Test(trace_command, runs_without_streams_and_in_an_emptied_environment)
{
    run_ok("sect trace -o t env -i /bin/sh -c 'test ! -e /proc/self/fd/1 -a ! -e /proc/self/fd/3' "
           "<&- >&- 2>&-");
    cr_assert_str_eq(walk((visitor){.on_event = tell_process}), "env executed, sh exited, ");
}

Test(trace_command, ends_by_the_programs_signal)
{
    outcome result = run("exec sect trace -q -o t sh -c 'kill -TERM $$'");
    cr_assert(result.status == 128 + SIGTERM && !*result.err, "%d %s", result.status, result.err);
    cr_assert_str_eq(walk((visitor){.on_event = tell_process}), "sh exited, ");
}

static void tell_last_jump(const step *now)
{
    const trace_batch *batch = &now->event->batch;
    if (now->event->kind == TRACE_BATCH &&
        now->event->instructions + batch->instruction_count == now->process->totals.instructions)
        fprintf(now->story, "%d", batch->executions[batch->count - 1].block->jump);
}

Test(trace_command, killed_program_is_kept_up_to_its_last_system_call)
{
    outcome result =
        run("mkfifo pid never; sect trace -q -o t sh -c 'echo $$ > pid; read x < never' &"
            "read -r pid < pid; exec 3> never;"
            "until grep -q pipe /proc/$pid/wchan || ((++tries > 50)); do sleep 0.1; done;"
            "kill -KILL $pid; wait $!");
    cr_assert_eq(result.status, 128 + SIGKILL);
    const char *jump = walk((visitor){.on_event = tell_last_jump, .warning = "cut short"});
    cr_assert_eq(strtol(jump, NULL, 10), TRACE_JUMP_SYSTEM_CALL);
}

Test(trace_command, does_not_wait_for_a_daemon_and_goes_on_tracing_it)
{
    outcome result = run_ok(
        "mkfifo go gone; sect trace -o t sh -c '{ exec 3< go 4> gone; } > /dev/null 2>&1 &' | cat;"
        ": > go; cat gone");
    assert_contains(result.err, "1 of the program's processes still run");
    for (int tries = 0; tries < 600 && trace_warning_at(open_trace(), 0); tries++)
        run_ok("sleep 0.1");
    cr_assert_str_eq(walk((visitor){.on_event = tell_process}), "sh exited, forked sh exited, ");
}

Test(trace_command, full_disk_cuts_the_trace_and_not_the_program)
{
    outcome result = run("ulimit -f 20; sect trace -q -o t echo whole");
    cr_assert_str_eq(result.out, "whole\n");
    assert_refused(result, 0, "(File too large), so the trace ends here");
    walk((visitor){.warning = "cut short"});

    keep_capabilities();
    if (run("mkdir small; unshare -rm mount -t tmpfs none small").status)
        cr_skip_test("no file system can be mounted here");
    assert_refused(run("unshare -rm sh -c 'mount -t tmpfs -o size=32k none small; sect trace -q -o "
                       "small/t true'"),
                   0, "No space left on device");
}

Test(trace_command, instruction_that_valgrind_lacks_is_named)
{
    assert_refused(
        run("exec sect trace -q -o t $PROGRAMS/trace/instructions unknown"), 128 + SIGILL,
        "in run_unknown of instructions, and gave the program SIGILL: build it without -march");
    cr_assert_str_empty(run("exec sect trace -q -o u $PROGRAMS/trace/instructions trap").err);
}

Test(trace_command, says_why_nothing_was_kept)
{
    assert_refused(run("sect trace --function absent true"), 0, "no function of that name ran");
    assert_refused(run("sect trace --phase absent true"), 0, "no phase of that path began");
    assert_refused(run("sect trace --paused true"), 0, "never called sect_resume()");
}

Test(trace_command, refuses_before_it_starts)
{
    assert_refused(run("sect trace"), 2, "no program given");
    assert_refused(run("sect trace --burst 0 true"), 2, "--burst cannot be 0");
    assert_refused(run("sect trace --burst-period 5M true"), 2, "add --burst");
    assert_refused(run("sect trace --burst 5M --burst-period 1M true"), 2, "must be longer");
    assert_refused(run("sect trace ./absent"), 1, "cannot run ./absent");
    assert_refused(run("mkdir t; echo mine > t/file; sect trace -o t touch ran"), 1,
                   "already exists");
    cr_assert_str_eq(run_ok("find . -type f").out, "./t/file\n");
}

Test(trace_command, wrong_kind_of_input_names_the_command_that_reads_it)
{
    const char *summary = run_ok("sect trace true && sect record -q -o r true").err;
    assert_contains(summary, "Next: sect-mem report true.");
    assert_refused(run("sect report true.*.trace"), 1,
                   "is a trace, not a recording: read it with 'sect mem report'");
    failure why;
    cr_assert_null(trace_open("r", &why));
    assert_contains(why.text, "r is a recording, not a trace: read it with 'sect report'");
}

static symbols *names;

static void tell_function(const step *now)
{
    if (now->event->kind != TRACE_BATCH || now->event->instructions)
        return;
    const trace_block *block = now->event->batch.executions[0].block;
    fputs(trace_locate(names, now->process, (trace_place){block->module, block->start})
              ->frames[0]
              .function->name,
          now->story);
}

Test(trace_command, names_outlive_the_binary_and_a_moved_prefix_works)
{
    run_ok("mkdir 'a prefix'; cp -r $BUILD/{bin,libexec} 'a prefix'; cp $PROGRAMS/trace/stages .;"
           "TMPDIR=$PWD 'a prefix/bin/sect' trace -o t --phase load --function help ./stages; rm "
           "stages");
    failure why;
    names = symbols_open(&(symbols_options){0}, &why);
    symbols_load_names(names, "t");
    cr_assert_str_eq(walk((visitor){.on_event = tell_function}), "help");
    assert_refused(run("rm -r 'a prefix/libexec'; 'a prefix/bin/sect' trace true"), 1, "reinstall");
}

Test(trace_command, shows_progress_only_on_a_terminal)
{
    require_program("script");
    assert_contains(
        run_ok("TERM=xterm script -qec 'stty cols 100; sect trace sleep 1.2' /dev/null").out,
        "Gsect: ");
    cr_assert_null(strchr(run_ok("sect trace sleep 0.6").err, '\033'));
}

Test(trace_build, without_valgrind_the_command_says_what_to_install)
{
    assert_contains(run_ok("PKG_CONFIG=false $SOURCE/configure --build-dir=$PWD/build").out,
                    "no: 'sect trace' needs valgrind");
    /* Only one file differs, so the others are not built again. */
    assert_refused(
        run("mkdir build/objects; cp -r $BUILD/objects/src build/objects;"
            "touch -d 2000-01-01 build/objects/src/cli/trace/launch.o;"
            "env -u MAKEFLAGS make -s -C $SOURCE BUILD=$PWD/build $PWD/build/bin/sect > log &&"
            "build/bin/sect trace true"),
        1, "built without Valgrind, which tracing needs: install valgrind");
}
