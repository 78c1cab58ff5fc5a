/* Starts a working thread in its constructor, and waits for it there. */
#include "hazard.h"

static void *work_early(void *unused)
{
    work(1);
    return unused;
}

__attribute__((constructor)) static void construct(void)
{
    mask_signal(SIG_UNBLOCK, SIGUSR1);
    join_thread(start_thread(work_early, NULL));
}
