/* The description of a piece of code, which the packer and the reader both parse. */
#pragma once

#include "analysis/trace/trace.h"

/* `base` is BASE_CODE, BASE_STACK_POINTER, or BASE_FIRST_VALUE plus a value's position. */
typedef struct {
    int32_t offset;
    uint32_t base;
} address_rule;

/* One way out, and how much of the code has run by then. */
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
bool code_parse(code_piece *piece, uint64_t start, decoder *fields);
