/* Forbids itself the time-stamp counter, which the vDSO's clock reads, and goes on computing. */
#include <sys/prctl.h>

#include "hazard.h"

int main(void)
{
    work(1);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    for (volatile int i = 0; i < 20000000; i++)
        continue;
}
