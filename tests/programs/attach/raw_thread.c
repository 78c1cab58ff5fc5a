/* Spins in a thread that the C library does not know of, until its input ends; and meanwhile, for
 * a while, in an ordinary one. Prints its truth. */
#include <sched.h>
#include <unistd.h>

#include "truth/truth.h"

static _Atomic int must_stop;
static _Atomic double raw_seconds;

DISTINCT static int in_raw_thread(void *unused)
{
    (void)unused;
    while (!must_stop)
        BURN(0.01);
    raw_seconds = thread_seconds();
    return 0;
}

DISTINCT static void in_main_thread(void)
{
    BURN(0.1);
}

int main(void)
{
    static _Alignas(16) char stack[1 << 16];
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    CHECK(clone(in_raw_thread, stack + sizeof stack, flags, NULL) > 0);
    in_main_thread();
    while (getchar() != EOF)
        continue;
    for (must_stop = 1; raw_seconds == 0;)
        usleep(1000);
    truth_add("function", "in_raw_thread", raw_seconds);
    truth_print();
    return 0;
}
