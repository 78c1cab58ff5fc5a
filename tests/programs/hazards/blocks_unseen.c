/* Works with every signal blocked by a system call of its own. */
#include <stdint.h>
#include <sys/syscall.h>

#include "hazard.h"

DISTINCT static void change_mask(int how)
{
    uint64_t all = UINT64_MAX;
    CHECK(syscall(SYS_rt_sigprocmask, how, &all, NULL, sizeof all) == 0);
}

int main(void)
{
    change_mask(SIG_BLOCK);
    work(1);
    change_mask(SIG_UNBLOCK);
}
