/* Takes its time while it is being relocated, constructed and destroyed. */
#include "hazard.h"

static int answer(void)
{
    return 42;
}

/* Runs before the library's own calls are bound, so it cannot read a clock. */
__attribute__((used)) static int (*choose_answer(void))(void)
{
    for (volatile int step = 0; step < 10000000; step++) {
    }
    return answer;
}

static int chosen_answer(void) __attribute__((ifunc("choose_answer")));

int slow_answer(void)
{
    return chosen_answer();
}

__attribute__((constructor)) DISTINCT static void construct(void)
{
    MEASURED(FIRST_FUNCTION)
        BURN(work_seconds);
}

__attribute__((destructor)) DISTINCT static void destroy(void)
{
    BURN(0.02);
}
