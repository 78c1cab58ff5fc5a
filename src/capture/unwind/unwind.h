/* Finds a thread's call stack from its registers, by the modules' .eh_frame tables. It reads only
 * what the address space offers, whatever the tables and registers hold. It allocates nothing,
 * takes no lock and makes no system call: async-signal-safe, if the address space's functions are.
 */
#pragma once

#include "capture/unwind/rule_cache.h"

typedef struct {
    address_space space;
    rule_cache *cache; /* Shared by all walks that number their modules alike. */
    /* Where signal handlers return to, or 0. On aarch64 that code has no tables. */
    uint64_t signal_return;
    uint32_t depth_limit; /* From 1 to STACK_DEPTH_LIMIT. At 1, `cache` is not used. */
} unwinder;

/* `registers` must have the pc and the stack pointer. Returns false only if `module_at` did. */
bool unwind_stack(const unwinder *with, const register_set *registers, call_stack *stack);
