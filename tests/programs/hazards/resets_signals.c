/* Resets every signal, in each of the ways that the C library has. */
#include "hazard.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static sighandler_t by_sigaction(int number, sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler}, old;
    return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

static sighandler_t by_sigignore(int number, sighandler_t handler)
{
    sigignore(number);
    return handler;
}

int main(void)
{
    sighandler_t (*const ways[])(int, sighandler_t) = {by_sigaction, signal, sysv_signal, sigset,
                                                       by_sigignore};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        for (int number = 1; number < NSIG; number++) {
            sighandler_t first = ways[way](number, SIG_IGN), second = ways[way](number, SIG_DFL);
            printf("%d: %ld %ld\n", number, (long)first, (long)second);
        }
        work(COUNT_OF(ways));
    }
}
