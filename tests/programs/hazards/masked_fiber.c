/* Works in a fiber whose context blocks every signal, and which looks for signals in a signalfd.
 * Its argument says whether it is entered by swapcontext, by setcontext or by another's uc_link. */
#include <sys/signalfd.h>
#include <ucontext.h>

#include "hazard.h"

static ucontext_t scheduler, fiber, starter;
static bool has_run;

static void work_and_look(void)
{
    sigset_t all, pending = {0};
    struct signalfd_siginfo details;
    sigfillset(&all);
    BURN(0.005); /* Long enough for a sample and a tick to come while they are blocked. */
    int queue = signalfd(-1, &all, SFD_NONBLOCK);
    work(2);
    CHECK(is_blocked(SIGURG) && is_blocked(SIGTRAP) && is_blocked(SIGUSR1));
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    CHECK(read(queue, &details, sizeof details) == -1 && errno == EAGAIN);

    CHECK(raise(SIGUSR1) == 0 && read(queue, &details, sizeof details) == sizeof details);
    CHECK(details.ssi_signo == SIGUSR1);
    has_run = true;
}

static void do_nothing(void)
{
}

static void create(ucontext_t *context, void (*routine)(void), ucontext_t *next)
{
    enum { STACK_SIZE = 65536 };
    CHECK(getcontext(context) == 0);
    context->uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    context->uc_link = next;
    makecontext(context, routine, 0);
}

static void by_swapcontext(void)
{
    CHECK(swapcontext(&scheduler, &fiber) == 0);
}

static void by_setcontext(void)
{
    CHECK(getcontext(&scheduler) == 0);
    CHECK(has_run || setcontext(&fiber) == 0);
}

static void by_link(void)
{
    create(&starter, do_nothing, &fiber);
    CHECK(swapcontext(&scheduler, &starter) == 0);
}

static const variant variants[] = {
    {"swapcontext", by_swapcontext}, {"setcontext", by_setcontext}, {"uc_link", by_link}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    create(&fiber, work_and_look, &scheduler);
    sigfillset(&fiber.uc_sigmask);
    ROW_NAMED(variants, argv[1])->run();
    CHECK(has_run && !is_blocked(SIGURG) && !is_blocked(SIGTRAP) && !is_blocked(SIGUSR1));
    work(2);
}
