/* Whether the sampling signal is blocked while one of the program's handlers runs.
 *
 * It is not, so that handlers are sampled, with two exceptions. A program that handles the signal
 * itself gets the masks that it asked for. And a signal stack of the program's may have room for
 * one frame alone, so once there is such a stack, handlers with SA_ONSTACK block the signal.
 * All of this is async-signal-safe. */
#pragma once

#include <signal.h>

/* sigaction() for any other signal than the sampling one, as the program sees it. */
int handler_masks_change_action(int number, const struct sigaction *action,
                                struct sigaction *before);

/* The action has been replaced in another way. */
void handler_masks_forget(int number);

/* Each is called before the program gets what it names, and holds from then on. */
void handler_masks_expect_own_handler(void);
void handler_masks_expect_own_stack(void);
