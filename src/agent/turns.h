/* Counts the turns of each thread's event loop, and times some of them. A turn runs from one return
 * of poll(), select() or epoll_wait() to the next. Most are far shorter than the time between two
 * samples, so only these records can tell where in its turn a sample fell. Async-signal-safe. */
#pragma once

#include <stdint.h>

/* Gives the result of `poll`, an expression that is the number of descriptors that are ready. */
#define END_TURN_WITH(poll)                                                                        \
    ({                                                                                             \
        uint64_t entered_ns_ = turns_enter_poll();                                                 \
        turns_leave_poll(entered_ns_, poll);                                                       \
    })

/* The time, or 0 if this thread is not recorded. */
uint64_t turns_enter_poll(void);

/* Returns `ready`, and keeps errno. */
int turns_leave_poll(uint64_t entered_ns, int ready);
