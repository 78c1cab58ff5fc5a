/* instructions unknown|trap|masked [TIMES]: runs an unusual instruction, or exits with 77. */
#include <stdlib.h>
#include <string.h>

#include "workload.h"

DISTINCT static void run_unknown(void)
{
#ifdef __x86_64__
    __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0"); /* vpxord on zmm0 */
#else
    __asm__ volatile(".inst 0x2518e3e0"); /* SVE's ptrue */
#endif
}

/* Loads lanes 0 and 2 of eight, adds to a counter under a lock, and prints where both are. */
static int run_masked(long times)
{
#ifdef __x86_64__
    static int data[9];
    static const int mask[8] = {-1, 0, -1};
    if (!__builtin_cpu_supports("avx"))
        return 77;
    while (times--)
        __asm__ volatile("vmovdqu %1, %%ymm1; vmaskmovps %0, %%ymm1, %%ymm0; vzeroupper"
                         :
                         : "m"(data), "m"(mask)
                         : "xmm0", "xmm1");
    __atomic_fetch_add(&data[8], 1, __ATOMIC_SEQ_CST);
    printf("%p\n", (void *)data);
    return 0;
#else
    (void)times;
    return 77;
#endif
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    if (strcmp(argv[1], "masked") == 0)
        return run_masked(argc > 2 ? strtol(argv[2], NULL, 10) : 1);
    if (strcmp(argv[1], "trap") == 0)
        __builtin_trap();
    run_unknown();
    return 0;
}
