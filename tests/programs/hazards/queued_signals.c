/* Another process queues numbered real-time signals while this one works, and then while it sleeps.
 * Each must arrive once, and in order. */
#include "hazard.h"

enum { SIGNALS = 10000, BURST = 20, KINDS = 2 };

static volatile sig_atomic_t received[KINDS], out_of_order;

static void count(int number, siginfo_t *details, void *context)
{
    (void)context;
    out_of_order += details->si_value.sival_int != received[number - SIGRTMIN]++;
}

static void send_all(pid_t receiver)
{
    for (int i = 0; i < SIGNALS * KINDS; i++) {
        while (sigqueue(receiver, SIGRTMIN + i % KINDS, (union sigval){.sival_int = i / KINDS}))
            CHECK(errno == EAGAIN);
        if (i % BURST == 0)
            usleep(100);
    }
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO | SA_RESTART};
    CHECK(sigaction(SIGRTMIN, &action, NULL) == 0);
    action.sa_flags = SA_SIGINFO;
    CHECK(sigaction(SIGRTMIN + 1, &action, NULL) == 0);
    work(1);
    pid_t sender = fork();
    if (sender == 0) {
        send_all(getppid());
        exit(0);
    }
    while (received[0] < SIGNALS / 2)
        continue;
    int status;
    while (waitpid(sender, &status, 0) < 0)
        CHECK(errno == EINTR);
    printf("status %d; received %d and %d, and %d out of order\n", status, received[0], received[1],
           out_of_order);
}
