/* Works, and then ends in the way that its argument names. */
#include <sys/time.h>

#include "hazard.h"

enum { STATUS = 7 };

static void by_exit(void)
{
    exit(STATUS);
}

static void by_underscore_exit(void)
{
    _exit(STATUS);
}

static void by_capital_exit(void)
{
    _Exit(STATUS);
}

static void by_quick_exit(void)
{
    quick_exit(STATUS);
}

static void by_fault(void)
{
    *(volatile char *)"read-only" = 0;
}

static void by_interrupt(void)
{
    raise(SIGINT);
}

static void by_termination(void)
{
    raise(SIGTERM);
}

static void by_kill(void)
{
    raise(SIGKILL);
}

static void *start_threads_for_ever(void *unused)
{
    BURN(0.001);
    pthread_detach(start_thread(start_threads_for_ever, NULL));
    return unused;
}

static void among_threads(void)
{
    for (int i = 0; i < THREADS; i++)
        start_thread(start_threads_for_ever, NULL);
    BURN(0.01);
    exit(STATUS);
}

static void *exit_in_thread(void *unused)
{
    (void)unused;
    _exit(STATUS);
}

static void in_every_thread(void)
{
    run_in_threads(exit_in_thread, NULL);
}

static void exit_in_handler(int number)
{
    (void)number;
    exit(STATUS);
}

/* The signal most likely comes while malloc holds its lock. */
static void in_handler(void)
{
    static char stack[1 << 14];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    handle_signal(SIGALRM, exit_in_handler, SA_ONSTACK);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL) == 0);
    for (;;) {
        void *volatile block = malloc(50000);
        free(block);
    }
}

static const variant variants[] = {
    {"exit", by_exit},          {"_exit", by_underscore_exit},
    {"_Exit", by_capital_exit}, {"quick_exit", by_quick_exit},
    {"abort", abort},           {"SIGSEGV", by_fault},
    {"SIGINT", by_interrupt},   {"SIGTERM", by_termination},
    {"SIGKILL", by_kill},       {"among_threads", among_threads},
    {"in_handler", in_handler}, {"in_every_thread", in_every_thread}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    work(1);
    puts("ending");
    ROW_NAMED(variants, argv[1])->run();
}
