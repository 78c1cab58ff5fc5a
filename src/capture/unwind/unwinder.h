/* What a walk is given besides the registers. */
#pragma once

#include "capture/unwind/rule_cache.h"

/* Asks a walk which call's frame holds `address`. `cfa` stays 0 if none does. */
typedef struct {
    uint64_t address;
    frame holder;
    uint64_t cfa; /* The frame's canonical address. */
} frame_search;

typedef struct {
    address_space space;
    rule_cache *cache; /* Shared by all walks that number their modules alike. */
    /* Where signal handlers return to, or 0. On aarch64 that code has no tables. */
    uint64_t signal_return;
    /* One for each thread, 0 at first. It bounds the mean time spent on very deep stacks and on
     * following code, by cutting some stacks. With NULL, each is walked to its end. */
    uint32_t *debt;
    uint64_t period_ns; /* Between two walks of the thread. Only `debt` needs it. */
    /* From 1 to STACK_DEPTH_LIMIT. Below that, a deeper stack is cut. At 1, `cache` is not used. */
    uint32_t depth_limit;
    frame_search *search; /* Or NULL. */
} unwinder;
