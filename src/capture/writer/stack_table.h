/* Stores each call stack once, as a path in a tree of frames. A fixed cache remembers the paths
 * written; one that falls out of it is written again. Async-signal-safe and lock-free. */
#pragma once

#include "capture/call_stack.h"
#include "capture/writer/log.h"

typedef struct {
    struct stack_cache *cache;
    _Atomic uint64_t node_count;
} stack_table;

/* Makes a table that is zeroed, or has served another file, ready and empty. Returns false if there
 * is no memory. */
bool stack_table_start(stack_table *table, page_allocator *allocate);

/* Finds the node of all frames but the leaf, and writes those that are new to `log`. Returns false
 * if there is no space. */
bool stack_table_intern_callers(stack_table *table, record_log *log, const call_stack *stack,
                                uint64_t *node);
