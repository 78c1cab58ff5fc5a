#include "capture/unwind/cfi.h"

#include "base/macros.h"
#include "capture/unwind/dwarf_numbers.h"
#include "capture/unwind/eh_frame.h"

enum {
    DW_CFA_nop = 0x00,
    DW_CFA_set_loc = 0x01,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_offset_sf = 0x15,
    DW_CFA_val_expression = 0x16,
    DW_CFA_AARCH64_negate_ra_state_with_pc = 0x2c,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size = 0x2e,
    DW_CFA_GNU_negative_offset_extended = 0x2f,
    /* These three have their first operand in the opcode's low six bits. */
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0,
    INLINE_OPERAND_MASK = 0x3f,
};

/* Compilers nest DW_CFA_remember_state one deep, and hand-written assembly two. Each level takes
 * 270 bytes of the signal stack. */
enum { MAX_REMEMBERED = 4 };

typedef struct {
    const module *in;
    const eh_frame_entry *entry;
    decoder bytes;     /* The instructions to come. Any error sets its `failed`. */
    uint64_t location; /* Where the row that is being built starts. */
    cfi_rules *rules;
    cfi_rules initial; /* As the CIE left them. */
    unsigned remembered_count;
    cfi_rules remembered[MAX_REMEMBERED];
} interpreter;

static int32_t narrow(interpreter *run, uint64_t value)
{
    run->bytes.failed |= (int64_t)value != (int32_t)value;
    return (int32_t)value;
}

/* Each of these reads one operand. */

static uint64_t plain(interpreter *run)
{
    return decode_number(&run->bytes);
}

static uint64_t factored(interpreter *run)
{
    return plain(run) * (uint64_t)run->entry->data_alignment;
}

static uint64_t signed_factored(interpreter *run)
{
    return (uint64_t)dwarf_signed_leb128(&run->bytes) * (uint64_t)run->entry->data_alignment;
}

/* A rule holds an expression as its distance from .eh_frame_hdr. */
static uint64_t expression(interpreter *run)
{
    uint64_t address = eh_frame_address_of(run->in, run->bytes.at);
    decode_string(&run->bytes);
    return address - run->in->eh_frame_header;
}

decoder cfi_expression(const module *in, cfi_rule rule)
{
    decoder bytes = eh_frame_bytes_at(in, in->eh_frame_header + (uint64_t)rule.operand);
    return decode_string(&bytes);
}

static void set_rule(interpreter *run, uint64_t column, cfi_rule_kind kind, uint64_t operand)
{
    if (column < CFI_COLUMNS)
        run->rules->columns[column] = (cfi_rule){kind, narrow(run, operand)};
}

static void restore_rule(interpreter *run, uint64_t column)
{
    if (column < CFI_COLUMNS)
        run->rules->columns[column] = run->initial.columns[column];
}

/* The instructions whose first operand is a column. */
static void change_column(interpreter *run, uint8_t opcode)
{
    uint64_t column = plain(run);
    switch (opcode) {
    case DW_CFA_restore_extended:
        return restore_rule(run, column);
    case DW_CFA_undefined:
        return set_rule(run, column, CFI_UNDEFINED, 0);
    case DW_CFA_same_value:
        return set_rule(run, column, CFI_SAME, 0);
    case DW_CFA_register:
        return set_rule(run, column, CFI_IN_REGISTER, plain(run));
    case DW_CFA_offset_extended:
        return set_rule(run, column, CFI_AT_OFFSET, factored(run));
    case DW_CFA_offset_extended_sf:
        return set_rule(run, column, CFI_AT_OFFSET, signed_factored(run));
    case DW_CFA_GNU_negative_offset_extended:
        return set_rule(run, column, CFI_AT_OFFSET, -factored(run));
    case DW_CFA_val_offset:
        return set_rule(run, column, CFI_IS_OFFSET, factored(run));
    case DW_CFA_val_offset_sf:
        return set_rule(run, column, CFI_IS_OFFSET, signed_factored(run));
    case DW_CFA_expression:
        return set_rule(run, column, CFI_AT_EXPRESSION, expression(run));
    case DW_CFA_val_expression:
        return set_rule(run, column, CFI_IS_EXPRESSION, expression(run));
    default:
        run->bytes.failed = true;
    }
}

static void set_cfa(interpreter *run, cfi_rule_kind kind, uint64_t operand)
{
    run->rules->cfa = (cfi_rule){kind, narrow(run, operand)};
}

static void set_cfa_offset(interpreter *run, uint64_t offset)
{
    run->rules->cfa_offset = narrow(run, offset);
}

static void remember_state(interpreter *run)
{
    if (run->remembered_count < MAX_REMEMBERED)
        run->remembered[run->remembered_count++] = *run->rules;
    else
        run->bytes.failed = true;
}

static void restore_state(interpreter *run)
{
    if (run->remembered_count)
        *run->rules = run->remembered[--run->remembered_count];
    else
        run->bytes.failed = true;
}

static void advance(interpreter *run, uint64_t delta)
{
    run->location += delta * run->entry->code_alignment;
}

static void execute(interpreter *run, uint8_t opcode)
{
    switch (opcode > INLINE_OPERAND_MASK ? opcode & ~INLINE_OPERAND_MASK : opcode) {
    case DW_CFA_advance_loc:
        return advance(run, opcode & INLINE_OPERAND_MASK);
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        return advance(run, dwarf_unsigned(&run->bytes, 1U << (opcode - DW_CFA_advance_loc1)));
    case DW_CFA_set_loc:
        run->location = eh_frame_read_address(run->in, &run->bytes, run->entry->address_encoding);
        return;
    case DW_CFA_offset:
        return set_rule(run, opcode & INLINE_OPERAND_MASK, CFI_AT_OFFSET, factored(run));
    case DW_CFA_restore:
        return restore_rule(run, opcode & INLINE_OPERAND_MASK);
    case DW_CFA_remember_state:
        return remember_state(run);
    case DW_CFA_restore_state:
        return restore_state(run);
    case DW_CFA_def_cfa:
        set_cfa(run, CFI_IN_REGISTER, plain(run));
        return set_cfa_offset(run, plain(run));
    case DW_CFA_def_cfa_sf:
        set_cfa(run, CFI_IN_REGISTER, plain(run));
        return set_cfa_offset(run, signed_factored(run));
    case DW_CFA_def_cfa_register:
        return set_cfa(run, CFI_IN_REGISTER, plain(run));
    case DW_CFA_def_cfa_offset:
        return set_cfa_offset(run, plain(run));
    case DW_CFA_def_cfa_offset_sf:
        return set_cfa_offset(run, signed_factored(run));
    case DW_CFA_def_cfa_expression:
        return set_cfa(run, CFI_IS_EXPRESSION, expression(run));
    case DW_CFA_GNU_args_size: /* Only exception handlers need it. */
        plain(run);
        return;
    case DW_CFA_nop:
    /* These say whether the return address is signed. The walk strips a signature in any case. */
    case DW_CFA_AARCH64_negate_ra_state:
    case DW_CFA_AARCH64_negate_ra_state_with_pc:
        return;
    default:
        return change_column(run, opcode);
    }
}

/* Runs instructions until they end or start a row past `address`, and narrows the row's span. */
static bool run_up_to(interpreter *run, decoder instructions, uint64_t address, cfi_row *row)
{
    run->bytes = instructions;
    while (run->location <= address && run->bytes.at < run->bytes.end && !run->bytes.failed) {
        row->start = MAX(row->start, run->location);
        execute(run, *run->bytes.at++);
    }
    if (run->location > address)
        row->end = MIN(row->end, run->location);
    else
        row->start = MAX(row->start, run->location);
    return !run->bytes.failed;
}

bool cfi_find_row(const module *in, uint64_t address, cfi_row *row)
{
    eh_frame_entry entry;
    bool has_entry = eh_frame_find(in, address, &entry);
    row->start = entry.start;
    row->end = entry.end;
    if (!has_entry || entry.return_column >= CFI_COLUMNS)
        return false;
    row->return_column = (uint32_t)entry.return_column;
    row->is_signal_frame = entry.is_signal_frame;

    interpreter run; /* Not zeroed: `remembered` is most of it, and is seldom used. */
    run.in = in;
    run.entry = &entry;
    run.location = entry.start;
    run.rules = &row->rules;
    run.remembered_count = 0;
    run.initial = row->rules = (cfi_rules){.cfa.kind = CFI_UNDEFINED};
    if (!run_up_to(&run, entry.initial_instructions, address, row))
        return false;
    run.initial = row->rules;
    return run_up_to(&run, entry.instructions, address, row);
}
