/* Works 10,000 calls deep. */
#include "hazard.h"

DISTINCT static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        work(1);
}

int main(void)
{
    descend(10000);
}
