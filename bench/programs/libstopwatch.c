/* Times the agent's signal handler from around it, and writes the result to the file 'handler'.
 * List it before the agent in LD_PRELOAD, so that it starts after. */
#include <signal.h>

#include "durations.h"
#include "real_syscall.h"
#include "workload.h"

/* The agent's action, as the kernel lays it out. */
static struct {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags, restorer, mask;
} agent;

static durations calls;

/* Threads may lose one another's counts, which does not bias the result. */
static void time_handler(int number, siginfo_t *signal, void *context)
{
    uint64_t start = now_ns();
    agent.handler(number, signal, context);
    if (signal->si_code != SI_TIMER) /* Most ticks take no sample. */
        durations_add(&calls, now_ns() - start);
}

__attribute__((constructor)) static void start(void)
{
    for (size_t i = 0; i < sizeof calls; i += 1024) /* Take the page faults now. */
        ((volatile char *)&calls)[i] = 0;
    CHECK(real_syscall(SYS_rt_sigaction, SIGURG, NULL, &agent, sizeof agent.mask) == 0 &&
          agent.handler);
    __typeof__(agent) ours = agent;
    ours.handler = time_handler;
    CHECK(real_syscall(SYS_rt_sigaction, SIGURG, &ours, NULL, sizeof agent.mask) == 0);
}

__attribute__((destructor)) static void finish(void)
{
    FILE *out = fopen("handler", "w");
    CHECK(out && calls.count);
    fprintf(out, "median %.2f\nmean %.2f\n", durations_from_top(&calls, calls.count / 2),
            (double)calls.sum_ns / (double)calls.count / 1e3);
    fclose(out);
}
