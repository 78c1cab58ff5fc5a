/* sect record: runs a program with the agent in it. */
#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/system_call.h"
#include "cli/commands.h"
#include "cli/common/child.h"
#include "cli/common/machine.h"
#include "cli/common/message.h"
#include "cli/common/preload.h"
#include "cli/common/program.h"
#include "cli/record/attach.h"
#include "cli/record/ending.h"
#include "cli/record/reach.h"
#include "cli/record/settings.h"
#include "cli/record/upkeep.h"
#include "cli/summary/job.h"
#include "cli/summary/summary.h"
#include "observer/observer.h"
#include "output/print.h"
#include "session/job.h"
#include "session/run_note.h"

static const command_syntax syntax = {
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .runs_program = true,
    .description =
        "Runs a program, samples it and every process that it starts, and ends as it "
        "ended.\nEach flag can also be given as a variable: --no-stacks is SECT_STACKS=0, "
        "-F 99 is\nSECT_FREQUENCY=99, and so on. With -p, it records running processes until "
        "Ctrl-C.\n",
    .examples = "sect record ./app input.txt\n"
                "sect record -F 5000 -o build.sect -- make -j4\n"
                "sect record -p 1234 --duration 10s\n"
                "mpirun -n 4 sect record -o job.sect -- ./app\n"
                "sect record -e page-faults --period 100 ./app\n",
};

/* The directory is named for the program's pid, so the child claims it. This is how it went, in
 * memory that the child shares with its parent until it becomes the program. */
typedef struct {
    run_identity run;
    _Atomic bool claimed;
    _Atomic uint32_t must_wait; /* For the observer, which is to sample it from its start. */
    bool failed;
    failure why;
} launch;

static const char *variable(const char *name)
{
    return getenv(name);
}

static run_claim_result join(run_identity *run, const launcher_job *job, const char *output,
                             failure *why)
{
    bool has_moved;
    run_claim_result result = job_join_or_move(run, job, output, &has_moved, why);
    if (result == RUN_CLAIMED && has_moved && run->is_founder)
        message_print("%s already has a rank %d of this job, so this one goes to %s", output,
                      job->rank, run->directory);
    return result;
}

static run_claim_result claim(run_identity *run, const char *output, const char *name, failure *why)
{
    launcher_job job;
    if (launcher_find_job(&job, variable))
        return output ? join(run, &job, output, why) : job_join_default(run, &job, name, why);
    char path[PATH_MAX];
    text default_path = TEXT_IN(path);
    run_add_default_path(&default_path, name, getpid());
    return run_claim(run, output ?: path, why);
}

static bool claim_output(launch *attempt, const char *output, const char *name)
{
    if (claim(&attempt->run, output, name, &attempt->why) != RUN_CLAIMED)
        return false;
    char value[RUN_VALUE_SIZE];
    text handed_down = TEXT_IN(value);
    attempt->run.output_hash = run_hash_output(output);
    run_add_value(&handed_down, &attempt->run);
    setenv(RUN_VARIABLE, value, true);
    return true;
}

/* The observer has no timer and no section tree, and cannot know of pauses or allocations. */
static bool can_sample_outside(const settings *chosen, const program *target)
{
    return (target->reach == REACH_ALL || target->is_observable) && !chosen->sections_only &&
           !chosen->paused && !chosen->heap && !chosen->data && strcasecmp(chosen->event, "timer");
}

static void become_program(launch *attempt, const program *target, char **arguments,
                           const settings *chosen)
{
    attempt->claimed = claim_output(attempt, chosen->output, arguments[0]);
    if (attempt->claimed) {
        if (target->reach != REACH_ALL && !can_sample_outside(chosen, target))
            message_print("%s", target->obstacle.text);
        /* The limit is for a parent that was killed. */
        while (attempt->must_wait && sys(futex, &attempt->must_wait, FUTEX_WAIT, true,
                                         &(struct timespec){.tv_sec = 30}) != -ETIMEDOUT)
            continue;
        program_execute(target, arguments, &attempt->why);
    }
    attempt->failed = true;
    _exit(EXIT_FAILURE);
}

static bool was_removed(const char *directory)
{
    char path[PATH_MAX + sizeof RECORDING_RUN_FILE];
    snprintf(path, sizeof path, "%s/" RECORDING_RUN_FILE, directory);
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* The reason goes where the report would have been. */
static void explain_emptiness(const run_identity *run, const program *target)
{
    const char *reason = target->reach == REACH_ALL
                             ? "the agent did not start in the program: see 'sect doctor'"
                             : target->obstacle.text;
    arena memory = {0};
    umask(S_IRWXG | S_IRWXO);
    FILE *report = fopen(arena_format(&memory, "%s/" RECORDING_REPORT_FILE, run->directory), "wxe");
    if (report) {
        print_line_to((printer){.stream = report}, "Nothing was recorded: %s", reason);
        fclose(report);
    }
    arena_free(&memory);
    if (target->reach == REACH_ALL)
        message_print("nothing was recorded, because %s", reason);
    else
        message_print("nothing was recorded in %s", run->directory);
}

static void conclude(const run_identity *run, const program *target, bool has_failed, bool quiet)
{
    if (run->is_job && has_failed)
        summary_job_rescue(run->directory, run->rank, quiet);
    if (run->is_job && !summary_job_leave(run->directory, run->rank))
        return;
    failure why;
    if (was_removed(run->directory))
        message_print("the recording %s was deleted or moved while the program ran, so there is "
                      "no report",
                      run->directory);
    else if (!observer_has_process_file(run->directory))
        explain_emptiness(run, target);
    else if (!(run->is_job ? summary_job_write : summary_write)(run->directory, quiet, &why))
        message_print("%s", why.text);
}

/* Returns false if the program still runs when the duration is over. */
static bool await(const launch *attempt, pid_t child, bool sweeps, int *wait_status)
{
    uint64_t until_ns = upkeep_deadline_ns(&attempt->run), sweep_ns = sweeps ? 0 : UINT64_MAX;
    while (!child_wait_until(child, MIN(until_ns, sweep_ns), wait_status)) {
        if (!attempt->claimed || attempt->failed)
            usleep(NS_PER_MS / NS_PER_US);
        else if (until_ns <= sweep_ns)
            return false;
        else
            sweep_ns = upkeep_sweep(&attempt->run);
    }
    return true;
}

/* Reports when the duration is over, and then waits for the program. */
static int outlast(const run_identity *run, const program *target, pid_t child, bool quiet)
{
    upkeep_mark_stopped(run);
    conclude(run, target, false, quiet);
    return child_imitate_ending(child_wait(child));
}

static observer *start_observer(launch *attempt, const settings *chosen, const program *target,
                                const pid_t *child)
{
    observer *watcher = observer_start(&(observer_plan){
        .run = &attempt->run,
        .is_claimed = &attempt->claimed,
        .has_waits = chosen->waits && !chosen->sections_only,
        .pids = child,
        .pid_count = can_sample_outside(chosen, target),
        .sampling = {chosen, reach_known_event_error(attempt->run.known_filters),
                     program_takes_agent},
        .awaits_exec = target->is_observable,
    });
    if (watcher)
        reach_warn_of_samples(text_base_name(target->path), observer_event_error(watcher));
    attempt->must_wait = false;
    sys(futex, &attempt->must_wait, FUTEX_WAKE, 1);
    return watcher;
}

static int record(const settings *chosen, const program *target, char **arguments)
{
    bool output_existed = chosen->output && access(chosen->output, F_OK) == 0;
    launch *attempt =
        mmap(NULL, sizeof *attempt, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (attempt != MAP_FAILED) {
        attempt->run.known_filters = machine_harmless_filters();
        attempt->must_wait = target->is_observable;
        if (chosen->duration_ns)
            attempt->run.stop_wall_ns = clock_now_ns(CLOCK_REALTIME) + chosen->duration_ns;
    }
    pid_t child = attempt == MAP_FAILED ? -1 : child_fork();
    if (child < 0)
        return message_error(EXIT_FAILURE, "cannot start %s (%s): check ulimit -u and -v",
                             arguments[0], strerror(errno));
    if (child == 0)
        become_program(attempt, target, arguments, chosen);

    uint64_t earlier_cpu_ns = ending_children_cpu_ns();
    observer *watcher = start_observer(attempt, chosen, target, &child);
    int wait_status;
    bool has_ended = await(attempt, child, chosen->keep_ns, &wait_status);
    observer_stop(watcher);
    if (!has_ended)
        return outlast(&attempt->run, target, child, chosen->quiet);
    if (attempt->claimed)
        ending_mark(attempt->run.directory, child, wait_status,
                    ending_children_cpu_ns() - earlier_cpu_ns);
    if (attempt->failed) {
        if (attempt->claimed)
            (attempt->run.is_job ? job_give_up : run_give_up)(&attempt->run, output_existed);
        return message_error(EXIT_FAILURE, "%s", attempt->why.text);
    }
    run_note_write_status(attempt->run.directory, wait_status);
    conclude(&attempt->run, target, wait_status != 0, chosen->quiet);
    return child_imitate_ending(wait_status);
}

/* Loading libsect-heap.so asks for samples, unless the variable says otherwise. */
static bool add_libraries(const settings *chosen, failure *why)
{
    if (!chosen->heap && !chosen->data)
        return preload_add_agent(why);
    setenv("SECT_HEAP", chosen->heap ? "1" : "0", true);
    return preload_add_agent(why) && preload_add_heap(why);
}

int record_command(int argc, char **argv)
{
    settings chosen;
    flag_list pids;
    char **arguments = record_settings_parse(syntax, argc, argv, &chosen, &pids);
    if (pids.count && arguments[0])
        return message_error(EXIT_USAGE,
                             "-p takes no program, and '%s' follows it: separate pids with commas",
                             arguments[0]);
    if (!pids.count && !arguments[0])
        return message_error(EXIT_USAGE, "no program given: try 'sect record ./app'");

    program target;
    failure why;
    if (!record_settings_check_events(&chosen, &why))
        return message_failure(&why);
    if (pids.count)
        return attach_record(pids, &chosen);
    if (!program_find(&target, arguments[0], &why) ||
        (target.reach != REACH_NONE && !add_libraries(&chosen, &why)))
        return message_error(EXIT_FAILURE, "%s", why.text);
    return record(&chosen, &target, arguments);
}
