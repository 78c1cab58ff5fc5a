/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tracer/tool/forms.h"

/* Bounds the search for an equal operation in one piece of code. */
enum { MAX_OPERATIONS = 256 };

/* An operation on roots, so that `a + 8 * i` has one root however often it is computed. */
typedef struct {
    IROp operation;
    UInt left, right, result;
} derivation;

static form *temporaries;
static derivation derivations[MAX_OPERATIONS];
static UInt derivation_count;
static IRExpr *stack_pointer;

void forms_begin(const IRSB *code)
{
    Int count = code->tyenv->types_used;
    temporaries = LibVEX_Alloc((count + 1) * sizeof *temporaries);
    for (Int i = 0; i < count; i++)
        temporaries[i] = (form){FIRST_TEMPORARY_ROOT + i, 0};
    derivation_count = 0;
    stack_pointer = NULL;
}

form forms_of(const IRExpr *atom)
{
    if (atom->tag == Iex_RdTmp)
        return temporaries[atom->Iex.RdTmp.tmp];
    const IRConst *constant = atom->Iex.Const.con;
    return (form){ROOT_ZERO, constant->tag == Ico_U8 ? constant->Ico.U8 : constant->Ico.U64};
}

IRExpr *forms_stack_pointer(void)
{
    return stack_pointer;
}

static UInt derive(IROp operation, UInt left, UInt right, UInt fresh)
{
    for (const derivation *known = derivations; known < derivations + derivation_count; known++)
        if (known->operation == operation && known->left == left && known->right == right)
            return known->result;
    if (derivation_count < MAX_OPERATIONS)
        derivations[derivation_count++] = (derivation){operation, left, right, fresh};
    return fresh;
}

static form form_of_operation(const IRExpr *expression, form unknown)
{
    IROp operation = expression->Iex.Binop.op;
    if (operation != Iop_Add64 && operation != Iop_Sub64 && operation != Iop_Shl64)
        return unknown;
    form left = forms_of(expression->Iex.Binop.arg1), right = forms_of(expression->Iex.Binop.arg2);
    if (operation == Iop_Shl64) {
        if (expression->Iex.Binop.arg2->tag != Iex_Const || right.offset > 63)
            return unknown;
        return (form){derive(operation, left.root, (UInt)right.offset, unknown.root),
                      left.offset << right.offset};
    }
    ULong offset = operation == Iop_Add64 ? left.offset + right.offset : left.offset - right.offset;
    if (right.root == ROOT_ZERO)
        return (form){left.root, offset};
    if (left.root == ROOT_ZERO && operation == Iop_Add64)
        return (form){right.root, offset};
    return (form){derive(operation, left.root, right.root, unknown.root), offset};
}

void forms_follow(const IRStmt *statement)
{
    if (statement->tag == Ist_Put && statement->Ist.Put.offset == REGISTER_STACK_POINTER)
        stack_pointer = statement->Ist.Put.data;
    if (statement->tag != Ist_WrTmp)
        return;
    const IRExpr *expression = statement->Ist.WrTmp.data;
    form *result = &temporaries[statement->Ist.WrTmp.tmp];
    if (expression->tag == Iex_RdTmp)
        *result = forms_of(expression);
    else if (expression->tag == Iex_Binop)
        *result = form_of_operation(expression, *result);
    else if (expression->tag == Iex_Get && expression->Iex.Get.offset == REGISTER_STACK_POINTER &&
             expression->Iex.Get.ty == Ity_I64)
        *result = stack_pointer ? forms_of(stack_pointer) : (form){ROOT_STACK_POINTER, 0};
}
