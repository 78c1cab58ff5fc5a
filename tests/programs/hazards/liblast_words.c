/* Loaded before a profiler and so destroyed after it: looks for a child, or a sign of one. */
#include "hazard.h"

static void complain(int number)
{
    printf("got %s\n", sigabbrev_np(number));
}

__attribute__((constructor)) static void construct(void)
{
    handle_signal(SIGCHLD, complain, 0);
}

__attribute__((destructor)) static void destroy(void)
{
    printf("children: %d\n", waitpid(-1, NULL, WNOHANG | __WALL));
    BURN(0.01);
}
