/* Works under ever different stacks, so that its recording grows fast. */
#include "hazard.h"

static void descend(unsigned long path, int depth);

DISTINCT static void go_left(unsigned long path, int depth)
{
    descend(path, depth);
}

DISTINCT static void go_right(unsigned long path, int depth)
{
    descend(path, depth);
}

DISTINCT static void descend(unsigned long path, int depth)
{
    if (depth == 0)
        work(100);
    else
        (path & 1 ? go_left : go_right)(path / 2, depth - 1);
}

int main(void)
{
    for (unsigned long path = 0; path < 100; path++)
        descend(path, 450);
    puts("done");
}
