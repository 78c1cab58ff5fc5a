#include "agent/summary.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "agent/guest/alarms.h"
#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/guest/libc.h"
#include "agent/process.h"
#include "agent/sample/sections.h"
#include "agent/sandbox.h"
#include "agent/store/store.h"
#include "agent/thread.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"
#include "session/job.h"

enum { CHILD_STACK_SIZE = 32 * 1024, NOT_RUN = 127 };

/* The command needs this many, and the program may have left none free. */
enum { FREED_DESCRIPTORS = 16 };

static char command[PATH_MAX];
static char *environment[6];

/* What the command needs to leave a job and to print as the user wants, and nothing that would load
 * the agent. */
static void keep_environment(void)
{
    static const char *const names[] = {"NO_COLOR", "TERM"};
    static char entries[COUNT_OF(names)][64];
    static char ended[64];
    static char exited[64];
    text pid = TEXT_IN(exited);
    text_add(&pid, "SECT_EXITED=");
    text_add_decimal(&pid, (uint64_t)process.pid, 0);
    size_t kept = 0;
    environment[kept++] = exited;
    if (process.run.is_job) {
        text entry = TEXT_IN(ended);
        text_add(&entry, JOB_ENDED_VARIABLE "=");
        text_add_decimal(&entry, (uint64_t)process.run.rank, 0);
        environment[kept++] = ended;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = environment_get(names[i]);
        if (!value)
            continue;
        text entry = TEXT_IN(entries[i]);
        text_add(&entry, names[i]);
        text_add(&entry, "=");
        text_add(&entry, value);
        environment[kept++] = entries[i];
    }
}

const char *summary_prepare(void)
{
    if (!process.settings.quiet)
        console_keep();
    keep_environment();

    Dl_info self;
    char library[PATH_MAX];
    if (!dladdr(command, &self) || !realpath(self.dli_fname, library))
        return command;
    text path = TEXT_IN(command);
    text_add_bytes(&path, library, (size_t)(text_base_name(library) - library));
    text_add(&path, "../bin/sect");
    return command;
}

static void reset_action(int number)
{
    system_set_action(number, &(kernel_action){0});
}

static int run_command(void *unused)
{
    (void)unused;
    struct rlimit files = {0};
    sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &files);
    files.rlim_cur = files.rlim_max;
    if (files.rlim_max < FREED_DESCRIPTORS || sys(prlimit64, 0, RLIMIT_NOFILE, &files, NULL))
        return NOT_RUN;
    int console = console_descriptor();
    if (console < 0)
        console = (int)sys(openat, AT_FDCWD, "/dev/null", O_WRONLY);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        sys(dup3, console, standard, 0);
    for (int file = STDERR_FILENO + 1; file <= STDERR_FILENO + FREED_DESCRIPTORS; file++)
        sys(close, file);
    reset_action(SIGINT);
    system_change_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGINT));

    char **last = environment;
    while (*last)
        last++;
    if (process_is_over(process_now()))
        *last = "SECT_STOPPED=1";
    char *arguments[] = {"sect", "summary", process.run.directory,
                         process.settings.quiet ? "--quiet" : NULL, NULL};
    sys(execve, command, arguments, environment);
    return NOT_RUN;
}

/* Gives the child's exit status. It shares our memory until it ends or calls exec. */
static int run_child(int (*function)(void *), char *stack_top, int exit_signal)
{
    int status = 0;
    system_list_call(clone, CLONE_VM | CLONE_VFORK);
    system_list_call(clone, CLONE_VM | CLONE_VFORK | SIGCHLD);
    system_list_call(exit);
    int child = __clone(function, stack_top, CLONE_VM | CLONE_VFORK | exit_signal, stack_top);
    if (child < 0 || sys(wait4, child, &status, __WALL, NULL) != child)
        return NOT_RUN;
    return WIFEXITED(status) ? WEXITSTATUS(status) : NOT_RUN;
}

/* A child that ends with no signal is hidden from SIGCHLD and wait(), but exec takes that away.
 * So the hidden one starts the command and waits for it. */
static int run_hidden_parent(void *own_stack_top)
{
    reset_action(SIGCHLD);
    return run_child(run_command, (char *)own_stack_top - CHILD_STACK_SIZE, SIGCHLD);
}

static void add_seconds(text *out, uint64_t ns, const char *after)
{
    text_add_fixed(out, ns / (10 * NS_PER_MS), 2, 0);
    text_add(out, after);
}

static void report_sections(void)
{
    static char buffer[PIPE_BUF], path_buffer[PATH_MAX];
    text report = TEXT_IN(buffer), path = TEXT_IN(path_buffer);
    text_add(&report, "sect: ");
    add_seconds(&report, checked_get(&process.header->updated_ns), " s wall, ");
    add_seconds(&report, checked_get(&process.header->user_ns), " s user, ");
    add_seconds(&report, checked_get(&process.header->system_ns), " s system, ");
    text_add_fixed(&report, checked_get(&process.header->peak_rss_bytes) * 10 >> 20, 1, 0);
    text_add(&report, " MiB peak memory (counted, for this process)\n");
    sections_add_list(&report);
    text_add(&report, "sect: 'sect summary' could not run from here. For names: sect report ");
    text_add_printable(&report, process.run.directory);
    text_add(&report, "\n");
    if (!process.settings.quiet)
        console_write(&report);

    text_add(&path, process.run.directory);
    text_add(&path, "/" RECORDING_REPORT_FILE);
    int file =
        (int)sys(openat, AT_FDCWD, path_buffer, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        console_write_quietly(file, &report);
        sys(close, file);
    }
}

void summary_write(void)
{
    if (store_was_deleted()) {
        console_say("the recording ", process.run.directory,
                    " was deleted while the program ran, so there is no report");
        return;
    }
    int error = errno;
    /* The program would have ended before its alarms, so they wait for us. */
    paused_alarms alarms;
    char *stacks = sandbox_allows_children() ? system_allocate(2 * CHILD_STACK_SIZE) : NULL;
    bool is_written = false;
    if (stacks) {
        alarms_pause(&alarms, threads_have_timer);
        is_written = run_child(run_hidden_parent, stacks + 2 * CHILD_STACK_SIZE, 0) == 0;
        alarms_resume(&alarms);
    }
    if (!is_written)
        report_sections();
    errno = error;
}
