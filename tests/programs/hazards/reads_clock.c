/* Spends its time in the vDSO. */
#include "hazard.h"

DISTINCT static void read_clock(void)
{
    MEASURED(FIRST_FUNCTION)
        REPEAT_FOR(work_seconds)
            for (int i = 0; i < 2000; i++)
                seconds_by(CLOCK_MONOTONIC);
}

int main(void)
{
    read_clock();
}
