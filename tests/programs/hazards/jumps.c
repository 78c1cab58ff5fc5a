/* Leaves calls by longjmp, and signal handlers by siglongjmp, at any moment of a sample. */
#include <setjmp.h>
#include <sys/time.h>

#include "hazard.h"

static sigjmp_buf interrupted;
static jmp_buf top;

DISTINCT static void descend(int depth)
{
    if (depth == 0)
        longjmp(top, 1);
    if (depth > 0)
        descend(depth - 1);
}

static void jump_out(int number)
{
    siglongjmp(interrupted, number);
}

int main(void)
{
    static double deadline;
    deadline = thread_seconds() + 0.1;
    handle_signal(SIGALRM, jump_out, 0);
    if (!sigsetjmp(interrupted, true))
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 170}, {0, 170}}, NULL) == 0);
    while (thread_seconds() < deadline)
        if (!setjmp(top))
            descend(200);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    work(1);
}
