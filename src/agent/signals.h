/* Shares the sampling signal with the program.
 *
 * Our handler is always installed, the signal is really unblocked, and each thread has a signal
 * stack. The program sees none of that: wrap/signals.c shows it the action, mask and stack that
 * it asked for, and the handler passes on every signal that is not ours. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "agent/guest/system.h"

struct thread_state;

typedef struct {
    /* The program has the signal blocked, as long as the real mask has all of `blocked_with`.
     * Masks also change where we cannot see it: in sigreturn, siglongjmp and raw system calls. */
    bool blocked;
    signal_mask blocked_with;
    /* It is really blocked, because one of the program's own is waiting. Sampling has stopped. */
    bool yielded;
    bool suspended; /* In sigsuspend(), with a mask that lets the signal through. */
    /* The program's signal stack, if it is too small for the kernel's frame and ours stands in. */
    stack_t small_stack;
} thread_signals;

/* Installs the handler. Until then the wrappers only pass calls on. */
bool signals_start(void);
bool signals_are_shared(void);

/* For the calling thread, with signals blocked. Each takes the mask to be restored afterwards, and
 * returns what to restore instead. */
signal_mask signals_attach(struct thread_state *thread, signal_mask mask);
signal_mask signals_detach(struct thread_state *thread, signal_mask mask);

/* The mask as the program believes it to be. */
signal_mask signals_program_mask(const thread_signals *signals, signal_mask mask);

/* Notes that the program asks for the mask `wanted`, where the real one is `real`. Returns whether
 * the signal is to be really blocked. */
bool signals_change_mask(struct thread_state *thread, signal_mask real, signal_mask wanted);

/* Samples again if the thread had yielded, and the program's signal has been taken. */
void signals_resume(struct thread_state *thread);

/* sigaction() for the sampling signal, and sigaltstack(), as the program sees them. */
void signals_change_action(const struct sigaction *action, struct sigaction *before);
int signals_change_stack(struct thread_state *thread, const stack_t *stack, stack_t *before);

/* Around exec, which passes on an ignored signal and resets a handled one. */
void signals_before_exec(void);
void signals_after_exec(void);
