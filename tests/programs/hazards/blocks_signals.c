/* Blocks every signal, works in threads, and then looks for signals: there is only its own. */
#include <sys/signalfd.h>

#include "hazard.h"

static void *work_and_look(void *all)
{
    sigset_t pending = {0};
    struct signalfd_siginfo details;
    int queue = signalfd(-1, all, SFD_NONBLOCK);
    work(THREADS + 1);
    CHECK(is_blocked(SIGURG) && is_blocked(SIGPROF));
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    REPEAT_FOR(0.02) {
        CHECK(read(queue, &details, sizeof details) == -1 && errno == EAGAIN);
        CHECK(sigtimedwait(all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
    }
    return NULL;
}

static void *wait_for_signal(void *all)
{
    int number;
    BURN(0.01);
    CHECK(sigwait(all, &number) == 0);
    printf("got %s\n", sigabbrev_np(number));
    return NULL;
}

int main(void)
{
    sigset_t all = block_all_signals();
    pthread_t waiter = start_thread(wait_for_signal, &all);
    run_in_threads(work_and_look, &all);
    work_and_look(&all);
    CHECK(kill(getpid(), SIGTERM) == 0);
    join_thread(waiter);
}
