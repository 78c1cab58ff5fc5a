#include "capture/unwind/step.h"

#include "capture/unwind/cfi.h"
#include "capture/unwind/dwarf_expression.h"

/* On aarch64, the tables of glibc's lazy binding trampoline leave out the 16 bytes that the PLT has
 * pushed. That shows as a return address above the frame. */
static void mend_lazy_binding(cfi_rules *rules)
{
    const cfi_rule *saved = &rules->columns[REGISTER_RETURN];
    if (saved->kind != CFI_AT_OFFSET || saved->operand != 8 || CALL_PUSH_BYTES > 0)
        return;
    rules->cfa_offset = (int32_t)(rules->cfa_offset + 16LL);
    for (cfi_rule *column = rules->columns; column < rules->columns + CFI_COLUMNS; column++)
        if (column->kind == CFI_AT_OFFSET)
            column->operand = (int32_t)(column->operand - 16LL);
}

static bool find_row(const module *in, uint64_t address, cfi_row *row)
{
    if (!cfi_find_row(in, address, row))
        return false;
    mend_lazy_binding(&row->rules);
    return true;
}

/* Each of these fills its part of a rule, and returns false if that does not fit. */

static bool reduce_cfa(const module *in, const cfi_rules *rules, step_rule *rule)
{
    simple_expression cfa = {(unsigned)rules->cfa.operand, rules->cfa_offset, false};
    if (rules->cfa.kind == CFI_UNDEFINED ||
        (rules->cfa.kind == CFI_IS_EXPRESSION &&
         !dwarf_expression_simplify(cfi_expression(in, rules->cfa), &cfa)))
        return false;
    rule->cfa_register = cfa.base;
    rule->cfa_offset = cfa.offset;
    rule->cfa_is_loaded = cfa.is_loaded;
    return cfa.base < REGISTER_COUNT && rule->cfa_offset == cfa.offset;
}

static bool reduce_return(cfi_rule saved, step_rule *rule)
{
    rule->return_is_in_register = saved.kind == CFI_SAME;
    rule->return_slot = saved.operand / 8;
    return saved.kind == CFI_SAME ||
           (saved.kind == CFI_AT_OFFSET && rule->return_slot * 8 == saved.operand);
}

static bool reduce_frame_pointer(const module *in, cfi_rule saved, step_rule *rule)
{
    if (saved.kind == CFI_AT_EXPRESSION) { /* As in a frame that GCC has realigned. */
        simple_expression place;
        rule->frame_pointer = FP_AT_FP;
        return dwarf_expression_simplify(cfi_expression(in, saved), &place) &&
               place.base == REGISTER_FP && !place.offset && !place.is_loaded;
    }
    rule->frame_pointer = saved.kind == CFI_SAME ? FP_UNCHANGED : FP_AT_CFA_OFFSET;
    rule->frame_pointer_slot = saved.operand / 8;
    return saved.kind == CFI_SAME ||
           (saved.kind == CFI_AT_OFFSET && rule->frame_pointer_slot * 8 == saved.operand);
}

static step_rule reduce(const module *in, const cfi_row *row)
{
    const cfi_rule *columns = row->rules.columns;
    if (columns[row->return_column].kind == CFI_UNDEFINED)
        return (step_rule){.kind = STEP_NEVER_RETURNS};
    step_rule rule = {.kind = STEP_SIMPLE};
    bool fits = !row->is_signal_frame && row->return_column == REGISTER_RETURN &&
                columns[REGISTER_SP].kind == CFI_SAME && reduce_cfa(in, &row->rules, &rule) &&
                reduce_return(columns[REGISTER_RETURN], &rule) &&
                reduce_frame_pointer(in, columns[REGISTER_FP], &rule);
    return fits ? rule : (step_rule){.kind = STEP_IN_FULL};
}

step_rule step_read_rule(const module *in, uint64_t address, uint64_t *start, uint64_t *end)
{
    cfi_row row;
    bool has_row = find_row(in, address, &row);
    *start = row.start;
    *end = row.end;
    return has_row ? reduce(in, &row) : (step_rule){.kind = STEP_UNKNOWN};
}

/* What the rules of a row are evaluated against. */
typedef struct {
    const module *in;
    const register_set *registers;
    memory_reader *memory;
    uint64_t cfa;
} row_inputs;

static bool find_cfa(row_inputs *from, const cfi_rules *rules)
{
    if (rules->cfa.kind == CFI_IS_EXPRESSION)
        return dwarf_expression_evaluate(cfi_expression(from->in, rules->cfa), from->registers,
                                         from->memory, NULL, &from->cfa);
    if (rules->cfa.kind != CFI_IN_REGISTER ||
        !registers_get(from->registers, (uint64_t)rules->cfa.operand, &from->cfa))
        return false;
    from->cfa += (uint64_t)rules->cfa_offset;
    return true;
}

/* The caller's value of a register. One that has no rule keeps its value, even a scratch register:
 * assembly that relies on one across a call, as OpenSSL's does, knows what it calls. */
static bool recover(const row_inputs *from, const cfi_rules *rules, unsigned column,
                    uint64_t *value)
{
    cfi_rule rule = rules->columns[column];
    switch (rule.kind) {
    case CFI_SAME:
        *value = from->cfa;
        return column == REGISTER_SP || registers_get(from->registers, column, value);
    case CFI_IN_REGISTER:
        return registers_get(from->registers, (uint64_t)rule.operand, value);
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        *value = from->cfa + (uint64_t)rule.operand;
        return rule.kind == CFI_IS_OFFSET || memory_read_word(from->memory, *value, value);
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        return dwarf_expression_evaluate(cfi_expression(from->in, rule), from->registers,
                                         from->memory, &from->cfa, value) &&
               (rule.kind == CFI_IS_EXPRESSION || memory_read_word(from->memory, *value, value));
    default:
        return false;
    }
}

bool step_by_row(stack_cursor *at, const module *in, memory_reader *memory)
{
    cfi_row row;
    row_inputs from = {in, &at->registers, memory, 0};
    register_set caller = {0};
    if (!find_row(in, cursor_address(at), &row) || !find_cfa(&from, &row.rules) ||
        !recover(&from, &row.rules, row.return_column, &caller.pc) || !caller.pc)
        return false;
    caller.pc = step_strip_signature(caller.pc);
    /* The call overwrote the caller's own return address register. */
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if ((i != row.return_column || row.is_signal_frame) &&
            recover(&from, &row.rules, i, &caller.values[i]))
            caller.known |= 1U << i;

    uint64_t sp;
    if (!registers_get(&caller, REGISTER_SP, &sp) ||
        !(row.is_signal_frame || step_is_upward(at, sp)))
        return false;
    *at = (stack_cursor){caller, row.is_signal_frame};
    return true;
}

bool step_through_signal(stack_cursor *at, memory_reader *memory)
{
    uint64_t context = at->registers.values[REGISTER_SP] + SIGNAL_CONTEXT_OFFSET;
    register_set saved = {.known = ALL_REGISTERS};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (!memory_read_word(memory, context + registers_context_offset(i), &saved.values[i]))
            return false;
    if (!memory_read_word(memory, context + registers_context_offset(PROGRAM_COUNTER), &saved.pc))
        return false;
    *at = (stack_cursor){saved, true};
    return true;
}
