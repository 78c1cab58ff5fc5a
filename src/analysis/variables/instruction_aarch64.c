#include "analysis/variables/instruction.h"

enum { X0, FIRST_SAVED = 19, FRAME_POINTER = 29, LINK, SP };

static unsigned bits(uint32_t word, unsigned low, unsigned count)
{
    return word >> low & ((1U << count) - 1);
}

static uint64_t signed_bits(uint32_t word, unsigned low, unsigned count)
{
    return (uint64_t)((int64_t)((uint64_t)bits(word, low, count) << (64 - count)) >> (64 - count));
}

/* Where 31 means zero and not the stack pointer. */
static unsigned general(uint32_t word, unsigned low)
{
    return bits(word, low, 5) == SP ? REGISTER_NONE : bits(word, low, 5);
}

static void set_flow(instruction *to, uint32_t word, uint64_t address)
{
    if ((word & 0x7c000000) == 0x14000000) {
        to->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        to->target = address + 4 * signed_bits(word, 0, 26);
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
        bool tests_bit = (word & 0x7e000000) == 0x36000000;
        to->flow = FLOW_BRANCH;
        to->target = address + 4 * signed_bits(word, 5, tests_bit ? 14 : 19);
    } else if ((word & 0xfe000000) == 0xd6000000) {
        unsigned kind = bits(word, 21, 3);
        to->flow = kind == 1 ? FLOW_CALL : kind == 2 ? FLOW_RETURN : FLOW_STOP;
    } else if ((word & 0xff000000) == 0xd4000000) {
        to->flow = FLOW_STOP;
    } else {
        to->overwritten = REGISTER_BIT(general(word, 0));
    }
}

static void add_transfer(instruction *to, bool is_load, bool is_pointer, unsigned value,
                         unsigned base, uint64_t offset)
{
    if (!is_load)
        instruction_add(to, STEP_STORE, is_pointer ? value : REGISTER_NONE, base, offset);
    else if (is_pointer)
        instruction_add(to, STEP_LOAD, value, base, offset);
    else
        to->overwritten |= REGISTER_BIT(value);
}

static void add_memory_steps(instruction *to, uint32_t word)
{
    enum { AFTER = 1, BEFORE = 3 }; /* When the base register is moved. */
    bool is_vector = bits(word, 26, 1), is_pair = (word & 0x3a000000) == 0x28000000;
    bool is_scaled = !is_pair && bits(word, 24, 1);
    bool is_indexed = !is_pair && !is_scaled && bits(word, 21, 1);
    bool is_load = bits(word, 22, is_pair || is_vector ? 1 : 2);
    unsigned size = bits(word, 30, 2), base = bits(word, 5, 5);
    bool is_pointer = !is_vector && size == (is_pair ? 2U : 3U);
    unsigned mode = is_pair ? bits(word, 23, 2) : is_scaled || is_indexed ? 0 : bits(word, 10, 2);
    uint64_t offset = is_pair ? signed_bits(word, 15, 7) << (2 + (is_vector ? size : size / 2))
                      : is_scaled
                          ? bits(word, 10, 12) << (is_vector && bits(word, 23, 1) ? 4 : size)
                      : is_indexed ? 0
                                   : signed_bits(word, 12, 9);
    uint64_t at = mode == AFTER ? 0 : offset;
    add_transfer(to, is_load, is_pointer, is_vector ? REGISTER_NONE : general(word, 0), base, at);
    if (is_pair)
        add_transfer(to, is_load, is_pointer, is_vector ? REGISTER_NONE : general(word, 10), base,
                     at + 8);
    if (is_indexed && to->step_count)
        to->steps[0].index = general(word, 16);
    if (mode == AFTER || mode == BEFORE)
        instruction_add(to, STEP_ADDRESS, base, base, offset);
}

static void add_arithmetic_steps(instruction *to, uint32_t word, uint64_t address)
{
    unsigned result = bits(word, 0, 5), first = bits(word, 5, 5);
    if ((word & 0xbf800000) == 0x91000000) {
        uint64_t amount = (uint64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);
        instruction_add(to, STEP_ADDRESS, result, first, bits(word, 30, 1) ? -amount : amount);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) {
        instruction_add(to, STEP_ADDRESS, general(word, 0), general(word, 16), 0);
    } else if ((word & 0xff000000) == 0x8b000000) {
        instruction_add(to, STEP_ADDRESS, result, first, 0);
        to->steps[0].index = general(word, 16);
    } else if ((word & 0xff408000) == 0x9b000000) {
        instruction_add(to, STEP_ADDRESS, general(word, 0), general(word, 10), 0);
        to->steps[0].index = general(word, 5);
    } else if ((word & 0x1f000000) == 0x10000000) {
        uint64_t distance = signed_bits(word, 5, 19) * 4 + bits(word, 29, 2);
        instruction_add(to, STEP_ADDRESS, general(word, 0), REGISTER_NONE,
                        word >> 31 ? (address & ~0xfffULL) + (distance << 12) : address + distance);
    } else if ((word & 0xffc00000) == 0x92400000 && bits(word, 16, 6) == bits(word, 10, 6) + 1) {
        instruction_add(to, STEP_MASK, result, first, ~0ULL << (63 - bits(word, 10, 6)));
    } else if ((word & 0xff200000) == 0xcb200000) {
        to->overwritten = REGISTER_BIT(result);
    } else {
        to->overwritten = REGISTER_BIT(general(word, 0));
    }
}

static instruction decode(decoder code, uint64_t address)
{
    uint32_t word = bytes_integer(&code, 4);
    if (code.failed)
        return (instruction){.flow = FLOW_STOP};
    instruction result = {.next = address + 4};
    if ((word & 0x1c000000) == 0x14000000)
        set_flow(&result, word, address);
    else if ((word & 0x2a000000) == 0x28000000)
        add_memory_steps(&result, word);
    else if ((word & 0x0e000000) != 0x0e000000 || (word & 0x5f26fc00) == 0x1e260000 ||
             (word & 0x5f38fc00) ==
                 0x1e380000) /* Few vector operations write a general register. */
        add_arithmetic_steps(&result, word, address);
    return result;
}

const architecture instruction_aarch64 = {
    decode, SP, FRAME_POINTER,
    X0,     X0, .call_overwrites = (REGISTER_BIT(FIRST_SAVED) - 1) | REGISTER_BIT(LINK)};
