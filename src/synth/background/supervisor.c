#include "synth/background/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "synth/background/process_tree.h"

/* The command is measured every TICK_MS, as often as hold mode acts on it. */
enum { STOP_PIPE = STDERR_FILENO + 1, TICK_MS = 10 };

/* Keeps open only the descriptors that the command inherits, and the stop pipe. */
static void arrange_descriptors(int stop_pipe)
{
    stop_pipe = fcntl(stop_pipe, F_DUPFD, STOP_PIPE);
    int null = fcntl(open("/dev/null", O_RDWR), F_DUPFD, STOP_PIPE);
    /* Were stderr closed, a descriptor of ours would have its number. */
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        dup2(null, STDERR_FILENO);
    dup2(null, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(stop_pipe, STOP_PIPE);
    closefrom(STOP_PIPE + 1);
}

/* In a group of its own, a script's `kill 0` ends only the script. */
static pid_t start(const char *const *arguments, supervisor_report *report)
{
    pid_t child = fork();
    if (child == 0) {
        close(STOP_PIPE);
        setpgid(0, 0);
        signal(SIGPIPE, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execv(arguments[0], (char *const *)arguments);
        report->start_error = errno;
        _exit(EXIT_FAILURE);
    }
    if (child < 0)
        report->start_error = errno;
    return child;
}

/* Collects the children that have exited. Returns whether any are still running. */
static bool reap(pid_t first, atomic_int *first_status)
{
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        if (ended == first)
            *first_status = status;
    return ended == 0;
}

/* Totals never fall. */
static void publish(shared_usage *shared, load_usage usage)
{
    shared->cpu = fmax(shared->cpu, usage.cpu);
    shared->system = fmax(shared->system, usage.system);
    shared->faults = fmax(shared->faults, usage.faults);
    shared->memory = usage.memory;
}

/* Publishes the command's usage until told to stop. Returns whether any process is still
 * running. */
static bool watch(const supervisor_options *options, process_tree *tree, pid_t first,
                  supervisor_report *report)
{
    struct pollfd stop_pipe = {.fd = STOP_PIPE, .events = POLLIN};
    for (bool is_called_off = false; !is_called_off;) {
        is_called_off = poll(&stop_pipe, 1, TICK_MS) > 0;
        bool is_alive = reap(first, &report->wait_status);
        if (options->is_watched) {
            publish(&report->command, process_tree_usage(tree));
            publish(&report->supervisor, process_tree_own_usage());
        }
        report->seen_ns = clock_now_ns(CLOCK_MONOTONIC);
        if (!is_alive) {
            report->has_ended = true;
            poll(&stop_pipe, 1, -1);
            return false;
        }
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void supervisor_serve(const supervisor_options *options, int stop_pipe, supervisor_report *report)
{
    /* What kills us by name, group or session must not kill the supervisor too. */
    prctl(PR_SET_NAME, "sect-keeper");
    setsid();
    signal(SIGCHLD, SIG_DFL);
    arrange_descriptors(stop_pipe);
    pid_t first = -1;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
        first = start(options->arguments, report);
    else
        report->start_error = errno;
    process_tree tree = {0};
    if (watch(options, &tree, first, report))
        report->has_survivors = !process_tree_end(&tree);
    if (options->scratch)
        nftw(options->scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}
