/* Makes children behind the C library's back. They use what a profiler wraps, and must leave
 * their parent's recording and signal state alone. */
#include <sched.h>
#include <stdalign.h>
#include <sys/syscall.h>

#include "hazard.h"

static volatile sig_atomic_t received;

static void count(int number)
{
    (void)number;
    received++;
}

/* What the child of a process launcher does before exec. */
static int reset_signals_and_exit(void *unused)
{
    (void)unused;
    handle_signal(SIGURG, SIG_DFL, 0);
    block_all_signals();
    closefrom(STDERR_FILENO + 1);
    _exit(0);
}

int main(void)
{
    static alignas(16) char stack[1 << 18];
    handle_signal(SIGURG, count, 0);
    work(2);

    pid_t copy = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (copy == 0) {
        BURN(0.01);
        exit(0);
    }
    wait_for_success(copy);
    wait_for_success(clone(reset_signals_and_exit, stack + sizeof stack,
                           CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));

    CHECK(!is_blocked(SIGURG));
    CHECK(raise(SIGURG) == 0 && received == 1);
    work(2);
}
