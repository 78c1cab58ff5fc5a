/* Computes, and never sleeps. */
#include "workload.h"

int main(void)
{
    BURN(0.3);
}
