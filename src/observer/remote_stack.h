/* Finds the call stack of another process's thread that is blocked, from its pc and stack pointer.
 */
#pragma once

#include "capture/unwind/unwind.h"
#include "observer/remote_modules.h"
#include "observer/thread_files.h"

/* A wait may end at any moment, so the inner frames are copied at once, in a few microseconds. The
 * outer ones change less often, and are read when the walk gets there. */
enum { STACK_COPY_BYTES = 8192, STACK_PAGE_BYTES = 4096 };

typedef struct {
    remote_modules *modules;
    record_log *log; /* Takes the records of new modules. */
    const blocked_call *call;

    memory_range copy;
    uint8_t copied[STACK_COPY_BYTES], page[STACK_PAGE_BYTES];
} remote_stack;

/* Call it first, and then check that the thread has not run since `call` was read. */
void remote_stack_copy(remote_stack *from);

/* Returns false if the recording has no room for a module. */
bool remote_stack_walk(remote_stack *from, rule_cache *rules, uint32_t depth_limit,
                       call_stack *stack);
