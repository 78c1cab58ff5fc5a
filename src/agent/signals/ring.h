/* io_uring_enter() raises a CPU timer's signal inside the call, and then stops waiting. So a thread
 * that waits on a ring must do without its timer. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

/* The call's number on both architectures, and its flag for waiting. Older headers lack them. */
enum { RING_ENTER_CALL = 426, RING_WAITS = 1 };

/* Whether a signal came on the way back from such a wait. */
bool ring_was_waited_on(const ucontext_t *context);
