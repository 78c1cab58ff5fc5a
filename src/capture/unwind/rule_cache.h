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

/* One address can have a rule of each kind. */
typedef enum {
    RULES_FROM_TABLES,
    RULES_FROM_FILES,
    RULES_FROM_CODE,
    RULES_FROM_PROLOGUES,
    RULES_OF_CALL_SITES
} rule_source;

/* No module is as large as 2^42 bytes, so the source goes above that. */
static inline frame rule_cache_key(rule_source source, frame at)
{
    return frame_make(frame_module(at), at % (1ULL << 42) | (uint64_t)source << 42);
}

bool rule_cache_get(rule_cache *cache, frame key, step_rule *rule);

/* The rule also holds for so many bytes `before` and `after` the key's address. */
void rule_cache_put(rule_cache *cache, frame key, uint64_t before, uint64_t after, step_rule rule);

/* The rule at `address`: from the cache, or else from the module's tables. */
step_rule rule_cache_find(rule_cache *cache, const module *in, uint64_t address);
