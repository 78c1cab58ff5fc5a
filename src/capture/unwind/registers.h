/* A thread's registers, and what else the unwinder must know of the processor. Each processor's
 * header gives:
 *
 *   REGISTER_*, PROGRAM_COUNTER  DWARF's numbers for the registers
 *   CALL_PUSH_BYTES              how many bytes a call instruction pushes
 *   SIGNAL_CONTEXT_OFFSET        from the stack pointer to the ucontext_t, as a handler returns
 *   SCRATCH_REGISTERS            a bit for each register that a call may change
 *   REGISTERS_STORE              stores the running code's registers, and its address
 *   registers_context_offset     where in a ucontext_t a register is */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __x86_64__
#include "capture/unwind/registers_x86_64.h"
#else
#include "capture/unwind/registers_aarch64.h"
#endif

typedef struct {
    uint64_t pc;
    uint32_t known; /* A bit for each of `values` that is valid. */
    uint64_t values[REGISTER_COUNT];
} register_set;

#define ALL_REGISTERS ((uint32_t)((1ULL << REGISTER_COUNT) - 1))

static inline bool registers_get(const register_set *registers, uint64_t number, uint64_t *value)
{
    bool is_known = number < REGISTER_COUNT && registers->known & 1U << number;
    if (is_known)
        *value = registers->values[number];
    return is_known;
}

/* The registers of the code that a signal interrupted. */
static inline void registers_from_context(register_set *registers, const ucontext_t *context)
{
    const char *bytes = (const char *)context;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        __builtin_memcpy(&registers->values[i], bytes + registers_context_offset(i), 8);
    __builtin_memcpy(&registers->pc, bytes + registers_context_offset(PROGRAM_COUNTER), 8);
    registers->known = ALL_REGISTERS;
}

/* The registers of the function that this is inlined into, for a walk while that has not returned.
 */
__attribute__((always_inline)) static inline void registers_here(register_set *registers)
{
    REGISTERS_STORE(registers->values, registers->pc);
    registers->known = ALL_REGISTERS;
}
