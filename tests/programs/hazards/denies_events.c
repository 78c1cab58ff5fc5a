/* Makes perf_event_open fail with the error that its first argument names, by a seccomp filter.
 * Then it runs the rest of its arguments as a command, or else works, in a new thread too. */
#include "sandbox.h"

static const struct {
    const char *name;
    int number;
} errors[] = {{"EPERM", EPERM}, {"EACCES", EACCES}, {"ENOSYS", ENOSYS}, {"ENOENT", ENOENT}};

static void *work_half(void *unused)
{
    work(2);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    int error = ROW_NAMED(errors, argv[1])->number;
    deny_events(SECCOMP_RET_ERRNO | error);
    CHECK(syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) == -1 && errno == error);
    if (argc > 2)
        CHECK(execvp(argv[2], argv + 2) == 0);
    work_half(NULL);
    join_thread(start_thread(work_half, NULL));
}
