/* usage: forbids_calls kill|trap FIRST LAST exit|fork|exec|run [COMMAND...]
 *
 * Installs a seccomp filter against the system calls with the numbers FIRST to LAST, and goes on
 * as the next argument says. It makes as few calls as it can, so that it survives most filters. */
#include <linux/futex.h>

#include "sandbox.h"

/* Long enough for a tick, and for an interval of a millisecond. */
static void *spin(void *unused)
{
    double until = seconds_by(CLOCK_MONOTONIC) + (work_seconds < 0.1 ? 0 : 0.005);
    while (seconds_by(CLOCK_MONOTONIC) < until)
        continue;
    return unused;
}

static void only_exit(void)
{
    spin(NULL);
}

static void start_thread_and_child(void)
{
    pthread_t thread = start_thread(spin, NULL);
    pid_t child = fork();
    if (child == 0)
        exit(spin(NULL) != NULL);
    wait_for_success(child);
    /* Joining makes this call only if the thread still runs, and every run must make the same. */
    syscall(SYS_futex, &child, FUTEX_WAKE, 0);
    join_thread(thread);
}

static void execute_itself(void)
{
    CHECK(execl(SELF, "forbids_calls", NULL) == 0);
}

static const variant variants[] = {
    {"exit", only_exit}, {"fork", start_thread_and_child}, {"exec", execute_itself}};

int main(int argc, char **argv)
{
    if (argc == 1)
        return spin(NULL) != NULL;
    CHECK(argc >= 5);
    struct sock_filter rules[] = {
        LOAD_CALL,
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, strtoul(argv[2], NULL, 10), 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, strtoul(argv[3], NULL, 10), 1, 0),
        OTHERWISE(strcmp(argv[1], "trap") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_TRAP),
        OTHERWISE(SECCOMP_RET_ALLOW),
    };
    install_filter(rules, COUNT_OF(rules));
    if (argc > 5)
        CHECK(execvp(argv[5], argv + 5) == 0);
    ROW_NAMED(variants, argv[4])->run();
}
