#include "capture/unwind/dwarf_expression.h"

#include "capture/unwind/dwarf_numbers.h"

enum {
    DW_OP_deref = 0x06,
    DW_OP_const1u = 0x08, /* Then 1s, 2u, 2s, 4u, 4s and 8u. */
    DW_OP_const8s = 0x0f,
    DW_OP_constu = 0x10,
    DW_OP_consts = 0x11,
    DW_OP_dup = 0x12,
    DW_OP_drop = 0x13,
    DW_OP_over = 0x14,
    DW_OP_pick = 0x15,
    DW_OP_swap = 0x16,
    DW_OP_and = 0x1a,
    DW_OP_minus = 0x1c,
    DW_OP_mul = 0x1e,
    DW_OP_neg = 0x1f,
    DW_OP_not = 0x20,
    DW_OP_or = 0x21,
    DW_OP_plus = 0x22,
    DW_OP_plus_uconst = 0x23,
    DW_OP_shl = 0x24,
    DW_OP_shr = 0x25,
    DW_OP_xor = 0x27,
    DW_OP_bra = 0x28,
    DW_OP_eq = 0x29,
    DW_OP_ge = 0x2a,
    DW_OP_gt = 0x2b,
    DW_OP_le = 0x2c,
    DW_OP_lt = 0x2d,
    DW_OP_ne = 0x2e,
    DW_OP_skip = 0x2f,
    DW_OP_lit0 = 0x30,
    DW_OP_lit31 = 0x4f,
    DW_OP_breg0 = 0x70,
    DW_OP_breg31 = 0x8f,
    DW_OP_bregx = 0x92,
    DW_OP_nop = 0x96,
};

/* A PLT's expression, the longest in common use, has 9 operations and stacks 3 values. The limit
 * on operations ends an expression that loops. */
enum { MAX_OPERATIONS = 128, MAX_VALUES = 16 };

typedef struct {
    const uint8_t *start;
    decoder bytes; /* The operations to come. Any error sets its `failed`. */
    const register_set *registers;
    memory_reader *memory;
    unsigned count;
    uint64_t values[MAX_VALUES];
} stack_machine;

static uint64_t fail(stack_machine *run)
{
    run->bytes.failed = true;
    return 0;
}

static void push(stack_machine *run, uint64_t value)
{
    if (run->count < MAX_VALUES)
        run->values[run->count++] = value;
    else
        fail(run);
}

static uint64_t pop(stack_machine *run)
{
    return run->count ? run->values[--run->count] : fail(run);
}

static uint64_t peek(stack_machine *run, uint64_t depth)
{
    return depth < run->count ? run->values[run->count - 1 - depth] : fail(run);
}

static uint64_t load(stack_machine *run, uint64_t address)
{
    uint64_t value;
    return memory_read_word(run->memory, address, &value) ? value : fail(run);
}

static uint64_t register_plus_operand(stack_machine *run, uint64_t number)
{
    uint64_t value = run->registers->pc;
    if (number != PROGRAM_COUNTER && !registers_get(run->registers, number, &value))
        return fail(run);
    return value + (uint64_t)dwarf_signed_leb128(&run->bytes);
}

static uint64_t fixed_size_constant(stack_machine *run, uint8_t opcode)
{
    unsigned size = 1U << (opcode - DW_OP_const1u) / 2;
    bool is_signed = (opcode - DW_OP_const1u) % 2;
    return is_signed ? (uint64_t)dwarf_signed(&run->bytes, size)
                     : dwarf_unsigned(&run->bytes, size);
}

static void branch_if(stack_machine *run, bool is_taken)
{
    int64_t distance = dwarf_signed(&run->bytes, 2);
    if (distance < run->start - run->bytes.at || distance > run->bytes.end - run->bytes.at)
        fail(run);
    else if (is_taken)
        run->bytes.at += distance;
}

static void swap(stack_machine *run)
{
    uint64_t top = pop(run), second = pop(run);
    push(run, top);
    push(run, second);
}

static uint64_t combine_top_two(stack_machine *run, uint8_t opcode)
{
    uint64_t right = pop(run), left = pop(run);
    switch (opcode) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(run);
    }
}

/* The operations that leave a result to push. */
static uint64_t compute(stack_machine *run, uint8_t opcode)
{
    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_const8s:
        return fixed_size_constant(run, opcode);
    case DW_OP_constu:
        return decode_number(&run->bytes);
    case DW_OP_consts:
        return (uint64_t)dwarf_signed_leb128(&run->bytes);
    case DW_OP_breg0 ... DW_OP_breg31:
        return register_plus_operand(run, opcode - DW_OP_breg0);
    case DW_OP_bregx:
        return register_plus_operand(run, decode_number(&run->bytes));
    case DW_OP_deref:
        return load(run, pop(run));
    case DW_OP_dup:
        return peek(run, 0);
    case DW_OP_over:
        return peek(run, 1);
    case DW_OP_pick:
        return peek(run, dwarf_unsigned(&run->bytes, 1));
    case DW_OP_neg:
        return -pop(run);
    case DW_OP_not:
        return ~pop(run);
    case DW_OP_plus_uconst:
        return pop(run) + decode_number(&run->bytes);
    default:
        return combine_top_two(run, opcode);
    }
}

static void execute(stack_machine *run, uint8_t opcode)
{
    if (opcode == DW_OP_drop)
        pop(run);
    else if (opcode == DW_OP_swap)
        swap(run);
    else if (opcode == DW_OP_skip || opcode == DW_OP_bra)
        branch_if(run, opcode == DW_OP_skip || pop(run));
    else if (opcode != DW_OP_nop)
        push(run, compute(run, opcode));
}

bool dwarf_expression_evaluate(decoder operations, const register_set *registers,
                               memory_reader *memory, const uint64_t *cfa, uint64_t *result)
{
    stack_machine run = {operations.at, operations, registers, memory, 0, {0}};
    if (cfa)
        push(&run, *cfa);
    for (unsigned count = 0; run.bytes.at < run.bytes.end && !run.bytes.failed; count++) {
        if (count == MAX_OPERATIONS)
            return false;
        execute(&run, *run.bytes.at++);
    }
    *result = pop(&run);
    return !run.bytes.failed;
}

bool dwarf_expression_simplify(decoder operations, simple_expression *simple)
{
    uint64_t opcode = dwarf_unsigned(&operations, 1);
    simple->base = (unsigned)(opcode - DW_OP_breg0);
    simple->offset = dwarf_signed_leb128(&operations);
    simple->is_loaded = operations.at < operations.end && *operations.at == DW_OP_deref;
    return opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31 && !operations.failed &&
           operations.end - operations.at == simple->is_loaded;
}
