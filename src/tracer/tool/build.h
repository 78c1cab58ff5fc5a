/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appends flat IR, in which every operand is a temporary or a constant. */
#pragma once

#include "tracer/tool/core.h"

static inline IRExpr *build_word(ULong value)
{
    return IRExpr_Const(IRConst_U64(value));
}

static inline IRExpr *build_value(IRSB *out, IRExpr *expression)
{
    IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, expression));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

static inline IRExpr *build_get(IRSB *out, Int register_offset)
{
    return build_value(out, IRExpr_Get(register_offset, Ity_I64));
}

static inline IRExpr *build_load(IRSB *out, const void *word)
{
    return build_value(out, IRExpr_Load(Iend_LE, Ity_I64, build_word((Addr)word)));
}

static inline IRExpr *build_sum(IRSB *out, IRExpr *base, ULong offset)
{
    return build_value(out, IRExpr_Binop(Iop_Add64, base, build_word(offset)));
}

static inline void build_store(IRSB *out, IRExpr *address, IRExpr *value)
{
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, address, value));
}

/* `guard` may be NULL, for always. */
static inline void build_call(IRSB *out, IRExpr *guard, void *function, IRExpr **arguments)
{
    IRDirty *call = unsafeIRDirty_0_N(0, "sect", VG_(fnptr_to_fnentry)(function), arguments);
    if (guard)
        call->guard = guard;
    addStmtToIRSB(out, IRStmt_Dirty(call));
}
