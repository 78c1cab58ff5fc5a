/* Repeats a blocking call that failed with EINTR because of us, for the time that it has left. See
 * interruption.h. Async-signal-safe. */
#pragma once

#include <errno.h>
#include <time.h>

#include "agent/signals/interruption.h"

typedef struct {
    interruption_counts counts;
    const sigset_t *mask; /* The call's own, or NULL. */
    signal_mask held;
    int error;         /* errno before the call. */
    uint64_t start_ns; /* If it has a timeout. */
    bool is_repeated;
    struct timespec rest;
} blocking_call;

blocking_call blocking_call_begin(bool has_timeout, const sigset_t *mask);
void blocking_call_end(const blocking_call *call);

/* After EINTR: whether to call again. */
bool blocking_call_goes_on(blocking_call *call, call_kind kind);

/* The timeout for the next try. The first gets the program's own, unread. */
const struct timespec *blocking_call_time_left(blocking_call *call, const struct timespec *timeout);
int blocking_call_milliseconds_left(blocking_call *call, int timeout);

/* Gives the last result of `attempt`, which sets errno and can name the blocking_call as `call`. */
#define REPEAT_BLOCKING_CALL(has_timeout, kind, mask, attempt)                                     \
    ({                                                                                             \
        blocking_call call = blocking_call_begin(has_timeout, mask);                               \
        typeof(attempt) last_;                                                                     \
        while ((last_ = (attempt)) == -1 && errno == EINTR && blocking_call_goes_on(&call, kind))  \
            continue;                                                                              \
        blocking_call_end(&call);                                                                  \
        last_;                                                                                     \
    })
