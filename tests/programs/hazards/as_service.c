/* Runs a command under a filter like systemd's SystemCallFilter=@system-service. It kills for the
 * calls that a profiler might want and that an ordinary service is not allowed. */
#include "sandbox.h"

#define KILL_ON(call) ON_CALL(call, SECCOMP_RET_KILL_PROCESS)

int main(int argc, char **argv)
{
    struct sock_filter rules[] = {
        LOAD_CALL,       KILL_ON(perf_event_open), KILL_ON(ptrace),
        KILL_ON(bpf),    KILL_ON(pidfd_getfd),     KILL_ON(mincore),
        KILL_ON(syslog), KILL_ON(seccomp),         OTHERWISE(SECCOMP_RET_ALLOW),
    };
    CHECK(argc > 1);
    install_filter(rules, COUNT_OF(rules));
    CHECK(execvp(argv[1], argv + 1) == 0);
}
