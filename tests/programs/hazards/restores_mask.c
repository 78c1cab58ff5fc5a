/* Blocks every signal, and has the mask put back by something other than sigprocmask. */
#include <setjmp.h>
#include <ucontext.h>

#include "hazard.h"

static void block_in_handler(int number)
{
    (void)number;
    block_all_signals();
}

static void by_return(void)
{
    handle_signal(SIGUSR1, block_in_handler, 0);
    CHECK(raise(SIGUSR1) == 0);
}

static void by_siglongjmp(void)
{
    sigjmp_buf start;
    if (!sigsetjmp(start, true)) {
        block_all_signals();
        siglongjmp(start, 1);
    }
}

static const variant variants[] = {{"return", by_return}, {"siglongjmp", by_siglongjmp}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    ROW_NAMED(variants, argv[1])->run();
    CHECK(!is_blocked(SIGTERM) && !is_blocked(SIGURG));
    work(1);
}
