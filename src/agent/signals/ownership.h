/* Which signals the agent may use, and which are the program's.
 *
 * The agent borrows SIGURG and SIGTRAP to take samples, and SIGBUS to survive a truncated
 * recording. It samples with a signal only while the program shows no interest in it. After that,
 * timers use RESERVED_SIGNAL, which glibc keeps for itself and lets no program block, handle or
 * wait for. They do not begin with that one because its default action is to kill.
 * Async-signal-safe. */
#pragma once

#include <stdbool.h>

#include "agent/guest/system.h"

enum { RESERVED_SIGNAL = 33 };

#define URGENT_BIT SIGNAL_BIT(SIGURG)
#define TRAP_BIT SIGNAL_BIT(SIGTRAP)
#define BUS_BIT SIGNAL_BIT(SIGBUS)
#define RESERVED_BIT SIGNAL_BIT(RESERVED_SIGNAL)

/* `on_change` is called, with signals blocked, each time ownership_free() has changed. When it
 * returns, nothing of ours may raise a signal that is no longer free. */
void ownership_start(signal_mask borrowed, void (*on_change)(void));

/* Where the program leaves one of these at its default action, our handler stands in for that. */
signal_mask ownership_borrowed(void);

/* Those that samples may come by now. */
signal_mask ownership_free(void);

/* Those, and any that threads are still being moved off. */
signal_mask ownership_in_use(void);

/* Call it before the program gets a handler for a signal or ignores it, and after it has gone back
 * to the default action. */
void ownership_note_action(int number, bool is_default);

/* For good: the program blocks these by name, reads them, or was sent one. */
void ownership_give_up(signal_mask signals);
