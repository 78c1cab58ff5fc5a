/* Finds a thread's call stack from its registers, by the modules' unwind tables, or else by their
 * code: see docs/internals/stacks.md. It reads only what the address space offers, whatever the
 * tables and registers hold. It allocates nothing, takes no lock and makes no system call:
 * async-signal-safe, if the address space's functions are. It needs 12 KiB of stack. */
#pragma once

#include "capture/unwind/unwinder.h"

/* `registers` must have the pc and the stack pointer, and on Arm should have x30. The address space
 * should offer the modules' code as well as the stack. Returns false only if `module_at` did. */
bool unwind_stack(const unwinder *with, const register_set *registers, call_stack *stack);
