/* Has interval timers of its own, which interrupt its work and whatever samples it. */
#include <sys/time.h>

#include "hazard.h"

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
    received[number]++;
}

int main(void)
{
    const int signal_of[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    for (int timer = 0; timer < (int)COUNT_OF(signal_of); timer++) {
        handle_signal(signal_of[timer], count, SA_RESTART);
        CHECK(setitimer(timer, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL) == 0);
    }
    work(1);
    while (!received[SIGALRM] || !received[SIGVTALRM] || !received[SIGPROF])
        BURN(0.001);
}
