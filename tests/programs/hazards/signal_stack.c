/* Has a signal stack of its own, above a guard page. It has room for two of the kernel's frames, or
 * in the variant "tight" for one. */
#include <setjmp.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "hazard.h"

static long least_signal_stack(void)
{
#ifdef _SC_MINSIGSTKSZ
    return sysconf(_SC_MINSIGSTKSZ);
#else
    return (long)getauxval(AT_MINSIGSTKSZ) ?: MINSIGSTKSZ;
#endif
}

static stack_t own;
static sigjmp_buf recovered;
static bool is_tight;

static bool is_on_own_stack(void)
{
    char *here = __builtin_frame_address(0);
    return here > (char *)own.ss_sp && here < (char *)own.ss_sp + own.ss_size;
}

static void work_in_handler(int number)
{
    (void)number;
    CHECK(is_on_own_stack());
    work(2);
}

/* Takes long enough for a sample to fall due, which siglongjmp lets in before it leaves this stack.
 */
static void recover(int number)
{
    CHECK(is_tight || is_on_own_stack());
    for (double until = thread_seconds() + 0.01; thread_seconds() < until;)
        continue;
    siglongjmp(recovered, number);
}

DISTINCT static int recurse(const volatile char *outer)
{
    volatile char frame[1024] = {*outer};
    return *outer ? recurse(frame) + frame[0] : 0;
}

static void stay_off_it(void)
{
    work(2);
}

static void work_on_it(void)
{
    handle_signal(SIGUSR1, work_in_handler, SA_ONSTACK);
    CHECK(raise(SIGUSR1) == 0);
}

static void overflow_onto_it(void)
{
    handle_signal(SIGSEGV, recover, SA_ONSTACK);
    if (!sigsetjmp(recovered, true))
        recurse("deeper");
    work(2);
}

static const variant variants[] = {{"unused", stay_off_it},
                                   {"handler", work_on_it},
                                   {"overflow", overflow_onto_it},
                                   {"tight", overflow_onto_it}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    is_tight = strcmp(argv[1], "tight") == 0;
    size_t page = (size_t)getpagesize(),
           size = (is_tight ? 1 : 2) * ((size_t)least_signal_stack() + 1024);
    char *memory = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + page, size, PROT_READ | PROT_WRITE) == 0);
    own = (stack_t){.ss_sp = memory + page, .ss_size = size};

    stack_t old;
    CHECK(sigaltstack(&own, &old) == 0 && old.ss_flags == SS_DISABLE);
    ROW_NAMED(variants, argv[1])->run();
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0);
    CHECK(old.ss_sp == own.ss_sp && old.ss_size == own.ss_size && old.ss_flags == 0);
    CHECK(munmap(memory, page + size) == 0);
    work(2);
}
