/* Where every signal arrives: our own handler, and the gate in front of the program's.
 *
 * Our handler leaves the program's signals unblocked. Blocking one, even for microseconds, would
 * make the kernel give it to another thread, and wake threads for signals that are ignored. One
 * that arrives inside our handler is sent again, and comes once that has returned.
 * Async-signal-safe. */
#pragma once

#include "agent/signals/interruption.h"
#include "agent/signals/stubs.h"

typedef struct {
    bool (*is_sample)(const siginfo_t *signal);
    /* `trampoline` is where signal handlers return to. */
    signal_origin (*take_sample)(const siginfo_t *signal, const ucontext_t *context,
                                 uint64_t trampoline);
    /* Whether a SIGBUS at this address was the recording's, and will not come again. */
    bool (*absorb_fault)(void *address);
    /* Raises no more samples in this thread for a few milliseconds. */
    void (*hold_off)(void);
} signal_users;

void handler_start(const signal_users *users);

/* Makes ours the action for a borrowed signal. It also does what the default action would. */
void handler_install(int number);
bool handler_is_ours(signal_handler *code);

/* Sets the signals that may arrive inside our handler, each of which has a stub or no handler. */
void handler_leave_unblocked(signal_mask signals);

/* Gives the calling thread the mask of our handler, for work that no handler may interrupt. Returns
 * the mask to restore. */
signal_mask handler_put_off_signals(void);

/* Takes back a sample that waits, blocked, as one of these signals. One can if the thread got its
 * mask behind our back, as through a context's uc_link. */
void handler_drop_waiting_samples(signal_mask signals);

/* Where signal handlers return to; 0 until the first sample. */
uint64_t handler_trampoline(void);

/* Takes over RESERVED_SIGNAL, and passes on what is glibc's. */
void handler_take_reserved(void);

/* The same, if it has been taken before. glibc sets its own handler when the first thread is made.
 */
void handler_retake_reserved(void);

/* rt_sigaction() for that signal, as the program sees it. False if it has not been taken. */
bool handler_change_reserved(const kernel_action *action, kernel_action *before);

/* Whether our handler stands in for ignoring SIGBUS, and not for its default action. */
extern _Atomic bool handler_ignores_bus;

/* What each signal's action blocks in the program's belief, and not really. See masks.h. */
extern _Atomic signal_mask handler_hidden_masks[NSIG];
