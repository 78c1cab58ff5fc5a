/* Finds the call stack of another process's thread, from its registers and a copy of its stack. */
#pragma once

#include "capture/unwind/unwind.h"
#include "observer/remote_file.h"
#include "observer/remote_modules.h"

/* What it takes to put one program's stacks into a file. */
typedef struct {
    const run_identity *run;
    uint64_t start_ns; /* By the monotonic clock. The file's times count from it. */
    uint32_t depth_limit;
    remote_file *file;
    remote_modules modules;
    rule_cache rules;
} remote_program;

typedef struct {
    register_set registers;
    memory_range copy; /* From the stack pointer up. */
    bool is_blocked;   /* Then the rest of the stack can still be read. */
    /* The return addresses that the kernel found by frame pointers, innermost first; or none. */
    const uint64_t *chain;
    size_t chain_length;
} thread_snapshot;

/* `log` takes the records of new modules. Returns false if it has no room for one. */
bool remote_stack_walk(remote_program *in, record_log *log, const thread_snapshot *thread,
                       call_stack *stack);
