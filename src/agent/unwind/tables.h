/* Reads the rule for an address from a module's .eh_frame, with libunwind.
 *
 * libunwind's local mode takes the loader's lock and allocates, so we use the generic library
 * with accessors of our own. It is loaded privately, because it also exports a C++ unwinder. */
#pragma once

#include "agent/store/modules.h"
#include "agent/unwind/rule.h"

bool tables_start(void);

/* The rule at `address`, which holds from `*start` to `*end`. Async-signal-safe as long as one
 * thread calls it at a time, and no fork comes between. */
unwind_rule tables_read_rule(const module *in, uint64_t address, uint64_t *start, uint64_t *end);
