/* Goes round read_input, parse and solve for as many turns as its argument says, after a start-up
 * of its own. parse calls two helpers faster than any sampler can follow, all three share one
 * helper, and a brief chore comes at no fixed place. Each stage lasts four of the kernel's ticks,
 * so that the timer sees it too. */
#include "workload.h"

static DISTINCT void spin(double seconds)
{
    BURN(seconds);
}

#define SPINNER(name, seconds)                                                                     \
    static DISTINCT void name(void)                                                                \
    {                                                                                              \
        spin(seconds);                                                                             \
    }

SPINNER(start_up, 0.05)
SPINNER(read_input, 0.016)
SPINNER(scan, 0.0001)
SPINNER(build, 0.0001)
SPINNER(solve, 0.024)
SPINNER(chore, 0.0003)

static DISTINCT void parse(void)
{
    for (double until = thread_seconds() + 0.020; thread_seconds() < until;) {
        scan();
        build();
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    start_up();
    for (long turn = 0; turn < strtol(argv[1], NULL, 10); turn++) {
        read_input();
        if (turn % 2)
            chore();
        parse();
        solve();
        if (turn % 3)
            chore();
    }
    return 0;
}
