/* Spends its time in the vDSO. */
#include "hazard.h"

DISTINCT static void read_clock(void)
{
    REPEAT_FOR(0.1)
        for (int i = 0; i < 2000; i++)
            seconds_by(CLOCK_MONOTONIC);
}

int main(void)
{
    read_clock();
}
