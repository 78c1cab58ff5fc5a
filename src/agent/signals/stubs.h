/* The kernel is given a stub in place of each of the program's signal handlers, so that the agent
 * sees a signal just before the handler does. A stub stands for the same handler for ever, and ends
 * by jumping to it; so code that finds one behind our back can keep it, call it or install it
 * again. Async-signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void signal_handler(int number, siginfo_t *signal, void *context);

/* Asked when the kernel calls `stub`: whether the program's handler is to run now. */
typedef bool stub_gate(siginfo_t *signal, ucontext_t *context, signal_handler *stub);
void stubs_start(stub_gate *gate);

/* The stub for a handler, to be installed with SA_SIGINFO. NULL when all are in use. */
signal_handler *stubs_for(signal_handler *handler);

/* The handler that a stub stands for, or NULL if `code` is no stub. */
signal_handler *stubs_handler(signal_handler *code);

/* How many of the program's handlers have been entered in this thread. */
extern _Thread_local volatile uint32_t stubs_entered;
