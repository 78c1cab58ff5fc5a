/* Evaluates the DWARF expressions in call frame information: section 2.5 of DWARF 5. PLTs, signal
 * frames, realigned frames and hand-written assembly use them. Async-signal-safe. */
#pragma once

#include "capture/unwind/address_space.h"
#include "capture/unwind/registers.h"
#include "format/codec.h"

/* The stack starts with `*cfa`, or empty if that is NULL. Returns false if the expression is
 * malformed, runs too long, or needs a register or memory that cannot be had. */
bool dwarf_expression_evaluate(decoder operations, const register_set *registers,
                               memory_reader *memory, const uint64_t *cfa, uint64_t *result);

/* An expression of the form `register + offset`, or `*(register + offset)`. */
typedef struct {
    unsigned base;
    int64_t offset;
    bool is_loaded;
} simple_expression;

/* Returns false if the expression has another form. */
bool dwarf_expression_simplify(decoder operations, simple_expression *simple);
