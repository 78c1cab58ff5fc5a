/* Arithmetic over named numbers. docs/internals/timeline.md has the grammar. NAN stands for a gap.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/failure.h"

enum { EXPRESSION_MAX_BYTES = 1000, EXPRESSION_MAX_DEPTH = 32 };

typedef enum {
    STEP_NUMBER,
    STEP_NAME,
    STEP_NEGATE,
    STEP_ABS,
    STEP_ADD, /* From here on, steps take two operands. */
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_MIN,
    STEP_MAX,
} expression_operation;

typedef struct {
    expression_operation operation;
    uint32_t name; /* Its position among the names that the parser was given. */
    double number;
} expression_step;

/* In postfix order. Release it with array_free(). */
typedef ARRAY(expression_step) expression;

/* A failure gives the column, and for an unknown name those that exist. It leaves nothing to
 * release. */
bool expression_parse(expression *result, const char *source, const char *const *names,
                      size_t name_count, failure *why);

/* `values` has one for each name. A gap in any operand, division by zero and overflow give NAN. */
double expression_evaluate(const expression *formula, const double *values);

/* A name as an expression must spell it: in quotes, unless it is a plain word. */
const char *expression_spelled(arena *memory, const char *name);
