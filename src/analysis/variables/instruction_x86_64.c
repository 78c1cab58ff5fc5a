#include "analysis/variables/instruction.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R11 = 11, XMM0 = 17 };
enum { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };

/* What each opcode writes. With a ModRM byte: 'e' its register or memory, 'g' its register, 'x'
 * both, 'v' a vector register, 'm' nothing, '/' depends on that byte. Without: '.' nothing,
 * 'a' the accumulator, 'o' the register in the opcode, '*' any that strings or system calls use.
 * '!' goes no further. */
static const char *const effects[] = {
    [MAP_PLAIN] = "eeggaa!!eeggaa!!eeggaa!!eeggaa!!"
                  "eeggaa!!eeggaa!!eeggaa!!mmmm..!!"
                  "!!!!!!!!!!!!!!!!........oooooooo"
                  "!!!g!!!!.g.g****................"
                  "//!/mmxxeeggegme.oooooooa*!....a"
                  "aa..****..******oooooooooooooooo"
                  "ee..!!ee!.!!!!!!eeee!!!ammmmmmmm"
                  "!!!!aa....!.aa..!!!!!.//......e/",
    [MAP_0F] = "mmgg!*!!!!!!!m!!vmvmvvvmmmmmmmmm"
               "!!!!!!!!vmvmggmm!*!*!!!!!!!!!!!!"
               "gggggggggggggggggvvvvvvvvvvvvvvv"
               "vvvvvvvvvvvvvvvvvvvvvvv.vvvvvvvm"
               "................eeeeeeeeeeeeeeee"
               "!!*mee!!!!!eeemgee!e!!gggmeegggg"
               "xxvmvgvmoooooooovvvvvvmgvvvvvvvv"
               "vvvvvvvmvvvvvvvvvvvvvvvvvvvvvvv!",
};

/* The bytes that end the instruction: 'z' is 2 or 4, and 'w' 2, 4 or 8, by the operand's size. */
static const char *const immediates[] = {
    [MAP_PLAIN] = "00001z0000001z0000001z0000001z00"
                  "00001z0000001z0000001z0000001z00"
                  "00000000000000000000000000000000"
                  "00000000zz1100001111111111111111"
                  "1z010000000000000000000000000000"
                  "888800001z00000011111111wwwwwwww"
                  "1120001z000000000000000000000000"
                  "00001111440100000000000000000000",
    [MAP_0F] = "00000000000000000000000000000000"
               "00000000000000000000000000000000"
               "00000000000000000000000000000000"
               "00000000000000001111000000000000"
               "44444444444444440000000000000000"
               "00001000000010000000000000100000"
               "00101110000000000000000000000000"
               "00000000000000000000000000000000",
};

typedef struct {
    unsigned map, opcode;
    uint8_t prefix; /* 0x66, 0xf2, 0xf3 or 0 */
    bool is_wide, is_segmented, is_vex;
    unsigned high_reg, high_index, high_base, third;

    unsigned group; /* ModRM's middle bits. */
    unsigned rm;    /* As encoded; REGISTER_NONE for memory. */
    unsigned base, index;
    bool is_relative;
    uint64_t displacement, immediate;
} parts;

static unsigned general(unsigned encoded)
{
    static const uint8_t numbers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    return encoded < 8 ? numbers[encoded] : encoded;
}

static void read_extension(parts *to, unsigned bits)
{
    to->high_reg = (bits & 4) << 1;
    to->high_index = (bits & 2) << 2;
    to->high_base = (bits & 1) << 3;
}

static void read_vex(decoder *in, unsigned first, parts *to)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    unsigned byte = bytes_integer(in, 1);
    read_extension(to, ~byte >> 5 & (first == 0xc5 ? 4 : 7));
    to->map = first == 0xc5 ? MAP_0F : byte & 7;
    if (first != 0xc5) {
        byte = bytes_integer(in, 1);
        to->is_wide = byte & 0x80;
    }
    bytes_take(in, first == 0x62);
    to->third = ~byte >> 3 & 15;
    to->prefix = prefixes[byte & 3];
    to->is_vex = true;
}

static void read_opcode(decoder *in, parts *to)
{
    unsigned byte;
    while ((byte = bytes_integer(in, 1)) &&
           strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", (int)byte)) {
        to->is_segmented |= byte == 0x64 || byte == 0x65;
        if (byte == 0x66 || byte >= 0xf2)
            to->prefix = byte;
    }
    if ((byte & 0xf0) == 0x40) {
        to->is_wide = byte & 8;
        read_extension(to, byte);
        byte = bytes_integer(in, 1);
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vex(in, byte, to);
        byte = bytes_integer(in, 1);
    } else if (byte == 0x0f) {
        byte = bytes_integer(in, 1);
        to->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        byte = to->map == MAP_0F ? byte : bytes_integer(in, 1);
    }
    to->opcode = byte;
}

static void read_operand(decoder *in, parts *to)
{
    unsigned byte = bytes_integer(in, 1), mode = byte >> 6, low = byte & 7;
    to->group = byte >> 3 & 7;
    if (mode == 3) {
        to->rm = low | to->high_base;
        return;
    }
    to->is_relative = !mode && low == 5;
    if (low == 4) {
        byte = bytes_integer(in, 1);
        unsigned index = (byte >> 3 & 7) | to->high_index;
        to->index = index == 4 ? REGISTER_NONE : general(index);
        low = byte & 7;
    }
    bool has_base = mode || low != 5;
    unsigned size = mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
    to->base = has_base ? general(low | to->high_base) : REGISTER_NONE;
    to->displacement = instruction_extend(bytes_integer(in, size), 8 * size);
}

static unsigned immediate_size(const parts *from)
{
    int code =
        from->map <= MAP_0F ? immediates[from->map][from->opcode] : '0' + (from->map == MAP_0F3A);
    if (from->map == MAP_PLAIN && (from->opcode | 1) == 0xf7 && from->group < 2)
        code = from->opcode & 1 ? 'z' : '1';
    if (code == 'w' && from->is_wide)
        return 8;
    return code <= '8' ? code - '0' : from->prefix == 0x66 && !from->is_wide ? 2 : 4;
}

static int effect_of(const parts *from)
{
    if (from->map <= MAP_0F)
        return effects[from->map][from->opcode];
    if (from->opcode >= 0xf0)
        return 'g';
    return from->map == MAP_0F3A && (from->opcode | 3) == 0x17 ? 'e' : 'v';
}

static void add_access(instruction *to, step_kind kind, unsigned value, const parts *from)
{
    if (from->is_segmented) {
        to->overwritten |= kind == STEP_STORE ? 0 : REGISTER_BIT(value);
        return;
    }
    instruction_add(to, kind, value, from->base,
                    from->displacement + (from->is_relative ? to->next : 0));
    to->steps[to->step_count - 1].index = from->index;
}

/* Between `value` and ModRM's operand, which is `other` when it is a register. */
static void add_move(instruction *to, bool is_store, unsigned value, unsigned other,
                     const parts *from)
{
    if (from->rm == REGISTER_NONE)
        add_access(to, is_store ? STEP_STORE : STEP_LOAD, value, from);
    else
        instruction_add(to, STEP_ADDRESS, is_store ? other : value, is_store ? value : other, 0);
}

static void add_push(instruction *to, unsigned value)
{
    instruction_add(to, STEP_STORE, value, RSP, -8);
    instruction_add(to, STEP_ADDRESS, RSP, RSP, -8);
    to->is_push = true;
}

static void add_pop(instruction *to, unsigned value)
{
    instruction_add(to, STEP_LOAD, value, RSP, 0);
    instruction_add(to, STEP_ADDRESS, RSP, RSP, 8);
}

static void add_sum(instruction *to, unsigned sum, unsigned other)
{
    instruction_add(to, STEP_ADDRESS, sum, sum, 0);
    to->steps[0].index = other;
}

static void add_wide_steps(instruction *to, const parts *from)
{
    enum { ADD, AND = 4, SUBTRACT };
    unsigned reg = general(from->group | from->high_reg), rm = general(from->rm);
    if (from->opcode == 0x89 || from->opcode == 0x8b)
        add_move(to, from->opcode == 0x89, reg, rm, from);
    else if (from->opcode == 0x8d)
        add_access(to, STEP_ADDRESS, reg, from);
    else if (from->opcode == 0x05)
        instruction_add(to, STEP_ADDRESS, RAX, RAX, from->immediate);
    else if (rm == REGISTER_NONE)
        return;
    else if (from->opcode == 0x01)
        add_sum(to, rm, reg);
    else if (from->opcode == 0xc7)
        instruction_add(to, STEP_ADDRESS, rm, REGISTER_NONE, from->immediate);
    else if (from->opcode == 0x39 &&
             rm == RSP) /* Ends a loop of stack probes when they are equal. */
        instruction_add(to, STEP_ADDRESS, RSP, reg, 0);
    else if ((from->opcode | 2) == 0x83 && from->group == AND)
        instruction_add(to, STEP_MASK, rm, rm, from->immediate);
    else if ((from->opcode | 2) == 0x83 && (from->group == ADD || from->group == SUBTRACT))
        instruction_add(to, STEP_ADDRESS, rm, rm,
                        from->group == ADD ? from->immediate : -from->immediate);
}

static void add_plain_steps(instruction *to, const parts *from)
{
    unsigned opcode = from->opcode, embedded = general((opcode & 7) | from->high_base);
    if ((opcode & 0xf8) == 0x50) {
        add_push(to, embedded);
    } else if ((opcode | 2) == 0x6a || (opcode == 0xff && from->group == 6)) {
        add_push(to, REGISTER_NONE);
    } else if ((opcode & 0xf8) == 0x58) {
        add_pop(to, embedded);
    } else if (opcode == 0xc9) {
        instruction_add(to, STEP_ADDRESS, RSP, RBP, 0);
        add_pop(to, RBP);
    } else if ((opcode & 0xf8) == 0xb8) {
        instruction_add(to, STEP_ADDRESS, embedded, REGISTER_NONE, from->immediate);
    } else if (from->is_wide) {
        add_wide_steps(to, from);
    }
}

/* Compilers store two pointers at once through a vector register, whose low half is followed. */
static void add_vector_steps(instruction *to, const parts *from)
{
    unsigned vector = XMM0 + (from->group | from->high_reg), opcode = from->opcode;
    if ((opcode == 0x6e || opcode == 0x7e) && from->prefix == 0x66 && from->is_wide)
        add_move(to, opcode == 0x7e, vector, general(from->rm), from);
    else if (opcode == 0x11 || opcode == 0x29 || opcode == 0x7f || opcode == 0xd6)
        add_move(to, true, vector, XMM0 + from->rm, from);
    else if (opcode == 0x28 || opcode == 0x6f)
        add_move(to, false, vector, XMM0 + from->rm, from);
    else if (opcode == 0x6c || opcode == 0x16)
        instruction_add(to, STEP_ADDRESS, vector, from->is_vex ? XMM0 + from->third : vector, 0);
}

static void add_overwrites(instruction *to, int effect, const parts *from)
{
    enum { COMPARE = 7 };
    unsigned reg = from->group | from->high_reg;
    if (effect == '/' && from->opcode < 0xf0)
        effect = from->group == COMPARE ? 'm' : 'e';
    else if (effect == '/' && from->opcode == 0xff)
        effect = from->group < 2 ? 'e' : 'm';
    else if (effect == '/')
        effect = from->group < 2 ? 'm' : from->group < 4 ? 'e' : 'd';
    if (from->map == MAP_0F && from->opcode == 0x7e && from->prefix == 0x66)
        effect = 'e';

    if ((effect == 'e' || effect == 'x') && from->rm == REGISTER_NONE)
        add_access(to, STEP_STORE, REGISTER_NONE, from);
    else if (effect == 'e' || effect == 'x')
        to->overwritten |= REGISTER_BIT(general(from->rm));
    if (effect == 'g' || effect == 'x')
        to->overwritten |=
            REGISTER_BIT(general(reg)) | (from->is_vex ? REGISTER_BIT(general(from->third)) : 0);
    if (effect == 'v')
        to->overwritten |= REGISTER_BIT(XMM0 + reg);
    if (effect == 'o')
        to->overwritten |= REGISTER_BIT(general((from->opcode & 7) | from->high_base));
    if (effect == 'a' || effect == 'd' || effect == '*')
        to->overwritten |= REGISTER_BIT(RAX) | (effect == 'a' ? 0 : REGISTER_BIT(RDX));
    if (effect == '*')
        to->overwritten |= REGISTER_BIT(RCX) | REGISTER_BIT(RSI) | REGISTER_BIT(RDI);
}

static void set_flow(instruction *to, const parts *from)
{
    unsigned opcode = from->map << 8 | from->opcode;
    if ((opcode & ~15U) == 0x70 || (opcode & ~15U) == 0x180)
        to->flow = FLOW_BRANCH;
    else if (opcode == 0xe9 || opcode == 0xeb)
        to->flow = FLOW_JUMP;
    else if (opcode == 0xe8 || (opcode == 0xff && from->group == 2))
        to->flow = FLOW_CALL;
    else if ((opcode | 1) == 0xc3)
        to->flow = FLOW_RETURN;
    else if (opcode == 0xff && from->group == 4)
        to->flow = FLOW_STOP;
    if (to->flow && to->flow < FLOW_RETURN && opcode != 0xff)
        to->target = to->next + from->immediate;
}

static instruction decode(decoder code, uint64_t address)
{
    const uint8_t *start = code.at;
    parts found = {.rm = REGISTER_NONE, .index = REGISTER_NONE};
    read_opcode(&code, &found);
    int effect = effect_of(&found);
    if (strchr("egxvm/", effect))
        read_operand(&code, &found);
    unsigned size = immediate_size(&found);
    found.immediate = instruction_extend(bytes_integer(&code, size), 8 * size);
    if (code.failed)
        return (instruction){.flow = FLOW_STOP};

    instruction result = {.next = address + (uint64_t)(code.at - start),
                          .flow = effect == '!' ? FLOW_STOP : FLOW_NEXT};
    set_flow(&result, &found);
    if (found.map == MAP_PLAIN)
        add_plain_steps(&result, &found);
    else if (found.map == MAP_0F)
        add_vector_steps(&result, &found);
    if (!result.step_count)
        add_overwrites(&result, effect, &found);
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
