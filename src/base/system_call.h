/* System calls without the C library between. They leave errno alone, are no cancellation points,
 * and pass by whatever a program or a sanitizer has put in the library's place. Async-signal-safe.
 */
#pragma once

#include <sys/syscall.h>

/* sys(close, file) gives the result, or -errno. */
#define sys(name, ...) SYS_WITH_SIX_(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_WITH_SIX_(number, a, b, c, d, e, f, ...)                                               \
    arch_system_call(                                                                              \
        number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})

#ifdef __x86_64__
static inline long arch_system_call(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
#else
static inline long arch_system_call(long number, const long arguments[6])
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}
#endif
