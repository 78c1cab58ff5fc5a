/* What is done with a sample, wherever it came from. */
#pragma once

#include "agent/signals/interruption.h"

/* Runs in the signal handler; see signal_users in signals/handler.h. */
signal_origin sampler_on_signal(const siginfo_t *signal, const ucontext_t *context,
                                uint64_t trampoline);

/* Stops the calling thread's samples until a few ticks have gone by, or until the second is called.
 */
void sampler_hold_off(void);
void sampler_go_on(void);

/* For a thread that is about to wait on an io_uring; see signals/ring.h. */
void sampler_give_up_timer(void);

uint32_t sampler_current_cpu(void);
