/* Parses a trace's description of one piece of code: its instructions, memory accesses and
 * exits. Both the packer and the reader need it. */
#pragma once

#include "format/trace.h"

typedef struct {
    uint64_t address;
    uint32_t size;
} trace_instruction;

/* One load or store of one instruction. */
typedef struct {
    uint32_t index;      /* Blocks that end the same code in different ways share it. */
    uint16_t size;       /* Up to 32, but for the few instructions that save all registers. */
    uint8_t instruction; /* Its position in the block's `instructions`. */
    uint8_t kind : 2;    /* trace_access_kind */
    bool is_masked : 1;  /* A vector's lane. When it is off, the address is 0: skip it. */
} trace_access;

/* `base` is BASE_CODE, BASE_STACK_POINTER, or BASE_FIRST_VALUE plus a value's position. */
typedef struct {
    int32_t offset;
    uint32_t base;
} address_rule;

/* One exit from the code, and how much of the code has run when it is taken. */
typedef struct {
    trace_jump jump;
    uint16_t instruction_count, access_count, value_count;
    uint64_t end, target;
    address_rule stack_pointer;
} code_exit;

/* Large: keep one, and copy what is needed out of it. */
typedef struct {
    uint32_t instruction_count, access_count, value_count, exit_count;
    trace_instruction instructions[TRACE_MAX_INSTRUCTIONS];
    trace_access accesses[TRACE_MAX_ACCESSES]; /* With no index yet. */
    address_rule rules[TRACE_MAX_ACCESSES];
    code_exit exits[TRACE_MAX_EXITS];
} code_piece;

/* False unless every count is within its limit and every rule names a value that exists. */
bool trace_code_parse(code_piece *piece, uint64_t start, decoder *fields);
