/* Sleeps in every way between bursts of work. No sleep may be interrupted. */
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/timerfd.h>

#include "hazard.h"

enum { NAP_NS = 100000, ROUNDS = 150 };

static const struct timespec nap = {.tv_nsec = NAP_NS};
static int poller, timer;
static sem_t never_posted;

static void sleep_in_every_way(int round)
{
    struct epoll_event event;
    struct timespec until;
    unsigned long long expirations;
    sigset_t nothing = only_signal(SIGUSR1);

    switch (round % 7) {
    case 0:
        CHECK(nanosleep(&nap, NULL) == 0);
        break;
    case 1:
        CHECK(poll(NULL, 0, 1) == 0);
        break;
    case 2:
        CHECK(epoll_wait(poller, &event, 1, 1) == 0);
        break;
    case 3:
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, NAP_NS / 1000}) == 0);
        break;
    case 4:
        CHECK(ppoll(NULL, 0, &nap, &nothing) == 0);
        break;
    case 5:
        CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = nap}, NULL) == 0);
        CHECK(read(timer, &expirations, sizeof expirations) == sizeof expirations);
        break;
    default:
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += until.tv_nsec < 1000000000 - NAP_NS ? NAP_NS : 0;
        CHECK(sem_timedwait(&never_posted, &until) == -1 && errno == ETIMEDOUT);
    }
}

int main(void)
{
    poller = epoll_create1(0);
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    sem_init(&never_posted, false, 0);
    for (int round = 0; round < 7 * ROUNDS; round++) {
        BURN(0.00005);
        sleep_in_every_way(round);
    }
    work(1);
}
