/* System calls without the C library between. They leave errno alone, are no cancellation points,
 * and pass by whatever a program or a sanitizer has put in the library's place. Async-signal-safe.
 */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

/* One place in the code that makes a system call. The linker gathers them all in the section
 * "system_calls", so that a seccomp filter can be tried on them. */
typedef struct {
    _Alignas(32) int number;
    int arguments[6]; /* The low half of those that are constants. */
} system_call_site;

enum { VARYING_ARGUMENT = INT32_MIN };

/* sys(close, file) gives the result, or -errno. No argument may hold another sys(). */
#define sys(name, ...) SYS_WITH_SIX_(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_WITH_SIX_(number, a, b, c, d, e, f, ...)                                               \
    ({                                                                                             \
        SITE_WITH_SIX_(number, a, b, c, d, e, f);                                                  \
        system_tally(number,                                                                       \
                     arch_system_call(number, (const long[]){(long)(a), (long)(b), (long)(c),      \
                                                             (long)(d), (long)(e), (long)(f)}));   \
    })

/* Lists a call that the C library or the kernel makes for us. Arguments left out can be any. */
#define system_list_call(name, ...)                                                                \
    ({ SITE_WITH_SIX_(SYS_##name, ##__VA_ARGS__, ANY_, ANY_, ANY_, ANY_, ANY_, ANY_, ANY_); })
#define ANY_ VARYING_ARGUMENT

/* Times 0, only an integer constant makes a null pointer constant, which takes the other side's
 * type.
 */
#define IF_CONSTANT_(x)                                                                            \
    _Generic(1 ? (void *)((long)(x) * 0) : (int *)1, int *: (int)(long)(x), default: VARYING_ARGUMENT)
#define SITE_WITH_SIX_(number, a, b, c, d, e, f, ...)                                              \
    __attribute__((used, section("system_calls"))) static const system_call_site site_ = {         \
        number,                                                                                    \
        {IF_CONSTANT_(a), IF_CONSTANT_(b), IF_CONSTANT_(c), IF_CONSTANT_(d), IF_CONSTANT_(e),      \
         IF_CONSTANT_(f)}}

/* What this thread has read and written by sys(), so that the agent can leave its own part out of
 * the kernel's counts. */
typedef struct {
    uint64_t read_bytes, write_bytes, read_calls, write_calls;
} system_transfers;

__attribute__((weak, visibility("hidden"))) _Thread_local system_transfers system_own_transfers;

static inline __attribute__((always_inline)) long system_tally(long number, long result)
{
    uint64_t bytes = result > 0 ? (uint64_t)result : 0;
    if (number == SYS_read || number == SYS_pread64) {
        system_own_transfers.read_bytes += bytes;
        system_own_transfers.read_calls++;
    } else if (number == SYS_write || number == SYS_pwrite64) {
        system_own_transfers.write_bytes += bytes;
        system_own_transfers.write_calls++;
    }
    return result;
}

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
