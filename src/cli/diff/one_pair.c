#include "cli/diff/one_pair.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "cli/diff/keeper.h"

enum {
    /* Longer turns cancel less drift. Shorter ones spend more of their time refilling the caches,
     * which hides changes in cache misses. docs/internals/noise.md has the measurements. */
    TURN_NS = 10 * NS_PER_MS,
    STDERR_KEPT = 4096, /* Only its last line is ever shown. */
    EXIT_NOT_RUN = 127  /* As in a shell. */
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static sigset_t original_mask, held;

/* One command, with all that it starts. */
typedef struct {
    pid_t pid; /* Of its keeper and its process group; 0 until it starts. */
    bool has_ended;
    int status;
    int errors; /* A file in memory that takes its stderr. */
} runner;

void one_pair_hold_signals(void)
{
    signal(SIGCHLD, SIG_DFL); /* While it is ignored, the kernel discards a child's status. */
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, ending_signals[i]);
    }
    sigprocmask(SIG_BLOCK, &held, &original_mask);
}

void one_pair_release_signals(void)
{
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

static void become_recorder(const pair_plan *plan, unsigned side, int errors, int cpu)
{
    one_pair_release_signals();
    if (cpu >= 0) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    dup2(errors, STDERR_FILENO);
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
    execl("/proc/self/exe", "sect", "record", plan->record_flag ?: "-q", "-qo",
          plan->directories[side], "/bin/sh", "-c", plan->commands[side], NULL);
    _exit(EXIT_NOT_RUN);
}

static bool start(runner *self, const pair_plan *plan, unsigned side, int cpu, failure *why)
{
    self->errors = memfd_create("stderr", MFD_CLOEXEC);
    pid_t child = self->errors < 0 ? -1 : keeper_fork();
    if (child < 0)
        return fail(why, "cannot start a command (%s): check ulimit -u and -n", strerror(errno));
    if (child == 0)
        become_recorder(plan, side, self->errors, cpu);
    self->pid = child;
    return true;
}

static bool is_alive(runner *self)
{
    if (self->pid && !self->has_ended)
        self->has_ended = waitpid(self->pid, &self->status, WNOHANG) != 0;
    return self->pid && !self->has_ended;
}

/* Waits until the turn is over or the command has ended. Returns false if this process is told to
 * end, and leaves that signal pending. */
static bool wait_one_turn(runner *self)
{
    uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC) + TURN_NS;
    for (uint64_t now_ns; is_alive(self) && (now_ns = clock_now_ns(CLOCK_MONOTONIC)) < end_ns;) {
        int number =
            sigtimedwait(&held, NULL, &(struct timespec){.tv_nsec = (long)(end_ns - now_ns)});
        if (number > 0 && number != SIGCHLD) {
            raise(number);
            return false;
        }
    }
    return true;
}

static void end(runner *self)
{
    if (is_alive(self))
        keeper_dismiss(self->pid);
    if (self->errors >= 0)
        close(self->errors);
}

/* A command that writes without end would otherwise fill the machine's memory. */
static void forget_old_errors(const runner *self)
{
    struct stat file;
    if (fstat(self->errors, &file) == 0 && file.st_size > STDERR_KEPT)
        fallocate(self->errors, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  file.st_size - STDERR_KEPT);
}

static void read_last_line(int file, char *line, size_t size)
{
    off_t from = MAX(lseek(file, 0, SEEK_END) - (off_t)size + 1, 0);
    ssize_t length = pread(file, line, size - 1, from);
    length = MAX(length, 0);
    while (length && line[length - 1] == '\n')
        length--;
    line[length] = '\0';
    const char *before = memrchr(line, '\n', (size_t)length);
    if (before)
        memmove(line, before + 1, (size_t)(line + length - before));
}

static pair_outcome explain_failure(const pair_plan *plan, const runner *self, unsigned side,
                                    failure *why)
{
    char said[200];
    read_last_line(self->errors, said, sizeof said);
    bool exited = WIFEXITED(self->status);
    int number = exited ? WEXITSTATUS(self->status) : WTERMSIG(self->status);
    bool may_clash = plan->pairing != PAIRING_SEQUENTIAL && !(exited && number == EXIT_NOT_RUN);
    fail(why, "the %s command %s %d%s%s%s: both must exit with 0%s", side == OLD ? "old" : "new",
         exited ? "exited with" : "was killed by signal", number, *said ? " (" : "", said,
         *said ? ")" : "",
         may_clash ? "; if they cannot run beside each other, add --sequential" : "");
    return PAIR_FAILED;
}

static pair_outcome explain_lateness(runner runners[SIDES], failure *why)
{
    bool is_old = is_alive(&runners[OLD]), is_new = is_alive(&runners[NEW]);
    fail(why,
         "%s had not ended at the time limit: raise --time-limit, and see that no process hangs or "
         "stays in the background",
         is_old == is_new ? "the two commands"
         : is_old         ? "the old command"
                          : "the new command");
    return PAIR_LATE;
}

static pair_outcome supervise(const pair_plan *plan, runner runners[SIDES], failure *why)
{
    /* The scheduler has put this process on a CPU that had room. */
    int cpu = plan->on_one_cpu ? sched_getcpu() : -1;
    unsigned side = plan->first;
    if (plan->pairing == PAIRING_TOGETHER && (!start(&runners[side], plan, side, cpu, why) ||
                                              !start(&runners[!side], plan, !side, cpu, why)))
        return PAIR_FAILED;
    while (!runners[OLD].has_ended || !runners[NEW].has_ended) {
        runner *current = &runners[side], *other = &runners[!side];
        if (!current->pid && !start(current, plan, side, cpu, why))
            return PAIR_FAILED;
        if (!wait_one_turn(current))
            return PAIR_INTERRUPTED;
        if (current->has_ended && current->status)
            return explain_failure(plan, current, side, why);
        if (clock_now_ns(CLOCK_MONOTONIC) > plan->deadline_ns)
            return explain_lateness(runners, why);
        forget_old_errors(&runners[OLD]);
        forget_old_errors(&runners[NEW]);
        plan->tick(plan->context);
        if (other->has_ended || (plan->pairing == PAIRING_SEQUENTIAL && !current->has_ended))
            continue;
        if (plan->pairing == PAIRING_TURNS && !current->has_ended)
            kill(-current->pid, SIGSTOP);
        if (plan->pairing == PAIRING_TURNS && other->pid)
            kill(-other->pid, SIGCONT);
        side = !side;
    }
    return PAIR_DONE;
}

pair_outcome one_pair_run(const pair_plan *plan, failure *why)
{
    runner runners[SIDES] = {{.errors = -1}, {.errors = -1}};
    pair_outcome outcome = supervise(plan, runners, why);
    end(&runners[OLD]);
    end(&runners[NEW]);
    return outcome;
}
