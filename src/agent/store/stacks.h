/* Stores each call stack once, as a path in a tree of frames. A fixed cache remembers the paths
 * written; one that falls out of it is written again. Async-signal-safe and lock-free. */
#pragma once

#include "agent/store/modules.h"

/* Starts with an empty cache, also in a forked child. */
bool stacks_start(void);

/* Finds the node of all but the leaf, writing what is new to `log`. False if there was no space. */
bool stacks_intern_callers(const call_stack *stack, record_log *log, uint64_t *node);
