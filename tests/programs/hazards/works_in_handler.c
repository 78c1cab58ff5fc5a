/* Works inside a signal handler that blocks every other signal. */
#include "hazard.h"

static void on_signal(int number)
{
    (void)number;
    work(1);
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_signal}, seen;
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && sigismember(&seen.sa_mask, SIGURG));
}
