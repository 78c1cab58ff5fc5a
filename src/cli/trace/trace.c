/* sect trace: runs a program under the Valgrind tool, beside a packer. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/trace/trace.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/child.h"
#include "cli/common/flags.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "cli/trace/launch.h"
#include "cli/trace/progress.h"
#include "output/print.h"
#include "session/run_note.h"

typedef struct {
    const char *output;
    bool paused, quiet;
    flag_list phases, functions;
    uint64_t burst, burst_period;
} tracing_options;

#define AT(field) offsetof(tracing_options, field)
static const flag flags[] = {
    {"output", 'o', FLAG_TEXT, AT(output), "DIR",
     "the trace's directory (default: ./PROGRAM.PID.trace)"},
    {"paused", 0, FLAG_SWITCH, AT(paused), NULL, "keep nothing until sect_resume()"},
    {"phase", 0, FLAG_LIST, AT(phases), "PATH",
     "only this phase and those inside it; may be repeated"},
    {"function", 0, FLAG_LIST, AT(functions), "NAME",
     "only this function and its calls; may be repeated"},
    {"burst", 0, FLAG_COUNT, AT(burst), "N", "only bursts of this many instructions"},
    {"burst-period", 0, FLAG_COUNT, AT(burst_period), "N",
     "begin a burst every N instructions (default: 10 bursts' worth)"},
    {"quiet", 'q', FLAG_SWITCH, AT(quiet), NULL, "no progress line or summary on stderr"},
};

static const command_syntax syntax = {
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .runs_program = true,
    .description =
        "Runs a program under Valgrind, keeps every block and memory access of it and of the\n"
        "processes that it starts, and ends as it ended. It runs many times slower.\n",
    .examples = "sect trace ./app input.txt\n"
                "sect trace --function solve -o solve.trace -- ./app\n"
                "sect trace --burst 10M --burst-period 1G ./long-run\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

/* Shared with the packers, and with the child until it becomes Valgrind. */
typedef struct {
    packer_status status;
    bool claimed, failed;
    failure why;
} trace_run;

static packer_settings make_settings(const tracing_options *options)
{
    packer_settings settings = {options->paused,          options->phases.items,
                                options->functions.items, options->phases.count,
                                options->functions.count, .burst = 0};
    if (options->output && !*options->output)
        usage_error("--output cannot be empty: give a directory's name");
    if (options->burst == NOT_GIVEN && options->burst_period != NOT_GIVEN)
        usage_error("--burst-period needs the length of a burst: add --burst, such as 10M");
    if (options->burst == NOT_GIVEN)
        return settings;
    settings.burst = options->burst;
    settings.burst_period = options->burst_period == NOT_GIVEN
                                ? 10 * MIN(options->burst, UINT64_MAX / 10)
                                : options->burst_period;
    if (!settings.burst)
        usage_error("--burst cannot be 0: give a number of instructions, such as 10M");
    if (settings.burst >= settings.burst_period)
        usage_error("--burst-period must be longer than --burst");
    return settings;
}

/* Gives the tool's end of the socket, or -1. The packer holds nothing of the user's open. */
static int start_packer(const packer_settings *settings, packer_status *status, pid_t *packer)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return -1;
    status->running = status->finishing = 1;
    *packer = fork();
    if (*packer == 0) {
        dup2(ends[0], STDIN_FILENO);
        closefrom(STDIN_FILENO + 1);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        packer_serve(STDIN_FILENO, settings, status);
    }
    close(ends[0]);
    /* The parent keeps its stderr, so the socket must not be in that place. */
    int moved = *packer < 0 ? -1 : fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[1]);
    return moved;
}

static void become_valgrind(trace_run *run, const char *tool_folder, int socket, char **arguments,
                            const char *output)
{
    char path[PATH_MAX];
    text default_path = TEXT_IN(path);
    run_add_default_path_for(&run_trace, &default_path, arguments[0], getpid());
    run->claimed =
        run_claim_for(&run_trace, &run->status.run, output ?: path, &run->why) == RUN_CLAIMED;
    if (run->claimed)
        trace_launch_execute(tool_folder, run->status.run.directory, socket, arguments, &run->why);
    run->failed = true;
    _exit(EXIT_FAILURE);
}

/* Waits for the packers of processes that have ended. Those that the program left running are not
 * waited for, but a short grace period lets a killed one be noticed. */
static void await_packers(const packer_status *status, pid_t first)
{
    enum { STEP_US = 2000, GRACE_STEPS = 150 };
    for (int grace = GRACE_STEPS; status->finishing || (status->running && grace-- > 0);) {
        if (waitpid(first, NULL, WNOHANG))
            return;
        usleep(STEP_US);
    }
    if (!status->running)
        waitpid(first, NULL, 0);
}

static const char *reason_for_emptiness(const packer_settings *settings,
                                        const packer_status *status)
{
    if (settings->function_count && !status->has_entered_function)
        return "no function of that name ran: check its spelling, and that it is not inlined or "
               "stripped";
    if (settings->phase_count && !status->has_entered_phase)
        return "no phase of that path began: give the whole path, such as load/parse";
    if (settings->starts_paused && !status->has_resumed)
        return "the program never called sect_resume(): add that call, or leave out --paused";
    return "the flags that choose what to keep never held together: give fewer";
}

/* From the files, which after a full disk hold less than was counted. */
static void print_summary(arena *memory, const packer_status *status)
{
    failure unused;
    trace *whole = trace_open(status->run.directory, &unused);
    if (!whole)
        return;
    uint64_t instructions = 0, accesses = 0, skipped = 0, bytes = 0;
    for (size_t i = 0; i < trace_process_count(whole); i++) {
        const trace_process *process = trace_process_at(whole, i);
        instructions += process->totals.instructions;
        accesses += process->totals.reads + process->totals.writes;
        skipped += process->totals.skipped;
        bytes += process->file_bytes;
    }
    const char *line = trace_progress_describe(memory, instructions, accesses, bytes);
    if (skipped)
        line = arena_format(
            memory, "%s (%.3g%% of the run)", line,
            MIN(100.0 * (double)instructions / (double)(instructions + skipped), 99.9));
    if (instructions) {
        message_print("traced %s", line);
        print_line_to(printer_for(stderr), "  Next: sect-mem report %s",
                      shell_path(memory, status->run.directory));
    }
    trace_close(whole);
}

static void conclude(arena *memory, const packer_settings *settings, const packer_status *status,
                     int wait_status, bool is_quiet)
{
    const char *log = arena_format(memory, "%s/" TRACE_LOG_FILE, status->run.directory);
    struct stat facts;
    bool has_log = stat(log, &facts) == 0 && facts.st_size;
    if (!has_log && !status->running)
        unlink(log);
    if (status->was_first_cut && WIFEXITED(wait_status))
        message_print("Valgrind stopped before the program did%s%s", has_log ? ": see " : "",
                      has_log ? shell_path(memory, log) : "");
    else if (!status->instructions && status->skipped && !status->running)
        message_print("nothing was kept, because %s", reason_for_emptiness(settings, status));
    if (!is_quiet && status->running)
        message_print("%u of the program's processes still run, and are still traced",
                      status->running);
    if (!is_quiet)
        print_summary(memory, status);
}

/* So that 'sect diff' can tell whether two traces kept the same part. */
static void note_kept_part(arena *memory, const char *directory, const tracing_options *options,
                           const packer_settings *settings)
{
    const char *words = settings->burst
                            ? arena_format(memory, " --burst %" PRIu64 " --burst-period %" PRIu64,
                                           settings->burst, settings->burst_period)
                            : "";
    if (options->paused)
        words = arena_format(memory, "%s --paused", words);
    array_each(phase, &options->phases)
        words = arena_format(memory, "%s --phase %s", words, shell_word(memory, *phase));
    array_each(function, &options->functions)
        words = arena_format(memory, "%s --function %s", words, shell_word(memory, *function));
    if (*words)
        run_note_write(directory, RUN_NOTE_KEPT, words + 1);
}

static int run_traced(arena *memory, const tracing_options *options,
                      const packer_settings *settings, const char *tool_folder, char **arguments)
{
    bool output_existed = options->output && access(options->output, F_OK) == 0;
    trace_run *run =
        mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t packer = -1;
    int socket = run == MAP_FAILED ? -1 : start_packer(settings, &run->status, &packer);
    pid_t child = socket < 0 ? -1 : child_fork();
    if (child < 0)
        return message_error(EXIT_FAILURE, "cannot start %s (%s): check ulimit -u, -n and -v",
                             arguments[0], strerror(errno));
    if (child == 0)
        become_valgrind(run, tool_folder, socket, arguments, options->output);

    trace_progress_start(&run->status, options->quiet);
    int wait_status = child_wait(child);
    await_packers(&run->status, packer);
    trace_progress_stop();
    if (run->failed) {
        if (run->claimed)
            run_give_up(&run->status.run, output_existed);
        return message_error(EXIT_FAILURE, "%s", run->why.text);
    }
    note_kept_part(memory, run->status.run.directory, options, settings);
    run_note_write_status(run->status.run.directory, wait_status);
    conclude(memory, settings, &run->status, wait_status, options->quiet);
    return child_imitate_ending(wait_status);
}

int trace_command(int argc, char **argv)
{
    tracing_options options = {.burst = NOT_GIVEN, .burst_period = NOT_GIVEN};
    char **arguments = flags_parse(&syntax, argc, argv, &options);
    if (!arguments[0])
        usage_error("no program given: try 'sect trace ./app'");
    packer_settings settings = make_settings(&options);
    arena memory = {0};
    program target;
    failure why;
    const char *tool_folder = trace_launch_find_tool(&memory, &why);
    bool can_run = tool_folder && program_find(&target, arguments[0], &why) &&
                   trace_launch_check(&target, &why);
    int status = can_run ? run_traced(&memory, &options, &settings, tool_folder, arguments)
                         : message_failure(&why);
    arena_free(&memory);
    return status;
}
