/* The kernel, without the C library between. These calls leave errno alone, are no cancellation
 * points, and pass by whatever the program or a sanitizer has put in the library's place.
 * All are async-signal-safe. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

#include "agent/arch/arch.h"

/* sys(close, file) gives the result, or -errno. */
#define sys(name, ...) SYS_WITH_SIX_(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_WITH_SIX_(number, a, b, c, d, e, f, ...)                                               \
    arch_system_call(                                                                              \
        number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})

/* Zeroed private pages, or NULL. They are never given back. */
void *system_allocate(size_t size);

/* After mlockall(): keeps those pages, and later ones, out of what the program may lock. */
void system_unlock_memory(void);

/* Whether the 8 bytes at `address` can be read now. */
bool system_can_read(uint64_t address);

/* Nanoseconds, or 0 if there is no such clock. */
uint64_t system_clock(clockid_t clock);

/* CLOCK_MONOTONIC, by the vDSO. */
uint64_t system_now(void);

typedef enum {
    THREAD_CLOCK_TICKS,      /* User and system time, as the kernel's tick finds them. */
    THREAD_CLOCK_USER_TICKS, /* The user part of that. */
    THREAD_CLOCK_EXACT,
} thread_clock;

/* A clock of a thread of this process; 0 is the caller. The encoding is the kernel's interface. */
static inline clockid_t system_thread_clock(pid_t tid, thread_clock which)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4 | which);
}

/* Signals 1 to 64, as the kernel holds them. */
typedef uint64_t signal_mask;
#define SIGNAL_BIT(number) ((signal_mask)1 << ((number)-1))

static inline signal_mask *system_mask_in(const sigset_t *set)
{
    return (signal_mask *)set->__val;
}

/* sigprocmask(). Returns the mask from before. */
signal_mask system_change_mask(int how, signal_mask mask);

static inline signal_mask system_block_signals(void)
{
    return system_change_mask(SIG_BLOCK, ~(signal_mask)0);
}

static inline void system_restore_signals(signal_mask mask)
{
    system_change_mask(SIG_SETMASK, mask);
}

/* Reads a short file whole, and ends it with a NUL. Returns its length, or 0. */
size_t system_read_file(const char *path, char *buffer, size_t size);
