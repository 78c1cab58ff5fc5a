/* Makes perf_event_open fail with the error that its first argument names, by a seccomp filter.
 * Then it runs the rest of its arguments as a command, or else works, in a new thread too. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "hazard.h"

static const struct {
    const char *name;
    int number;
} errors[] = {{"EPERM", EPERM}, {"EACCES", EACCES}, {"ENOSYS", ENOSYS}, {"ENOENT", ENOENT}};

static void deny_events(int error)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) == -1 && errno == error);
}

static void *work_half(void *unused)
{
    work(2);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    deny_events(ROW_NAMED(errors, argv[1])->number);
    if (argc > 2)
        CHECK(execvp(argv[2], argv + 2) == 0);
    work_half(NULL);
    join_thread(start_thread(work_half, NULL));
}
