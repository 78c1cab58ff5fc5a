/* Makes a blocking call end as it would have without us.
 *
 * Our signals never wake a thread. But a tick inside a call leaves the timer's signal to be raised
 * when something else does, and the kernel lets the first handler that it starts decide the call's
 * fate. That is ours, which has SA_RESTART. Two things can then be wrong:
 *
 *   - read() and its like are restarted, though the program's signal should have ended them.
 *     interruption_settle() mends the saved registers.
 *   - poll() and its like fail with EINTR, though no handler of the program's runs: it was stopped
 * and continued, or the call's own mask is gone. The wrappers in wrap/sleeps.c call again.
 *
 * Async-signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "agent/guest/system.h"

typedef enum {
    RAISED_IN_USER_MODE,
    RAISED_IN_KERNEL, /* Or perhaps there; it waited for the way back to user mode. */
    RAISED_ANYWHERE,  /* It can wake a thread, and would not have come without us. */
} signal_origin;

/* The last thing that our signal handler does. */
void interruption_settle(ucontext_t *context, signal_origin origin);

/* What has interrupted this thread so far. */
typedef struct {
    uint32_t handlers; /* The program's. */
    uint32_t samples;  /* Ours, which found a call that had failed with EINTR. */
    uint32_t strays;   /* Those that were RAISED_ANYWHERE. */
} interruption_counts;

interruption_counts interruption_count(void);

typedef enum {
    GOES_ON_AFTER_STOP, /* As poll() does. */
    FAILS_AFTER_STOP,   /* As epoll_wait() does, even without us. */
} call_kind;

/* For a call that began at `*since` and has failed with EINTR: whether that is our doing. If so, it
 * moves `*since` on for the next try. `mask` is the call's own, or NULL. */
bool interruption_was_ours(interruption_counts *since, call_kind kind, const sigset_t *mask);

/* Around a call that has its own mask, such as ppoll(). In between, our handler may block pending
 * signals. Collect those before each new try, since a handler can make such a call too, and pass
 * them to the last. */
void interruption_open_masked_call(void);
signal_mask interruption_held(void);
void interruption_close_masked_call(signal_mask held);

/* Before a handler of the program's runs: takes those out of the mask that it will return to. */
void interruption_hide_held(ucontext_t *context);
