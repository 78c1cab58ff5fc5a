/* Works for the seconds that its first argument gives in one function, and then in another. */
#include "hazard.h"

DISTINCT static void early(double seconds)
{
    MEASURED(FIRST_FUNCTION)
        BURN(seconds);
}

DISTINCT static void late(double seconds)
{
    MEASURED(SECOND_FUNCTION)
        BURN(seconds);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    double seconds = work_seconds < 0.1 ? 0 : strtod(argv[1], NULL);
    early(seconds);
    late(seconds);
}
