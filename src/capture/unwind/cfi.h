/* Interprets DWARF's call frame information (CFI): section 6.4 of DWARF 5.
 *
 * CFI is a table with a row for each run of instructions. A row says how to compute the canonical
 * frame address (CFA), which is the caller's stack pointer, and where the caller's other registers
 * are. The table is stored as instructions that turn each row into the next.
 *
 * This module is the same for every processor. Async-signal-safe. */
#pragma once

#include "capture/unwind/address_space.h"
#include "format/codec.h"

/* Enough for the general registers and the return address. Rules for others are dropped. */
enum { CFI_COLUMNS = 32 };

typedef enum {
    CFI_SAME,          /* The register still has the caller's value. */
    CFI_UNDEFINED,     /* The caller's value is gone. */
    CFI_AT_OFFSET,     /* It is saved at CFA + operand. */
    CFI_IS_OFFSET,     /* It is CFA + operand. */
    CFI_IN_REGISTER,   /* It is in the register with the operand's number. */
    CFI_AT_EXPRESSION, /* It is saved at the address that an expression gives. */
    CFI_IS_EXPRESSION, /* It is what an expression gives. */
} cfi_rule_kind;

typedef struct {
    cfi_rule_kind kind;
    int32_t operand;
} cfi_rule;

typedef struct {
    cfi_rule cfa;       /* CFI_IN_REGISTER, CFI_IS_EXPRESSION or CFI_UNDEFINED. */
    int32_t cfa_offset; /* Added to the register. */
    cfi_rule columns[CFI_COLUMNS];
} cfi_rules;

typedef struct {
    uint64_t start, end; /* The code for which the row holds. */
    uint32_t return_column;
    bool is_signal_frame; /* The "caller" was interrupted, and made no call. */
    cfi_rules rules;
} cfi_row;

/* Returns false if the module has no usable row for `address`. Either way `start` and `end` span
 * addresses that give the same answer. */
bool cfi_find_row(const module *in, uint64_t address, cfi_row *row);

/* The operations of the expression in one of the module's rules. */
decoder cfi_expression(const module *in, cfi_rule rule);
