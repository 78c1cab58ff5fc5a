/* Finds a function's frame by adding up its pushes and subtractions, from its first instruction to
 * where it is now. This serves functions that never return, and those that return by a frame
 * pointer that is not known. It takes a bounded time, whatever the code. Async-signal-safe. */
#pragma once

#include "capture/unwind/code_reader.h"
#include "capture/unwind/step.h"

/* The rule at `pc` in the function from `start` to `end`. It is by the stack pointer, unless the
 * frame's size varies. Then it is by the frame pointer, or else STEP_UNKNOWN. */
step_rule prologue_read(code_reader *code, uint64_t start, uint64_t end, uint64_t pc);

/* The same, from the nearest place before `pc` at which a function can start. Go's functions
 * neither align the stack nor save registers, so less can be checked of them. */
step_rule prologue_find(code_reader *code, uint64_t pc, bool is_go);
