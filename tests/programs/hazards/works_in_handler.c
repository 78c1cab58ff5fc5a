/* Works inside a signal handler that blocks every other signal. Later it handles SIGURG, which
 * that handler must then hold back. */
#include "hazard.h"

static volatile sig_atomic_t handles_urgent, received;

static void count(int number)
{
    (void)number;
    received++;
}

static void on_signal(int number)
{
    (void)number;
    if (handles_urgent)
        CHECK(kill(getpid(), SIGURG) == 0 && !received);
    else
        work(1);
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_signal}, seen;
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && sigismember(&seen.sa_mask, SIGURG));

    handle_signal(SIGURG, count, 0);
    handles_urgent = true;
    CHECK(raise(SIGUSR1) == 0 && received);
}
