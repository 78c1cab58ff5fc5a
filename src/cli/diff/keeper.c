#include "cli/diff/keeper.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/child.h"
#include "synth/background/process_tree.h"

/* Returns whether any process is left. A command may signal its whole group, so only a SIGTERM from
 * the caller counts. */
static bool watch(pid_t caller, pid_t child, int *child_status)
{
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int status;
        pid_t ended;
        while ((ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
            if (ended == child)
                *child_status = status;
        if (ended < 0)
            return false;
        if (*child_status || getppid() != caller)
            return true;
        siginfo_t received;
        if (sigwaitinfo(&all, &received) == SIGTERM && received.si_pid == caller)
            return true;
    }
}

/* Returns only in the child. */
static void become_keeper(pid_t caller)
{
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* No other signal wakes a keeper that is stopped. */
    pid_t child = fork();
    if (child == 0)
        return;
    if (child < 0)
        _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, "keeper"); /* So that what kills sect by name leaves it to tidy up. */
    int status = 0;
    process_tree tree = {0};
    if (watch(caller, child, &status)) {
        if (process_tree_is_visible())
            process_tree_end(&tree);
        else
            kill(0, SIGKILL);
    }
    _exit(child_imitate_ending(status));
}

pid_t keeper_fork(void)
{
    sigset_t all, original_mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &original_mask);
    pid_t caller = getpid(), keeper = fork();
    if (keeper == 0) {
        become_keeper(caller);
        return 0;
    }
    if (keeper > 0)
        setpgid(keeper, keeper); /* Whichever of the two gets there first. */
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    return keeper;
}

void keeper_dismiss(pid_t keeper)
{
    kill(keeper, SIGTERM);
    kill(keeper, SIGCONT);
    waitpid(keeper, NULL, 0);
}
