#include <Zydis/Zydis.h>

#include "analysis/variables/instruction.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R11 = 11, XMM0 = 17, FOLLOWED_VECTORS = 16 };

typedef ZydisDecodedOperand operand;

typedef struct {
    ZydisDecodedInstruction head;
    operand operands[ZYDIS_MAX_OPERAND_COUNT]; /* The destination comes first. */
} decoded;

/* DWARF's number for the register that holds this one, or REGISTER_NONE. */
static unsigned number_of(ZydisRegister part)
{
    static const uint8_t numbers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    unsigned general = whole - ZYDIS_REGISTER_RAX, vector = whole - ZYDIS_REGISTER_ZMM0;
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return general < R8 ? numbers[general] : general;
    return vector < FOLLOWED_VECTORS ? XMM0 + vector : REGISTER_NONE;
}

static bool is_memory(const operand *which)
{
    return which->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static bool is_constant(const operand *which)
{
    return which->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static bool is_segmented(const operand *memory)
{
    return memory->mem.segment == ZYDIS_REGISTER_FS || memory->mem.segment == ZYDIS_REGISTER_GS;
}

static unsigned register_in(const operand *which)
{
    return which->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(which->reg.value) : REGISTER_NONE;
}

static instruction_step step_at(const instruction *to, step_kind kind, unsigned value,
                                const operand *memory)
{
    uint64_t origin = memory->mem.base == ZYDIS_REGISTER_RIP ? to->next : 0;
    return (instruction_step){kind, value, number_of(memory->mem.base),
                              number_of(memory->mem.index),
                              origin + (uint64_t)memory->mem.disp.value};
}

static void add_access(instruction *to, step_kind kind, unsigned value, const operand *memory)
{
    if (!is_segmented(memory))
        to->steps[to->step_count++] = step_at(to, kind, value, memory);
}

static void add_move(instruction *to, const operand *target, const operand *source)
{
    if (is_memory(target))
        add_access(to, STEP_STORE, register_in(source), target);
    else if (is_memory(source))
        add_access(to, STEP_LOAD, register_in(target), source);
    else if (is_constant(source))
        instruction_add(to, STEP_ADDRESS, register_in(target), REGISTER_NONE, source->imm.value.u);
    else if (register_in(source) != REGISTER_NONE)
        instruction_add(to, STEP_ADDRESS, register_in(target), register_in(source), 0);
}

static void add_pop(instruction *to, unsigned value)
{
    instruction_add(to, STEP_LOAD, value, RSP, 0);
    instruction_add(to, STEP_ADDRESS, RSP, RSP, 8);
}

static void add_arithmetic(instruction *to, ZydisMnemonic name, unsigned first,
                           const operand *second)
{
    if (is_constant(second) && name != ZYDIS_MNEMONIC_CMP) {
        instruction_add(to, name == ZYDIS_MNEMONIC_AND ? STEP_MASK : STEP_ADDRESS, first, first,
                        name == ZYDIS_MNEMONIC_SUB ? -second->imm.value.u : second->imm.value.u);
    } else if (register_in(second) != REGISTER_NONE && name == ZYDIS_MNEMONIC_ADD) {
        instruction_add(to, STEP_ADDRESS, first, first, 0);
        to->steps[0].index = register_in(second);
    } else if (register_in(second) != REGISTER_NONE && name == ZYDIS_MNEMONIC_CMP && first == RSP) {
        /* It ends a loop of stack probes when they are equal. */
        instruction_add(to, STEP_ADDRESS, RSP, register_in(second), 0);
    }
}

static void add_steps(instruction *to, const decoded *from)
{
    const operand *first = &from->operands[0], *second = &from->operands[1];
    /* AVX-512 names a mask between the two. */
    second += from->head.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
              second->encoding == ZYDIS_OPERAND_ENCODING_MASK;
    bool is_wide = from->head.operand_width == 64;
    switch (from->head.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        instruction_add(to, STEP_STORE, register_in(first), RSP, -8);
        instruction_add(to, STEP_ADDRESS, RSP, RSP, -8);
        to->is_push = true;
        break;
    case ZYDIS_MNEMONIC_POP:
        add_pop(to, register_in(first));
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        instruction_add(to, STEP_ADDRESS, RSP, RBP, 0);
        add_pop(to, RBP);
        break;
    case ZYDIS_MNEMONIC_LEA:
        if (is_wide)
            add_access(to, STEP_ADDRESS, register_in(first), second);
        break;
    case ZYDIS_MNEMONIC_MOV:
        if (is_wide || (is_constant(second) && from->head.operand_width == 32))
            add_move(to, first, second);
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
        if (is_wide && !is_memory(first))
            add_arithmetic(to, from->head.mnemonic, register_in(first), second);
        break;
    /* Compilers store two pointers at once through a vector register, whose low half is followed.
     * These leave there what their second operand has. */
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVDQU:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU64:
    case ZYDIS_MNEMONIC_VMOVDQA64:
    case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
    case ZYDIS_MNEMONIC_VMOVLHPS:
        add_move(to, first, second);
        break;
    case ZYDIS_MNEMONIC_PUNPCKLQDQ:
    case ZYDIS_MNEMONIC_MOVLHPS:
    case ZYDIS_MNEMONIC_MOVHPS:
        if (!is_memory(first))
            add_move(to, first, first);
        break;
    default:
        break;
    }
}

static void add_overwrites(instruction *to, const decoded *from)
{
    for (const operand *each = from->operands; each < from->operands + from->head.operand_count;
         each++) {
        if (!(each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (!is_memory(each))
            to->overwritten |= REGISTER_BIT(register_in(each));
        else if (each->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
            add_access(to, STEP_STORE, REGISTER_NONE, each);
    }
}

static void set_access(instruction *to, const decoded *from)
{
    const ZydisDecodedInstruction *head = &from->head;
    for (const operand *each = from->operands;
         each < from->operands + head->operand_count && !to->access_size; each++) {
        if (!is_memory(each) || each->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
            head->mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        to->access_size = each->size / 8 ?: 1;
        to->access = step_at(to, STEP_LOAD, REGISTER_NONE, each);
        to->access.base = is_segmented(each) ? REGISTER_NONE : to->access.base;
        to->has_scaled_offset =
            head->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && head->raw.disp.size == 8;
    }
}

static flow_kind flow_of(const decoded *from)
{
    switch (from->head.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return is_constant(from->operands) ? FLOW_BRANCH : FLOW_NEXT;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_constant(from->operands) ? FLOW_JUMP : FLOW_STOP;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_INTERRUPT:
        return FLOW_STOP;
    default:
        return from->head.mnemonic == ZYDIS_MNEMONIC_UD2 ||
                       from->head.mnemonic == ZYDIS_MNEMONIC_HLT
                   ? FLOW_STOP
                   : FLOW_NEXT;
    }
}

static instruction decode(decoder code, uint64_t address)
{
    ZydisDecoder zydis;
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    decoded found;
    if (!bytes_left(code) || ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis, code.at, bytes_left(code),
                                                                &found.head, found.operands)))
        return (instruction){.flow = FLOW_STOP};

    instruction result = {.next = address + found.head.length, .flow = flow_of(&found)};
    if (result.flow) {
        bool is_direct = result.flow < FLOW_RETURN && is_constant(found.operands);
        result.target = is_direct ? result.next + found.operands->imm.value.u : 0;
        return result;
    }
    set_access(&result, &found);
    add_steps(&result, &found);
    if (!result.step_count)
        add_overwrites(&result, &found);
    return result;
}

const architecture instruction_x86_64 = {
    decode,
    RSP,
    RBP,
    RAX,
    RDI,
    .call_size = 8,
    .call_overwrites =
        ~(REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(RSP) | 15ULL << (R11 + 1))};
