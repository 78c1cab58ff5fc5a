/* The kernel, without the C library between. These calls leave errno alone, are no cancellation
 * points, and pass by whatever the program or a sanitizer has put in the library's place.
 * All are async-signal-safe. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <sys/types.h>
#include <time.h>

#include "agent/arch/arch.h"
#include "base/system_clock.h"
#include "base/units.h"

/* Zeroed private pages, or NULL. They are never given back. */
void *system_allocate(size_t size);

/* After mlockall(): keeps those pages, and later ones, out of what the program may lock. */
void system_unlock_memory(void);

/* Of the addresses from `start` up to `end`, finds the first run that is in none of those pages. */
typedef struct {
    uint64_t start, end;
} address_range;
address_range system_first_not_ours(address_range within);

/* Whether the 8 bytes at `address` can be read now. */
bool system_can_read(uint64_t address);

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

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

#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define GLIBC_SIGNALS (SIGNAL_BIT(32) | SIGNAL_BIT(33)) /* For cancelling, and for setuid(). */
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))

static inline signal_mask *system_mask_in(const sigset_t *set)
{
    return (signal_mask *)set->__val;
}

/* sigprocmask(). Returns the mask from before. */
signal_mask system_change_mask(int how, signal_mask mask);

/* Blocks all but SIGBUS, which touching the recording can raise. Returns the mask from before. */
signal_mask system_block_signals(void);

/* Unblocks SIGBUS if `mask` has it, unless one that was sent to the program is waiting. */
void system_let_faults_in(signal_mask mask);

static inline void system_restore_signals(signal_mask mask)
{
    system_change_mask(SIG_SETMASK, mask);
}

signal_mask system_pending_signals(void);

/* A signal's action as the kernel has it, on both architectures. */
typedef struct {
    void *handler;
    uint64_t flags;
    void *restorer;
    signal_mask mask;
} kernel_action;

/* A flag that the C library adds to every action, where the kernel needs it. */
#ifdef __x86_64__
enum { KERNEL_HAS_RESTORER = 0x04000000 };
#else
enum { KERNEL_HAS_RESTORER = 0 };
#endif

kernel_action system_read_action(int number);
void system_set_action(int number, const kernel_action *action);

static inline bool system_is_handler(const void *handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* Reads a short file whole, and ends it with a NUL. Returns its length, or 0. */
size_t system_read_file(const char *path, char *buffer, size_t size);
