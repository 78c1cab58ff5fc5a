/* Handles every signal that a profiler might want, and counts: all of its own, and no others. */
#include "hazard.h"

enum { ROUNDS = 3000 };

static volatile sig_atomic_t received[NSIG];

static void count(int number, siginfo_t *details, void *context)
{
    CHECK(context && details->si_signo == number && details->si_pid == getpid());
    received[number]++;
}

int main(void)
{
    const int numbers[] = {SIGPROF, SIGALRM, SIGVTALRM, SIGIO,        SIGURG,
                           SIGTRAP, SIGUSR1, SIGRTMIN,  SIGRTMIN + 1, SIGRTMAX};
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        CHECK(sigaction(numbers[i], &action, NULL) == 0);
    work(1);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        for (int round = 0; round < (numbers[i] == SIGURG ? ROUNDS : 10); round++) {
            CHECK(raise(numbers[i]) == 0 && kill(getpid(), numbers[i]) == 0);
            CHECK(sigqueue(getpid(), numbers[i], (union sigval){0}) == 0);
        }
        printf("signal %d came %d times\n", numbers[i], received[numbers[i]]);
    }
}
