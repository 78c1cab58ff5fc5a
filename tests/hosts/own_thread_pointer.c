/* Has a loader and no C library, and takes the thread pointer for itself, as a Go program does that
 * is built with -buildmode=pie and without cgo. */
#include <sys/syscall.h>

static void call(long number, long first, long second)
{
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
#else
    __asm__ volatile("mov x8, %0; mov x0, %1; mov x1, %2; svc 0" ::"r"(number), "r"(first),
                     "r"(second)
                     : "x0", "x1", "x8", "memory");
#endif
}

void begin(void) __asm__("_start");

void begin(void)
{
#ifdef __x86_64__
    enum { ARCH_SET_FS = 0x1002 };
    call(SYS_arch_prctl, ARCH_SET_FS, 0);
#else
    __asm__ volatile("msr tpidr_el0, xzr");
#endif
    for (volatile long step = 0; step < 100000000; step++)
        continue;
    call(SYS_exit_group, 0, 0);
}
