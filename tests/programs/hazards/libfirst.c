/* Has the size and layout of libsecond.so, so that one can take the other's address. */
#include "workload.h"

void first_work(double seconds)
{
    BURN(seconds);
}
