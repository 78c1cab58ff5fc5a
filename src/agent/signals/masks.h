/* Signal masks as the program believes them to be, and as they really are.
 *
 * Many threads block every signal, and must still be sampled. So ours are left out of a mask that
 * blocks them along with all the rest. Such a mask is known by SIGSTKFLT, which Linux never raises
 * and no program has a reason to name. While the real mask has that bit, the thread believes the
 * signals that were left out to be blocked; so the belief follows the mask through sigreturn,
 * siglongjmp and setcontext. A program that blocks one of ours by name gets it (see ownership.h).
 *
 * These act on the calling thread, and are async-signal-safe. */
#pragma once

#include "agent/guest/system.h"

/* What to leave out of a mask that the program asks for. */
signal_mask masks_hidden_part(signal_mask wanted);

/* The real mask for one that the program asks for. It is the thread's belief from now on. */
signal_mask masks_accept(signal_mask wanted);

/* What the program believes, given the real mask. */
signal_mask masks_believed(signal_mask real);

/* The real mask, with what was hidden and is no longer ours put back in. */
signal_mask masks_refresh(signal_mask real);

/* What is left out while the real mask has SIGSTKFLT. A new thread takes its creator's. */
extern _Thread_local signal_mask masks_hidden;

/* Changes the mask as sigprocmask() does for the program, by way of `change_real`, and returns what
 * that returns: 0 on success. `change` and `before` may be NULL. */
typedef int masks_changer(int how, const signal_mask *change, signal_mask *before);
int masks_change(masks_changer *change_real, int how, const signal_mask *change,
                 signal_mask *before);

/* ownership_give_up(), after which this thread really blocks those that it believes it does. */
void masks_give_up(signal_mask signals);

/* From now on SIGBUS is left out too, since the thread touches the recording outside our handler.
 */
void masks_keep_bus_open(void);

/* Around a call that starts a program, which inherits the mask. Pass the first's result on. */
signal_mask masks_show_hidden(void);
void masks_hide_again(signal_mask hidden);

/* The mark of a mask that blocks everything. */
#define ALL_BLOCKED_BIT SIGNAL_BIT(SIGSTKFLT)
