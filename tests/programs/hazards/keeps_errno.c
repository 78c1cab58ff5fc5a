/* Watches errno and the rounding mode while it is sampled, also after it has closed the
 * descriptors that a profiler needs, whose calls then fail. */
#include <fenv.h>

#include "hazard.h"

int main(void)
{
    volatile int *error = &errno;
    CHECK(fesetround(FE_UPWARD) == 0);
    for (int piece = 0; piece < 2; piece++) {
        *error = EDOM;
        work(2);
        CHECK(*error == EDOM && fegetround() == FE_UPWARD);
        closefrom(STDERR_FILENO + 1);
    }
}
