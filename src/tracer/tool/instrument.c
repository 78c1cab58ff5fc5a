/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tracer/tool/instrument.h"

#include "tracer/tool/build.h"
#include "tracer/tool/channel.h"
#include "tracer/tool/forms.h"
#include "tracer/tool/watch.h"

typedef struct {
    UInt base;
    Int offset;
} address_rule;

typedef struct {
    UInt instruction, size, kind;
    address_rule address;
} access_site;

/* Each way out of the code makes a block: the part that has run by then. */
typedef struct {
    trace_jump jump;
    UInt instruction_count, access_count, value_count;
    Addr target;
    address_rule stack_pointer;
} code_exit;

/* Valgrind translates one piece of code at a time. */
static struct {
    IRSB *out;
    IRExpr *cursor;
    Addr start, end;
    Bool has_branched; /* In the current instruction. */
    UInt instruction_count, access_count, value_count, exit_count;
    UInt sizes[TRACE_MAX_INSTRUCTIONS];
    access_site accesses[TRACE_MAX_ACCESSES];
    form bases[BASE_FIRST_VALUE + TRACE_MAX_VALUES];
    code_exit exits[TRACE_MAX_EXITS];
} piece;

static UInt block_count;

static ULong record_bytes(void)
{
    return sizeof(UInt) + piece.value_count * sizeof(ULong);
}

static address_rule write_value(IRExpr *atom, form known)
{
    tl_assert(piece.value_count < TRACE_MAX_VALUES);
    build_store(piece.out, build_sum(piece.out, piece.cursor, record_bytes()), atom);
    piece.bases[BASE_FIRST_VALUE + piece.value_count] = known;
    return (address_rule){BASE_FIRST_VALUE + piece.value_count++, 0};
}

static address_rule rule_for(IRExpr *atom)
{
    form wanted = forms_of(atom);
    for (UInt base = 0; base < BASE_FIRST_VALUE + piece.value_count; base++) {
        Long offset = (Long)(wanted.offset - piece.bases[base].offset);
        if (piece.bases[base].root == wanted.root && offset == (Int)offset)
            return (address_rule){base, (Int)offset};
    }
    return write_value(atom, wanted);
}

/* A write that follows a read of the same place, in one instruction, makes that read a modify. So
 * does a compare-and-swap, which is how VEX spells the second half of a locked instruction. */
static void add_site(UInt kind, UInt size, address_rule address)
{
    access_site site = {piece.instruction_count - 1, size, kind, address};
    access_site *last = piece.access_count ? &piece.accesses[piece.access_count - 1] : NULL;
    if ((kind == TRACE_WRITE || kind == TRACE_MODIFY) && last && last->kind == TRACE_READ &&
        last->instruction == site.instruction && last->size == size &&
        last->address.base == address.base && last->address.offset == address.offset) {
        last->kind = TRACE_MODIFY;
        return;
    }
    tl_assert(piece.access_count < TRACE_MAX_ACCESSES);
    piece.accesses[piece.access_count++] = site;
}

static void add_access(trace_access_kind kind, IRExpr *address, Int size)
{
    add_site(kind, size, rule_for(address));
}

static void add_masked_access(trace_access_kind kind, IRExpr *address, Int size, IRExpr *guard)
{
    IRExpr *or_zero = build_value(piece.out, IRExpr_ITE(guard, address, build_word(0)));
    add_site(kind | TRACE_ACCESS_MASKED, size, write_value(or_zero, (form){ROOT_UNSHARED, 0}));
}

static Int size_of(const IRExpr *atom)
{
    return sizeofIRType(typeOfIRExpr(piece.out->tyenv, atom));
}

static void add_masked_load(const IRLoadG *load)
{
    IRType widened, loaded;
    typeOfIRLoadGOp(load->cvt, &widened, &loaded);
    add_masked_access(TRACE_READ, load->addr, sizeofIRType(loaded), load->guard);
}

static void add_helper_access(const IRDirty *helper)
{
    static const trace_access_kind kinds[] = {TRACE_READ, TRACE_WRITE, TRACE_MODIFY};
    if (helper->mFx != Ifx_None)
        add_access(kinds[helper->mFx - Ifx_Read], helper->mAddr, helper->mSize);
}

static void add_accesses_of(const IRStmt *statement)
{
    const typeof(statement->Ist) *as = &statement->Ist;
    if (statement->tag == Ist_WrTmp && as->WrTmp.data->tag == Iex_Load)
        add_access(TRACE_READ, as->WrTmp.data->Iex.Load.addr, size_of(as->WrTmp.data));
    else if (statement->tag == Ist_Store)
        add_access(TRACE_WRITE, as->Store.addr, size_of(as->Store.data));
    else if (statement->tag == Ist_LoadG)
        add_masked_load(as->LoadG.details);
    else if (statement->tag == Ist_StoreG)
        add_masked_access(TRACE_WRITE, as->StoreG.details->addr, size_of(as->StoreG.details->data),
                          as->StoreG.details->guard);
    else if (statement->tag == Ist_Dirty)
        add_helper_access(as->Dirty.details);
    else if (statement->tag == Ist_CAS)
        add_access(TRACE_MODIFY, as->CAS.details->addr,
                   size_of(as->CAS.details->dataLo) * (as->CAS.details->dataHi ? 2 : 1));
    else if (statement->tag == Ist_LLSC && as->LLSC.storedata)
        add_access(TRACE_WRITE, as->LLSC.addr, size_of(as->LLSC.storedata));
    else if (statement->tag == Ist_LLSC)
        add_access(TRACE_READ, as->LLSC.addr, size_of(IRExpr_RdTmp(as->LLSC.result)));
}

static trace_jump classify(IRJumpKind kind, Addr target, Bool is_conditional)
{
    if (kind == Ijk_Call)
        return target ? TRACE_JUMP_CALL : TRACE_JUMP_INDIRECT_CALL;
    if (kind == Ijk_Ret)
        return TRACE_JUMP_RETURN;
    if (kind == Ijk_Sys_syscall)
        return TRACE_JUMP_SYSTEM_CALL;
    if (!target)
        return TRACE_JUMP_INDIRECT;
    if (kind == Ijk_Boring && is_conditional)
        return target == piece.end ? TRACE_JUMP_NOT_TAKEN : TRACE_JUMP_TAKEN;
    return target == piece.end ? TRACE_JUMP_NONE : TRACE_JUMP_DIRECT;
}

/* Completes the record as if the code were left here. A later exit completes it anew. */
static void add_exit(IRJumpKind kind, Addr target, Bool is_conditional)
{
    IRExpr *moved = forms_stack_pointer();
    address_rule stack_pointer = moved && size_of(moved) == sizeof(Addr)
                                     ? rule_for(moved)
                                     : (address_rule){BASE_STACK_POINTER, 0};
    build_store(piece.out, piece.cursor, IRExpr_Const(IRConst_U32(block_count++)));
    if (!piece.exit_count || piece.exits[piece.exit_count - 1].value_count != piece.value_count)
        build_store(piece.out, build_word((Addr)&ring->cursor),
                    build_sum(piece.out, piece.cursor, record_bytes()));
    tl_assert(piece.exit_count < TRACE_MAX_EXITS);
    piece.exits[piece.exit_count++] = (code_exit){
        .jump = classify(kind, target, is_conditional),
        .instruction_count = piece.instruction_count,
        .access_count = piece.access_count,
        .value_count = piece.value_count,
        .target = target,
        .stack_pointer = stack_pointer,
    };
}

/* Code that faults leaves no record, whether the processor or VEX notices. */
static void add_side_exit(const IRStmt *statement)
{
    IRJumpKind kind = statement->Ist.Exit.jk;
    if (kind >= Ijk_SigILL && kind <= Ijk_SigFPE_IntOvf)
        return;
    /* VEX repeats a locked instruction whose swap failed. That is no branch of the program's. */
    Bool is_retry =
        piece.access_count && piece.accesses[piece.access_count - 1].kind == TRACE_MODIFY &&
        piece.accesses[piece.access_count - 1].instruction == piece.instruction_count - 1;
    piece.has_branched |= kind == Ijk_Boring && !is_retry;
    add_exit(kind, statement->Ist.Exit.dst->Ico.U64, !is_retry);
}

static void begin_piece(Addr start)
{
    piece.start = start;
    piece.bases[BASE_CODE] = (form){ROOT_ZERO, start};
    piece.bases[BASE_STACK_POINTER] = (form){ROOT_STACK_POINTER, 0};
    watch_instrument_entry(piece.out, start);
    IRExpr *is_full = IRExpr_Binop(Iop_CmpLT64U, build_load(piece.out, &ring->limit),
                                   build_load(piece.out, &ring->cursor));
    build_call(piece.out, build_value(piece.out, is_full), channel_flush, mkIRExprVec_0());
    piece.cursor = build_load(piece.out, &ring->cursor);
}

static void add_instruction(Addr address, UInt size)
{
    if (!piece.instruction_count)
        begin_piece(address);
    tl_assert(piece.instruction_count < TRACE_MAX_INSTRUCTIONS);
    tl_assert(!piece.instruction_count || address == piece.end);
    size = size ?: VG_MIN_INSTR_SZB; /* One that could not be decoded has none. */
    piece.sizes[piece.instruction_count++] = size;
    piece.end = address + size;
    piece.has_branched = False;
}

static void describe_rule(address_rule rule)
{
    event_add(rule.base);
    event_add(zigzag(rule.offset));
}

static void describe_piece(void)
{
    event_begin(WIRE_CODE);
    event_add(piece.start);
    event_add(piece.instruction_count);
    for (UInt i = 0; i < piece.instruction_count; i++)
        event_add(piece.sizes[i]);
    event_add(piece.value_count);
    event_add(piece.access_count);
    for (const access_site *site = piece.accesses; site < piece.accesses + piece.access_count;
         site++) {
        event_add(site->instruction - (site > piece.accesses ? site[-1].instruction : 0));
        event_add(site->size << 3 | site->kind);
        describe_rule(site->address);
    }
    event_add(piece.exit_count);
    for (const code_exit *way = piece.exits; way < piece.exits + piece.exit_count; way++) {
        event_add(way->jump);
        event_add(piece.instruction_count - way->instruction_count);
        event_add(piece.access_count - way->access_count);
        event_add(piece.value_count - way->value_count);
        event_add(way->target ? 1 + zigzag((Long)(way->target - piece.end)) : 0);
        describe_rule(way->stack_pointer);
    }
    event_end();
}

static void on_unknown_instruction(Addr address)
{
    enum { SHOWN_BYTES = VG_MAX_INSTR_SZB < 6 ? VG_MAX_INSTR_SZB : 6 };
    if (!is_readable(address, SHOWN_BYTES) || !VG_(memcmp)((void *)address, DELIBERATE_TRAP, 2))
        return;
    event_begin(WIRE_UNKNOWN_INSTRUCTION);
    event_add(address);
    event_add_bytes((void *)address, SHOWN_BYTES);
    event_end();
}

static void end_piece(const IRSB *code)
{
    Addr target = code->next->tag == Iex_Const ? code->next->Iex.Const.con->Ico.U64 : 0;
    add_exit(code->jumpkind, target, piece.has_branched);
    if (code->jumpkind == Ijk_Ret)
        watch_instrument_return(piece.out, code->next);
    if (code->jumpkind == Ijk_NoDecode)
        build_call(piece.out, NULL, on_unknown_instruction, mkIRExprVec_1(code->next));
    describe_piece();
}

IRSB *instrument(const IRSB *code)
{
    piece.out = deepCopyIRSBExceptStmts(code);
    piece.instruction_count = piece.access_count = piece.value_count = piece.exit_count = 0;
    forms_begin(code);
    for (Int i = 0; i < code->stmts_used; i++) {
        IRStmt *statement = code->stmts[i];
        /* What comes before the first instruction is Valgrind's own. */
        if (statement->tag == Ist_IMark)
            add_instruction(statement->Ist.IMark.addr, statement->Ist.IMark.len);
        else if (piece.instruction_count && statement->tag == Ist_Exit)
            add_side_exit(statement);
        else if (piece.instruction_count)
            add_accesses_of(statement);
        forms_follow(statement);
        addStmtToIRSB(piece.out, statement);
    }
    if (piece.instruction_count)
        end_piece(code);
    return piece.out;
}
