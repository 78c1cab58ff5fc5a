/* The sampled perf event of one thread, which raises a signal in it at each overflow. On a hybrid
 * processor it has a part for each kind of core. Async-signal-safe; call these in that thread. */
#pragma once

#include "agent/guest/descriptor.h"
#include "perf/core_kinds.h"

typedef struct {
    descriptor parts[MAX_CORE_KINDS];
    unsigned count;
} trigger;

/* These give 0 or -errno. Close it after a failure too. */
int trigger_open(trigger *opened, uint64_t period, int signal);
int trigger_enable(trigger *opened);
void trigger_close(trigger *opened);

/* False once the program has closed a descriptor of ours. */
bool trigger_is_intact(trigger *opened);

/* The next overflow is a whole period from now. */
bool trigger_set_period(trigger *opened, uint64_t period);

/* How often the event has happened. */
bool trigger_read(trigger *opened, uint64_t *count);

/* Whether a signal about this descriptor is from the trigger. */
bool trigger_has(const trigger *opened, int number);

/* The same for the thread's last two triggers, open or not. */
bool trigger_ever_had(int number);
