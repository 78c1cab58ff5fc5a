#include "cli/common/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"

/* All but those of job control, with which a shell must see this process stop too. */
static sigset_t held_signals(void)
{
    sigset_t held;
    sigfillset(&held);
    sigdelset(&held, SIGTSTP);
    sigdelset(&held, SIGTTIN);
    sigdelset(&held, SIGTTOU);
    return held;
}

/* The far end of a pipe must see it close when the program closes it. And were stderr closed, the
 * next file opened would take its number, and our messages. */
static void release_descriptors(void)
{
    closefrom(STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        dup2(null, STDERR_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

pid_t child_fork(void)
{
    sigset_t held = held_signals(), original_mask;
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    /* While SIGCHLD is ignored, the kernel discards a child's status. */
    sighandler_t original_action = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGCHLD, original_action);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
    } else if (child > 0) {
        release_descriptors();
    }
    return child;
}

/* Whether the child received this signal too, so that it must not be forwarded: a second Ctrl-C
 * means "now" to many programs. A terminal signals its whole foreground group, but sends a hang-up
 * only to the session leader. */
static bool child_has_it_too(pid_t child, const siginfo_t *received)
{
    if (received->si_code != SI_KERNEL)
        return received->si_pid == child;
    int number = received->si_signo;
    bool to_group = number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
                    (number == SIGHUP && getsid(0) != getpid());
    return to_group && getpgid(child) == getpgrp();
}

static bool is_same_file(int directory, const char *path, const struct stat *file)
{
    struct stat found;
    return fstatat(directory, path, &found, 0) == 0 && found.st_dev == file->st_dev &&
           found.st_ino == file->st_ino;
}

/* False too if the child's descriptors are hidden from us. */
static bool has_closed(pid_t child, const struct stat *file)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", child);
    DIR *listing = opendir(path);
    if (!listing)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) && !is_same_file(dirfd(listing), entry->d_name, file))
        continue;
    closedir(listing);
    return !entry;
}

/* Whoever reads a pipe or a socket waits for it to close, so we let go of ours when the child has.
 * A child that closes it as it exits is gone by the second look, and still gets its summary.
 * Returns whether to look again. */
static bool watch_stderr(pid_t child, bool *was_closed)
{
    struct stat ours;
    pid_t session = tcgetsid(STDERR_FILENO); /* Its leader holds a terminal open anyway. */
    bool is_only_our_terminal = isatty(STDERR_FILENO) && (session < 0 || session == getpid());
    if (fstat(STDERR_FILENO, &ours) ||
        !(S_ISFIFO(ours.st_mode) || S_ISSOCK(ours.st_mode) || is_only_our_terminal))
        return false;
    bool is_closed = has_closed(child, &ours);
    if (is_closed && *was_closed)
        dup2(STDOUT_FILENO, STDERR_FILENO); /* That is /dev/null. */
    *was_closed = is_closed;
    return true;
}

/* Writing a report can raise these, and they are not meant for the child. */
static bool is_our_own(const siginfo_t *received)
{
    return (received->si_signo == SIGPIPE || received->si_signo == SIGXFSZ) &&
           received->si_pid == getpid();
}

bool child_wait_until(pid_t child, uint64_t until_ns, int *wait_status)
{
    const uint64_t between_looks_ns = 150 * NS_PER_MS;
    static bool is_watching = true, was_closed;
    sigset_t held = held_signals();
    *wait_status = 0;
    while (waitpid(child, wait_status, WNOHANG) == 0) {
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        if (now_ns >= until_ns)
            return false;
        uint64_t pause_ns = MIN(until_ns - now_ns, is_watching ? between_looks_ns : INT64_MAX);
        struct timespec pause = {(time_t)(pause_ns / NS_PER_SECOND),
                                 (long)(pause_ns % NS_PER_SECOND)};
        siginfo_t received;
        int number = sigtimedwait(&held, &received, &pause);
        if (number < 0 && errno == EAGAIN)
            is_watching = watch_stderr(child, &was_closed);
        else if (number > 0 && number != SIGCHLD && !is_our_own(&received) &&
                 !child_has_it_too(child, &received))
            kill(child, number);
    }
    return true;
}

int child_wait(pid_t child)
{
    int status;
    child_wait_until(child, UINT64_MAX, &status);
    return status;
}

int child_imitate_ending(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);

    int number = WTERMSIG(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* A core of ours would replace the program's. */
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number; /* A container's first process cannot end itself by a signal. */
}
