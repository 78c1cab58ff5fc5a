/* Switches between small stacks of its own, each above a guard page, and works on them. */
#include <sys/mman.h>
#include <ucontext.h>

#include "hazard.h"

enum { COROUTINES = 4, STACK_SIZE = 2048, SWITCHES = 5000 };

static ucontext_t scheduler, contexts[COROUTINES];

static void coroutine(int index)
{
    for (int i = 0; i < SWITCHES; i++)
        swapcontext(&contexts[index], &scheduler);
    work(COROUTINES);
}

static void create(int index)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + page, page, PROT_READ | PROT_WRITE) == 0);
    ucontext_t *context = &contexts[index];
    CHECK(getcontext(context) == 0);
    context->uc_stack = (stack_t){.ss_sp = memory + page, .ss_size = STACK_SIZE};
    context->uc_link = &scheduler;
    makecontext(context, (void (*)(void))coroutine, 1, index);
}

int main(void)
{
    for (int index = 0; index < COROUTINES; index++)
        create(index);
    for (int turn = 0; turn < COROUTINES * (SWITCHES + 1); turn++)
        CHECK(swapcontext(&scheduler, &contexts[turn % COROUTINES]) == 0);
}
