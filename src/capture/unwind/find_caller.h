/* Finds a frame's caller where the tables cannot: the code has none, or they need a frame pointer
 * that is not known. A caller is never taken on trust: docs/internals/stacks.md has the checks.
 * Async-signal-safe. */
#pragma once

#include "capture/unwind/walk_memory.h"

/* The cursor moves for the last three. */
typedef enum {
    CALLER_UNKNOWN,
    CALLER_NEEDS_REGISTERS, /* Ask again, with all that the frames below have saved. */
    CALLER_NONE,            /* The frame is the thread's entry point. */
    CALLER_FOUND,
    CALLER_LIKELY,  /* It is right if the walk goes on to reach the entry point. */
    CALLER_FURTHER, /* Likewise, but it may be further out than the direct caller. */
} caller_result;

/* For code without tables. `in_full` says that the cursor has every register that can be had, and
 * asks for all of the caller's. */
caller_result find_caller_by_code(walk_memory *seen, stack_cursor *at, module in, bool in_full);

/* The addresses of a function. */
typedef struct {
    uint64_t start, end;
} code_span;

/* For code whose tables need the frame pointer, when that is not known. If the stack had to be
 * searched, `*searched` becomes the function, for caller_contradicts_search(). */
caller_result find_caller_without_frame_pointer(walk_memory *seen, stack_cursor *at, module in,
                                                code_span *searched);

/* A search can find what an earlier call of the function left on the stack. The walk then comes to
 * the true call further out, and takes it for the call of `callee`, some other function. */
bool caller_contradicts_search(walk_memory *seen, const stack_cursor *caller, uint64_t callee,
                               code_span searched);
