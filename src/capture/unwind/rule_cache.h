/* Remembers step rules by range of code. It is keyed by module id and ELF address, so it stays
 * right when libraries are unloaded or moved, and across fork. Any number of threads may use it at
 * once, and none waits. Async-signal-safe. */
#pragma once

#include <stdatomic.h>

#include "capture/unwind/step.h"

/* A set is one cache line. A long compilation by cc1plus meets about as many rules as fit. */
enum { RULE_CACHE_WAYS = 4, RULE_CACHE_SETS = 4096 };

/* Threads overwrite entries freely. `check` is the key combined with a hash of the rule, so an
 * entry whose halves come from two writers matches no address. */
typedef struct {
    _Atomic uint64_t check, rule;
} rule_cache_entry;

/* Zeroed, it is empty. */
typedef struct {
    rule_cache_entry sets[RULE_CACHE_SETS][RULE_CACHE_WAYS];
} rule_cache;

/* The rule at `address`: from the cache, or else from the module's tables. */
step_rule rule_cache_find(rule_cache *cache, const module *in, uint64_t address);
