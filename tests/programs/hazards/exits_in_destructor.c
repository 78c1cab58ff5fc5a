/* One thread exits while another is on its way out, and that one's exit handler waits for it. */
#include <stdatomic.h>

#include "hazard.h"

static pthread_t second;
static _Atomic bool is_exiting;

static void *end_meanwhile(void *unused)
{
    (void)unused;
    while (!is_exiting)
        usleep(100);
    usleep(1000);
    _exit(7);
}

static void wait_for_second(void)
{
    join_thread(second);
}

int main(void)
{
    second = start_thread(end_meanwhile, NULL);
    CHECK(atexit(wait_for_second) == 0);
    work(1);
    is_exiting = true;
}
