/* Signal actions as the program sees them, and as the kernel is given them.
 *
 * A handler is replaced by its stub. Our signals are left out of its mask, so that it is sampled
 * too; but a signal stack of the program's may have no room for a sample's frame, so once there is
 * such a stack, handlers with SA_ONSTACK block them. The default action for a borrowed signal is
 * replaced by our handler. Async-signal-safe. */
#pragma once

#include <signal.h>

#include "agent/guest/system.h"

/* Takes over the actions that have been set so far. Until then, calls are only passed on. */
void actions_start(void);

/* sigaction(). */
int actions_change(int number, const struct sigaction *action, struct sigaction *before);

/* Before and after a call that starts a program, which inherits the signals that are ignored. */
void actions_hand_down(bool is_starting);

/* The program is about to set an action by a raw system call, so its handler will have no stub. */
void actions_expect_raw(int number);

/* Works the masks out again, after ownership_free() or signal_stack_frames() has changed. Call it
 * with signals blocked. */
void actions_refresh(void);

/* In a forked child, where the thread that held the lock may be gone. */
void actions_unlock(void);
