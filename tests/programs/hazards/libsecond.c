/* Has the size and layout of libfirst.so, so that one can take the other's address. */
#include "workload.h"

void second_work(double seconds)
{
    BURN(seconds);
}
