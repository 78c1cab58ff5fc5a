/* After its work, has the kernel kill it for any system call that it does not need. */
#include "sandbox.h"

int main(void)
{
    struct sock_filter rules[] = {
        LOAD_CALL,
        ON_CALL(clock_gettime, SECCOMP_RET_ALLOW),
        ON_CALL(write, SECCOMP_RET_ALLOW),
        ON_CALL(exit_group, SECCOMP_RET_ALLOW),
        OTHERWISE(SECCOMP_RET_KILL_PROCESS),
    };
    work(1);
    install_filter(rules, COUNT_OF(rules));
    BURN(0.02);
    puts("done");
}
