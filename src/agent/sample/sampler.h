/* What is done with a sample, wherever it came from. */
#pragma once

#include "agent/thread.h"

/* Runs in the signal handler, on the thread's signal stack, with every signal blocked.
 * `trampoline` is where signal handlers return to. */
void sampler_on_signal(thread_state *thread, const siginfo_t *signal, const ucontext_t *context,
                       uint64_t trampoline);
