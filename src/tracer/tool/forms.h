/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out which addresses in a piece of code differ by a constant, so that only one of them has
 * to be recorded when it runs. Each VEX temporary is expressed as a `form`: an unknown root value
 * plus a constant offset. */
#pragma once

#include "tracer/tool/core.h"

/* The trace's reader knows the first two roots. No temporary has the third. */
enum { ROOT_ZERO, ROOT_STACK_POINTER, ROOT_UNSHARED, FIRST_TEMPORARY_ROOT };

typedef struct {
    UInt root;
    ULong offset;
} form;

/* Forgets the last piece of code. */
void forms_begin(const IRSB *code);

/* Learns from the next statement of flat IR. */
void forms_follow(const IRStmt *statement);

form forms_of(const IRExpr *atom);

/* What was last put in the stack pointer, or NULL if it is as the code found it. */
IRExpr *forms_stack_pointer(void);
