/* The sampled perf event of one thread, which raises a signal in it at each overflow. On a hybrid
 * processor it has a part for each kind of core. Async-signal-safe; call these in that thread,
 * except where noted. */
#pragma once

#include <signal.h>

#include "agent/guest/descriptor.h"
#include "perf/core_kinds.h"

/* In place of a signal. */
enum { ONLY_COUNTS = -1 };

typedef struct {
    descriptor parts[MAX_CORE_KINDS];
    _Atomic unsigned count;
    _Atomic int signal; /* SIGURG, SIGTRAP, RESERVED_SIGNAL or ONLY_COUNTS; 0 while closed. */
    bool is_limited;    /* It disables itself when too many of its signals are pending. */
} trigger;

/* These give 0 or -errno. It is opened disabled. Close it after a failure too. */
int trigger_open(trigger *opened, uint64_t period, int signal);
int trigger_enable(trigger *opened);
void trigger_disable(trigger *opened); /* From any thread. */
void trigger_close(trigger *opened);

/* False once the program has closed a descriptor of ours. */
bool trigger_is_intact(trigger *opened);

/* The next overflow is a whole period from now. */
bool trigger_set_period(trigger *opened, uint64_t period);

/* How often the event has happened. */
bool trigger_read(trigger *opened, uint64_t *count);

/* Whether a signal is from one of this thread's last two triggers, open or not. */
bool trigger_raised(const siginfo_t *signal);

/* For such a signal: whether it is from this trigger, and on time. Lets the next one come. */
bool trigger_accept(trigger *opened, const siginfo_t *signal);

/* Whether the user may have enough signals queued for an event to raise RESERVED_SIGNAL. */
bool trigger_can_queue(void);

/* From any thread: stops raising a signal that is no longer free. A thread with no timer would
 * never run our code again, so with `must_go_on` the trigger moves to RESERVED_SIGNAL if it can.
 * Returns true if it is left disabled. */
bool trigger_leave_taken_signal(trigger *opened, bool must_go_on);
