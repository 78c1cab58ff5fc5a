/* A forked child sleeps in its parent's phase, then outside it, and then while paused. It prints as
 * JSON how long it slept in each. */
#include <sect.h>
#include <sys/wait.h>
#include <unistd.h>

#include "waits/scheduler.h"

static double rest(void)
{
    double before = slept_seconds();
    for (int i = 0; i < 10; i++)
        CHECK(usleep(50000) == 0);
    return slept_seconds() - before;
}

DISTINCT static double inside(void)
{
    return rest();
}

DISTINCT static double outside(void)
{
    return rest();
}

DISTINCT static double paused(void)
{
    return rest();
}

int main(void)
{
    sect_resume();
    sect_phase_begin("shared");
    pid_t child = fork();
    if (child)
        return waitpid(child, NULL, 0) != child;
    printf("{\"pid\": %d, \"inside\": %f", getpid(), inside());
    sect_phase_end();
    sect_pause();
    printf(", \"paused\": %f", paused());
    sect_resume();
    printf(", \"outside\": %f}\n", outside());
}
