/* Decodes what a machine instruction does to pointers. Only whole 64-bit moves, loads, stores and
 * additions are described in full; for the rest, only which registers they overwrite. */
#pragma once

#include "symbols/bytes.h"

/* Registers have DWARF's numbers. As a base, REGISTER_NONE stands for 0. */
enum { REGISTER_COUNT = 40, REGISTER_NONE = REGISTER_COUNT };
#define REGISTER_BIT(number) (1ULL << (number))

/* A step's address is base + offset, and an index register times something if it has one. */
typedef enum {
    STEP_ADDRESS, /* value = address */
    STEP_LOAD,    /* value = [address] */
    STEP_STORE,   /* [address] = value, or something else if that is REGISTER_NONE */
    STEP_MASK,    /* value = base & offset */
} step_kind;

typedef struct {
    step_kind kind;
    uint8_t value, base, index;
    uint64_t offset;
} instruction_step;

typedef enum { FLOW_NEXT, FLOW_CALL, FLOW_BRANCH, FLOW_JUMP, FLOW_RETURN, FLOW_STOP } flow_kind;

typedef struct {
    uint64_t next; /* The address after it; 0 if it could not be decoded. */
    flow_kind flow;
    uint64_t target; /* Or 0. */
    instruction_step steps[3];
    unsigned step_count;
    uint64_t overwritten; /* Registers, after the steps. */
    bool is_push;

    /* On x86-64, its first access to memory, if `access_size` is not 0. Jumps have none. */
    instruction_step access;
    uint16_t access_size;
    bool has_scaled_offset; /* It is EVEX's, of one byte. */
} instruction;

typedef struct {
    instruction (*decode)(decoder code, uint64_t address);
    uint8_t stack_pointer, frame_pointer, result, first_argument;
    uint8_t call_size; /* What a call pushes. */
    uint64_t call_overwrites;
} architecture;

extern const architecture instruction_x86_64, instruction_aarch64;

static inline void instruction_add(instruction *to, step_kind kind, unsigned value, unsigned base,
                                   uint64_t offset)
{
    to->steps[to->step_count++] = (instruction_step){kind, value, base, REGISTER_NONE, offset};
}
