/* Gives a signal of the program's back to the kernel, with its siginfo, when it came to the wrong
 * place because of us. The kernel then delivers it in its own way: on the right stack, with the
 * right mask. Call these in a handler that has the signal blocked. Each returns false if a
 * sandbox refuses. Async-signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* To this thread, ahead of any others of its number. */
bool resend_to_self(const siginfo_t *signal);

/* To where it was first sent: this thread, or any that does not block it. */
bool resend_to_first_target(const siginfo_t *signal);

/* Whether the kernel would have chosen the main thread, and not this one. */
bool resend_is_for_main_thread(const siginfo_t *signal);
bool resend_to_main_thread(const siginfo_t *signal);

/* Undoes what the above did to a siginfo. Call it for each signal that comes, before all else. */
void resend_restore(siginfo_t *signal);

/* In a forked child, which has no pending signals. */
void resend_forget(void);
