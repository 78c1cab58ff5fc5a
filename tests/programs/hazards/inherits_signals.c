/* Blocks and ignores SIGURG, and prints what becomes of that in each kind of offspring. */
#include "hazard.h"

static void *print_state(void *who)
{
    struct sigaction action;
    CHECK(sigaction(SIGURG, NULL, &action) == 0);
    printf("%s: blocked %d, ignored %d\n", (char *)who, is_blocked(SIGURG),
           action.sa_handler == SIG_IGN);
    return NULL;
}

static void start_thread_with_mask(int blocked, char *who)
{
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t mask = only_signal(blocked);
    pthread_attr_init(&attributes);
#if __GLIBC_PREREQ(2, 32)
    CHECK(pthread_attr_setsigmask_np(&attributes, &mask) == 0);
    CHECK(pthread_create(&thread, &attributes, print_state, who) == 0);
#else
    sigset_t own;
    CHECK(pthread_sigmask(SIG_SETMASK, &mask, &own) == 0);
    CHECK(pthread_create(&thread, &attributes, print_state, who) == 0);
    CHECK(pthread_sigmask(SIG_SETMASK, &own, NULL) == 0);
#endif
    join_thread(thread);
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        print_state("after exec");
        work(1);
        return 0;
    }
    start_thread_with_mask(SIGURG, "thread that starts blocked");
    mask_signal(SIG_BLOCK, SIGURG);
    handle_signal(SIGURG, SIG_IGN, 0);
    join_thread(start_thread(print_state, "thread"));
    start_thread_with_mask(SIGUSR1, "thread that starts unblocked");

    pid_t child = fork();
    if (child == 0) {
        print_state("forked");
        _exit(0);
    }
    wait_for_success(child);
    execl(SELF, argv[0], "replaced", NULL);
    return 1;
}
