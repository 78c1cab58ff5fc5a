/* Does all its work in threads that live for less than a kernel tick. */
#include "hazard.h"

enum { PIECES = 100 };

static void *work_briefly(void *unused)
{
    work(PIECES);
    return unused;
}

int main(void)
{
    for (int i = 0; i < PIECES; i++)
        join_thread(start_thread(work_briefly, NULL));
}
