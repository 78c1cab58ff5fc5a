/* Counts the SIGINTs that reach it. With an argument, it first leaves its process group. */
#include <signal.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
    (void)argv;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    signal(SIGTTOU, SIG_IGN);
    CHECK(argc == 1 || setpgid(0, 0) == 0);
    /* Stopping the parent until the first is taken keeps a second from merging with it. */
    if (argc == 1)
        kill(getppid(), SIGSTOP);
    puts("ready");
    fflush(stdout);

    int count = sigwaitinfo(&interrupt, NULL) == SIGINT;
    kill(getppid(), SIGCONT);
    while (sigtimedwait(&interrupt, NULL, &(struct timespec){.tv_nsec = 200000000}) == SIGINT)
        count++;
    printf("interrupts: %d\n", count);
    return 5;
}
