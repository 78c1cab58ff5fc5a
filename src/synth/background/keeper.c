#include "synth/background/keeper.h"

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

enum { LEASH = STDERR_FILENO + 1, TICK_MS = 10, GRACE_MS = 1000, PATIENCE_MS = 5000 };

/* What the command will inherit, and the leash. */
static void arrange_descriptors(int leash)
{
    leash = fcntl(leash, F_DUPFD, LEASH);
    int null = fcntl(open("/dev/null", O_RDWR), F_DUPFD, LEASH);
    /* Were stderr closed, a descriptor of ours would have its number. */
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        dup2(null, STDERR_FILENO);
    dup2(null, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(leash, LEASH);
    closefrom(LEASH + 1);
}

/* In a group of its own, a script's `kill 0` ends only the script. */
static pid_t start(const char *const *arguments, keeper_report *report)
{
    pid_t child = fork();
    if (child == 0) {
        close(LEASH);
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

/* Whether any are left. */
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

/* Whether any are left when we are called off. */
static bool watch(const keeper_orders *orders, process_tree *tree, pid_t first,
                  keeper_report *report)
{
    struct pollfd leash = {.fd = LEASH, .events = POLLIN};
    for (bool is_called_off = false; !is_called_off;) {
        is_called_off = poll(&leash, 1, TICK_MS) > 0;
        bool is_alive = reap(first, &report->wait_status);
        if (orders->is_watched) {
            publish(&report->command, process_tree_usage(tree));
            publish(&report->keeper, process_tree_own_usage());
        }
        report->seen_ns = clock_now_ns(CLOCK_MONOTONIC);
        if (!is_alive) {
            report->has_ended = true;
            poll(&leash, 1, -1);
            return false;
        }
    }
    return true;
}

/* Killing is repeated, since they may fork meanwhile. One that runs as another user outlasts it. */
static bool stop_all(process_tree *tree)
{
    process_tree_signal(tree, SIGTERM);
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    for (atomic_int ignored; reap(0, &ignored); poll(NULL, 0, TICK_MS)) {
        uint64_t waited_ms = (clock_now_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS;
        if (waited_ms > GRACE_MS)
            process_tree_signal(tree, SIGKILL);
        if (waited_ms > PATIENCE_MS)
            return false;
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void keeper_serve(const keeper_orders *orders, int leash, keeper_report *report)
{
    /* What kills us by name, group or session must not kill the keeper too. */
    prctl(PR_SET_NAME, "sect-keeper");
    setsid();
    signal(SIGCHLD, SIG_DFL);
    arrange_descriptors(leash);
    pid_t first = -1;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
        first = start(orders->arguments, report);
    else
        report->start_error = errno;
    process_tree tree = {0};
    if (watch(orders, &tree, first, report))
        report->has_survivors = !stop_all(&tree);
    if (orders->scratch)
        nftw(orders->scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}
