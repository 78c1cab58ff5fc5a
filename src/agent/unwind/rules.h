/* A cache of unwind rules by address range, shared by all threads. It is keyed by module and ELF
 * address, so it never goes stale. Async-signal-safe. */
#pragma once

#include "agent/store/modules.h"
#include "agent/unwind/rule.h"

/* False if libunwind or memory cannot be had. */
bool rules_start(void);

/* One thread at a time reads the tables. Another waits for it a few microseconds at most, and
 * then gets RULE_NONE. */
void rules_find(const module *in, uint64_t address, unwind_rule *rule);

/* Whether this thread is inside libunwind. */
bool rules_are_being_read(void);

/* Around fork, so that a child never inherits libunwind's lock held. */
void rules_lock(void);
void rules_unlock(void);
