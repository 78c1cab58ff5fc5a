#include "cli/common/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* A terminal signals its whole foreground group, but tells only a session's leader that it has
 * hung up. A second Ctrl-C means "now" to many programs, so the first must not come twice. */
static bool child_has_it_too(pid_t child, const siginfo_t *received)
{
    if (received->si_code != SI_KERNEL)
        return received->si_pid == child;
    int number = received->si_signo;
    bool to_group = number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
                    (number == SIGHUP && getsid(0) != getpid());
    return to_group && getpgid(child) == getpgrp();
}

int child_wait(pid_t child)
{
    sigset_t held = held_signals();
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        int number = sigwaitinfo(&held, &received);
        if (number > 0 && number != SIGCHLD && !child_has_it_too(child, &received))
            kill(child, number);
    }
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
