/* Gives the unwinder our own process, to walk the stack of an interrupted thread. It reads no
 * address that it has not shown to be readable, whatever the tables and registers hold.
 * Async-signal-safe. */
#pragma once

#include <ucontext.h>

#include "agent/store/modules.h"
#include "capture/unwind/registers.h"
#include "capture/unwind/unwinder.h"

/* Returns false if there is no memory. */
bool walk_start(void);

/* The part of a thread's own stack that is known to be mapped. Reads elsewhere, as on a
 * coroutine's stack, cost a system call a page. */
typedef struct {
    uint64_t low, high;
    bool at_guard; /* `low` can go no further down. */
    uint32_t debt; /* The unwinder's, for this thread. */
} stack_bounds;

/* `top` is an address on the stack, above the thread's frames. */
stack_bounds walk_bounds_from(const void *top);

typedef struct {
    const ucontext_t *context;
    uint64_t trampoline; /* Where signal handlers return to. */
    stack_bounds *bounds;
    record_log *log; /* For modules met for the first time. */
    uint64_t period_ns;
    uint32_t depth_limit;
    frame_search *search; /* Or NULL. */
} walk_request;

/* Our own process, as a walk reads it. */
address_space walk_space(const walk_request *request);

/* False if a module could not be logged. */
bool walk_stack(const walk_request *request, call_stack *stack);

/* The same from these registers, in place of the request's context. */
bool walk_stack_from(const walk_request *request, const register_set *registers, call_stack *stack);
