/* Each sampled thread has a signal stack, so that a sample needs no room on the program's own. It
 * is ours unless the program has set one that is large enough. These act on the calling thread. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* `on_change` is called when signal_stack_frames() has changed. */
void signal_stack_start(void (*on_change)(void));

/* Call these with signals blocked. `ours` must stay mapped in between. */
void signal_stack_attach(stack_t ours);
void signal_stack_detach(void);

/* sigaltstack(), as the program sees it. */
int signal_stack_change(const stack_t *stack, stack_t *before);

/* How many of the kernel's signal frames fit on the smallest stack of the program's that any thread
 * has used: at least 2, or 0 if there has been none. */
unsigned signal_stack_frames(void);

/* Whether the caller runs on a signal stack that the program set. */
bool signal_stack_is_on_programs(void);

/* Coroutine libraries set a signal stack, run a handler on it at once, and keep that handler's
 * frame after it returns. Until they have disabled the stack, no sample may land there. Ask this
 * before a handler of the program's. */
bool signal_stack_may_become_coroutine(void);

/* From the signal handler that was given `context`. If that is on another stack, signals stay
 * blocked until it returns. */
void signal_stack_call_on_ours(void (*function)(void *), void *argument, const ucontext_t *context);

/* The same from outside a handler, while signals are put off. */
void signal_stack_borrow(void (*function)(void *), void *argument);
