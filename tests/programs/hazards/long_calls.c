/* Makes system calls that are long enough for a sample to fall due, and that a pending signal
 * would cut short. */
#include <poll.h>
#include <sys/random.h>

#include "hazard.h"

static char buffer[8 << 20];

int main(void)
{
    int zeros = open("/dev/zero", O_RDONLY), ends[2];
    REPEAT_FOR(0.05)
        CHECK(read(zeros, buffer, sizeof buffer) == sizeof buffer);
    REPEAT_FOR(0.05)
        CHECK(getrandom(buffer, sizeof buffer / 8, 0) == sizeof buffer / 8);

    /* Busy in the kernel, and then asleep in the same call. */
    struct pollfd idle[1000];
    CHECK(pipe(ends) == 0);
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        idle[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    REPEAT_FOR(0.05)
        CHECK(ppoll(idle, COUNT_OF(idle), &(struct timespec){.tv_nsec = 50000}, NULL) == 0);
    work(1);
}
