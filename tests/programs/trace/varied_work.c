/* Runs varied code of the C library on a stack at a fixed address, between two writes to `mark`,
 * whose address it prints. */
#include <string.h>
#include <ucontext.h>

#include "workload.h"

static volatile int mark;
static char stack[1 << 16], words[100][24], copy[sizeof words];

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void work(void)
{
    mark = 1;
    for (int i = 0; i < 100; i++)
        snprintf(words[i], sizeof words[i], "%g", i * 7919 % 101 / 7.0);
    qsort(words, 30, sizeof *words, compare);
    for (size_t i = 0; i < 100; i++)
        memmove(copy + i, words, (size_t)(strtod(words[i], NULL) * 100));
    __asm__ volatile("" : : "r"(copy) : "memory");
    for (int i = 0; i < 8; i++) /* Loads whose values nothing uses. */
        (void)((volatile char *)copy)[i];
    mark = 2;
}

int main(void)
{
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, work, 0);
    swapcontext(&outer, &inner);
    printf("%lx\n", (unsigned long)&mark);
    return 0;
}
