/* What a run of instructions does to the registers, in terms of their values before it. Only
 * copies, sums with constants, and the saving and loading of whole registers are followed; any
 * other result is unknown. Async-signal-safe. */
#pragma once

#include "capture/unwind/instruction.h"

/* Two loads reach a register that is saved in a frame whose own address is saved. */
enum { MAX_LOADS = 2 };

/* Register `base`, plus offsets[0]; then, `loads` times, the word there plus the next offset. */
typedef struct {
    uint8_t base; /* NO_REGISTER if the value is unknown. */
    uint8_t loads;
    int32_t offsets[MAX_LOADS + 1];
} symbolic_value;

/* A prologue saves at most 12 registers on Arm, and comes first. Later stores are ignored. */
enum { MAX_STORES = 24 };

typedef struct {
    symbolic_value registers[REGISTER_COUNT];
    unsigned store_count;
    struct {
        symbolic_value address, value;
    } stores[MAX_STORES];
} code_effect;

/* The effect of no instructions. */
void code_effect_start(code_effect *effect);

/* A call is taken to return, and to change only the register for its return address. */
void code_effect_add(code_effect *effect, const instruction *next);

/* Takes a bit for each register that becomes unknown. */
void code_effect_forget(code_effect *effect, uint32_t registers);

/* The word at `address` afterwards. */
symbolic_value code_effect_load(const code_effect *effect, symbolic_value address);

static inline symbolic_value symbolic_plus(symbolic_value value, int64_t offset)
{
    if (__builtin_add_overflow(value.offsets[value.loads], offset, &value.offsets[value.loads]))
        value.base = NO_REGISTER;
    return value;
}

static inline bool symbolic_equal(symbolic_value a, symbolic_value b)
{
    return a.base != NO_REGISTER && a.base == b.base && a.loads == b.loads &&
           a.offsets[0] == b.offsets[0] && a.offsets[1] == b.offsets[1] &&
           a.offsets[2] == b.offsets[2];
}

static inline symbolic_value symbolic_register(unsigned number)
{
    return (symbolic_value){.base = (uint8_t)number};
}

/* Whether `value` is register `base` plus a constant. */
static inline bool symbolic_is_sum(symbolic_value value, unsigned base)
{
    return value.base == base && !value.loads;
}
