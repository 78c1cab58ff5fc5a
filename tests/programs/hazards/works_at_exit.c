/* Works in an exit handler while another thread lives, and then aborts if given an argument. */
#include "hazard.h"

static bool aborts;

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void work_last(void)
{
    work(1);
    if (aborts)
        abort();
}

int main(int argc, char **argv)
{
    (void)argv;
    aborts = argc > 1;
    start_thread(idle, NULL);
    CHECK(atexit(work_last) == 0);
}
