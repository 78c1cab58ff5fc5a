#include "synth/background/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "synth/background/process_tree.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static struct {
    pid_t supervisor, owner;
    /* A byte written here tells the supervisor to stop the command. We keep the reading end open
     * too, so that the write never raises SIGPIPE. */
    int stop_pipe[2];
    supervisor_report *report;
    uint64_t started_ns;
    struct sigaction before[COUNT_OF(ending_signals)];
} running;

/* Stops the command, and returns the supervisor's wait status. Async-signal-safe. */
static int request_stop(void)
{
    int status = 0;
    if (getpid() == running.owner && write(running.stop_pipe[1], "", 1) == 1)
        while (waitpid(running.supervisor, &status, 0) < 0 && errno == EINTR)
            continue;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &running.before[i], NULL);
    return status;
}

static void on_ending(int number)
{
    int saved = errno;
    request_stop();
    raise(number);
    errno = saved;
}

/* A signal that is already ignored, as under nohup, stays ignored. */
static void catch_ending_signals(void)
{
    struct sigaction action = {.sa_handler = on_ending};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &running.before[i]);
        if (running.before[i].sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    }
}

static bool refuse_start(int error, failure *why)
{
    return fail(why, "cannot start the background command (%s): check ulimit -u, -n and -v",
                strerror(error));
}

static void close_stop_pipe(void)
{
    close(running.stop_pipe[0]);
    close(running.stop_pipe[1]);
}

bool background_start(const supervisor_options *options, failure *why)
{
    if (!process_tree_is_visible())
        return fail(why, "cannot follow a background command without /proc: mount it");
    if (running.report)
        munmap(running.report, sizeof *running.report);
    running.report = mmap(NULL, sizeof *running.report, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (running.report == MAP_FAILED || pipe2(running.stop_pipe, O_CLOEXEC))
        return refuse_start(errno, why);

    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    running.owner = getpid();
    running.report->seen_ns = running.started_ns = clock_now_ns(CLOCK_MONOTONIC);
    running.supervisor = fork();
    if (running.supervisor == 0) {
        close(running.stop_pipe[1]);
        supervisor_serve(options, running.stop_pipe[0], running.report);
    }
    bool has_started = running.supervisor > 0 || refuse_start(errno, why);
    if (has_started)
        catch_ending_signals();
    else
        close_stop_pipe();
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return has_started;
}

bool background_start_shell(const char *command, bool is_watched, failure *why)
{
    const char *arguments[] = {"/bin/sh", "-c", command, NULL};
    return background_start(&(supervisor_options){arguments, is_watched, NULL}, why);
}

load_usage background_usage(void)
{
    const shared_usage *used = &running.report->command;
    return (load_usage){used->cpu, used->system, used->faults, used->memory, 0};
}

load_usage background_usage_with_supervisor(void)
{
    const shared_usage *more = &running.report->supervisor;
    load_usage used = background_usage();
    return (load_usage){used.cpu + more->cpu, used.system + more->system,
                        used.faults + more->faults, used.memory, 0};
}

double background_seconds(void)
{
    return (double)(running.report->seen_ns - running.started_ns) / NS_PER_SECOND;
}

bool background_has_ended(void)
{
    return running.report->has_ended;
}

static bool refuse_survivors(failure *why)
{
    return fail(why,
                "some of the background command's processes cannot be stopped: find them with ps");
}

bool background_check(failure *why)
{
    siginfo_t supervisor = {0};
    waitid(P_PID, (id_t)running.supervisor, &supervisor, WEXITED | WNOHANG | WNOWAIT);
    if (supervisor.si_pid && supervisor.si_code != CLD_EXITED)
        return refuse_survivors(why);
    int status = running.report->wait_status;
    if (running.report->start_error)
        return refuse_start(running.report->start_error, why);
    if (WIFSIGNALED(status))
        return fail(why, "the background command was ended by a signal (%s): try it by itself",
                    strsignal(WTERMSIG(status)));
    return !status || fail(why, "the background command failed with status %d: try it by itself",
                           WEXITSTATUS(status));
}

bool background_stop(failure *why)
{
    int supervisor_status = request_stop();
    close_stop_pipe();
    if (supervisor_status || running.report->has_survivors)
        return refuse_survivors(why);
    return background_check(why);
}
