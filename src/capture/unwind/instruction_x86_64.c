/* The encodings are in volume 2 of Intel's manual: chapter 2 and appendix A. */
#include "capture/unwind/instruction.h"

#ifdef __x86_64__
#include "capture/unwind/dwarf_numbers.h"

/* Registers as instructions number them. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R11 = 11 };
static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

/* A letter for each opcode says what follows it, and which general registers it writes:
 *
 *                     nothing   r/m   reg   both   rax and rdx   the opcode's low bits
 *   ModRM                n       m     r     b
 *   ModRM, 1 byte        N       M     R
 *   ModRM, 2 or 4                Z     Y
 *   nothing              .                             a                  o
 *   1 byte               1                             A                  O
 *   2 or 4 bytes         4                             W                  V (or 8 bytes)
 *
 * 's' may write any register that a string instruction or a system call does, 'q' has an address
 * of 8 bytes, and 'x' is invalid or a trap. */
static const char one_byte_forms[] = "mmrrAWxxmmrrAWxx"
                                     "mmrrAWxxmmrrAWxx"
                                     "mmrrAWxxmmrrAWxx"
                                     "mmrrAWxxnnnn14xx"
                                     "xxxxxxxxxxxxxxxx"
                                     "................"
                                     "xxxrxxxx4Y1Rssss"
                                     "1111111111111111"
                                     "MZxMnnbbmmrrmrnm"
                                     "ooooooooaax....a"
                                     "qqqqssss14ssssss"
                                     "OOOOOOOOVVVVVVVV"
                                     "MM..xxMZx.xxxxxx"
                                     "mmmmxxxannnnnnnn"
                                     "1111AA1144x1aa.."
                                     "xxxxx.mm......mm";
static const char two_byte_forms[] = "mnrrxsxxxxxxxn.N"
                                     "nnnnnnnnnnnnnnnn"
                                     "xxxxxxxxnnnnrrnn"
                                     "xaxaxxxxxxxxxxxx"
                                     "rrrrrrrrrrrrrrrr"
                                     "rnnnnnnnnnnnnnnn"
                                     "nnnnnnnnnnnnnnnn"
                                     "NNNNnnn.nnnnnnmn"
                                     "4444444444444444"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxsnMmxxxxxmMmnr"
                                     "mmrmrrrrrxMmrrrr"
                                     "bbNnNRNmoooooooo"
                                     "nnnnnnnrnnnnnnnn"
                                     "nnnnnnnnnnnnnnnn"
                                     "nnnnnnnnnnnnnnnx";

enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };

typedef struct {
    decoder bytes;
    uint8_t map, opcode;
    uint8_t extension; /* The W, R, X and B bits, where a REX prefix has them. */
    uint8_t repeat;    /* The prefix F2 or F3, or 0. */
    bool has_rex, is_vector, is_16_bit, has_other_address; /* In a segment, or of 32 bits. */
    bool is_evex, is_thread_local;
    uint8_t vector_operand;
    /* From ModRM and SIB. In memory, `rm` is the base register or NO_REGISTER. */
    uint8_t reg, rm, index, scale;
    bool is_memory, has_index, is_relative, has_short_displacement;
    int64_t displacement, immediate;
} encoding;

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

static uint8_t next_byte(encoding *in)
{
    return (uint8_t)dwarf_unsigned(&in->bytes, 1);
}

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(encoding *in)
{
    for (;;) {
        uint8_t byte = next_byte(in);
        if ((byte & 0xf0) == 0x40) {
            in->has_rex = true;
            in->extension = byte & 15;
        } else if (byte == 0x66) {
            in->is_16_bit = true;
        } else if (byte == 0xf2 || byte == 0xf3) {
            in->repeat = byte;
        } else if (byte == 0x64 || byte == 0x65 || byte == 0x67) {
            in->has_other_address = true;
            in->is_thread_local |= byte == 0x64;
        } else if (byte != 0xf0 && (byte & 0xe7) != 0x26) {
            return byte;
        }
    }
}

/* VEX (C4, C5), EVEX (62) and XOP (8F). They store register bits inverted. */
static void read_vector_prefix(encoding *in, uint8_t kind)
{
    uint8_t first = next_byte(in), second = kind == 0xc5 ? first & 0x7f : next_byte(in);
    in->is_vector = true;
    in->map = kind == 0xc5 ? MAP_0F : first & (kind == 0x62 ? 7 : 31);
    in->extension = ((first ^ 0xff) >> 5 & (kind == 0xc5 ? REX_R : 7)) | (second >> 4 & REX_W);
    in->vector_operand = (second ^ 0xff) >> 3 & 15;
    in->repeat = (const uint8_t[]){0, 0, 0xf3, 0xf2}[second & 3];
    in->is_evex = kind == 0x62;
    if (in->is_evex)
        next_byte(in);
}

static void read_opcode(encoding *in)
{
    in->opcode = read_prefixes(in);
    bool is_xop = in->opcode == 0x8f && in->bytes.at < in->bytes.end && *in->bytes.at & 0x18;
    if (in->opcode == 0xc4 || in->opcode == 0xc5 || in->opcode == 0x62 || is_xop) {
        read_vector_prefix(in, in->opcode);
        in->opcode = next_byte(in);
    } else if (in->opcode == 0x0f) {
        in->opcode = next_byte(in);
        in->map = in->opcode == 0x38 ? MAP_0F38 : in->opcode == 0x3a ? MAP_0F3A : MAP_0F;
        if (in->map != MAP_0F)
            in->opcode = next_byte(in);
    }
}

static char form_of(const encoding *in)
{
    uint8_t opcode = in->opcode;
    switch (in->map) {
    case MAP_ONE_BYTE:
        return one_byte_forms[opcode];
    case MAP_0F:
        if (in->is_vector && ((opcode & 0xf0) == 0x40 || (opcode & 0xf0) == 0x90))
            return opcode == 0x93 ? 'r' : 'n'; /* Of the mask registers. */
        if (in->is_vector && (opcode & 0xfe) == 0x78 && in->repeat)
            return 'r'; /* vcvtsd2usi */
        if ((opcode == 0x7e && in->repeat) || ((opcode & 0xfe) == 0x2c && !in->repeat))
            return 'n';
        return two_byte_forms[opcode];
    case MAP_0F38:
        return opcode >= 0xf0 && !(in->is_vector && opcode == 0xf3) ? 'r' : 'n';
    case MAP_0F3A:
        return opcode == 0xf0 ? 'R' : (opcode & 0xfc) == 0x14 ? 'M' : 'N';
    case 5: /* Half-precision arithmetic. */
    case 6:
    case 9: /* XOP. */
        return 'n';
    default:
        return in->map == 8 ? 'N' : 'x';
    }
}

static void read_operands(encoding *in)
{
    uint8_t modrm = next_byte(in), mode = modrm >> 6, base = modrm & 7;
    in->reg = (modrm >> 3 & 7) | (in->extension & REX_R ? 8 : 0);
    in->is_memory = mode != 3;
    in->is_relative = mode == 0 && base == RBP;
    if (in->is_memory && base == RSP) {
        uint8_t sib = next_byte(in);
        in->has_index = (sib >> 3 & 7) != RSP || in->extension & REX_X;
        in->index = (sib >> 3 & 7) | (in->extension & REX_X ? 8 : 0);
        in->scale = 1 << (sib >> 6);
        base = sib & 7;
    }
    bool has_base = mode != 0 || base != RBP;
    in->rm = has_base ? base | (in->extension & REX_B ? 8 : 0) : NO_REGISTER;
    in->has_short_displacement = mode == 1;
    if (mode == 1 || mode == 2 || !has_base)
        in->displacement = dwarf_signed(&in->bytes, mode == 1 ? 1 : 4);
}

static unsigned immediate_size(const encoding *in, char form)
{
    bool is_wide = in->extension & REX_W;
    unsigned word = in->is_16_bit && !is_wide ? 2 : 4;
    if (in->map == MAP_ONE_BYTE && (in->opcode & 0xfe) == 0xf6 && in->reg % 8 < 2) /* test */
        return in->opcode & 1 ? word : 1;
    if (in->map == MAP_ONE_BYTE && in->opcode == 0xc2)
        return 2;
    switch (form) {
    case 'N':
    case 'M':
    case 'R':
    case '1':
    case 'A':
    case 'O':
        return 1;
    case 'Z':
    case 'Y':
    case '4':
    case 'W':
        return word;
    case 'V':
        return is_wide ? 8 : word;
    case 'q':
        return in->has_other_address ? 4 : 8;
    default:
        return 0;
    }
}

static uint32_t bit_of(unsigned number)
{
    return 1U << dwarf_numbers[number];
}

/* Without a REX prefix, the byte registers 4 to 7 are the second bytes of registers 0 to 3. */
static uint32_t operand_bit(const encoding *in, unsigned number)
{
    bool is_byte = in->map == MAP_ONE_BYTE
                       ? (in->opcode & 0xf0) == 0xb0 ? in->opcode < 0xb8
                                                     : !(in->opcode & 1) && in->opcode >> 4 != 9
                       : in->map == MAP_0F && !in->is_vector && in->opcode >> 4 == 9;
    return bit_of(is_byte && !in->has_rex ? number % 4 : number);
}

static unsigned register_in_opcode(const encoding *in)
{
    return (in->opcode & 7) | (in->extension & REX_B ? 8 : 0);
}

static uint32_t written_by_form(const encoding *in, char form)
{
    uint32_t rm = in->is_memory ? 0 : operand_bit(in, in->rm), reg = operand_bit(in, in->reg);
    switch (form) {
    case 'm':
    case 'M':
    case 'Z':
        return rm;
    case 'r':
    case 'R':
    case 'Y':
        return reg;
    case 'b':
        return rm | reg;
    case 'a':
        return bit_of(RAX) | bit_of(RDX);
    case 'A':
    case 'W':
    case 'q':
        return bit_of(RAX);
    case 'o':
    case 'O':
    case 'V':
        return operand_bit(in, register_in_opcode(in));
    case 's':
        return bit_of(RAX) | bit_of(RCX) | bit_of(RDX) | bit_of(RSI) | bit_of(RDI) | bit_of(R11);
    default:
        return 0;
    }
}

/* Corrects the table where the operation depends on ModRM, or has further results. */
static uint32_t written_registers(const encoding *in, char form)
{
    uint32_t written = written_by_form(in, form), product = bit_of(RAX) | bit_of(RDX);
    unsigned operation = in->reg % 8;
    switch (in->map << 8 | in->opcode) {
    case 0x80 ... 0x83:
        return operation == 7 ? 0 : written; /* cmp */
    case 0x90 ... 0x97:                      /* xchg, or nop */
        return register_in_opcode(in) == RAX ? 0 : written | bit_of(RAX);
    case 0xe0 ... 0xe2: /* loop */
        return bit_of(RCX);
    case 0xf6 ... 0xf7: /* test; not and neg; mul and div */
        return operation < 2 ? 0 : operation < 4 ? written : product;
    case 0xff:
        return operation < 2 ? written : 0;
    case 0x101:           /* xgetbv, rdtscp */
    case 0x1b0 ... 0x1b1: /* cmpxchg */
    case 0x1c7:
    case 0x360 ... 0x363: /* pcmpistri */
        return written | product | bit_of(RCX);
    case 0x1a2: /* cpuid */
        return written | bit_of(RBX);
    case 0x2f3: /* blsr */
    case 0x2f6: /* mulx */
        return written | (in->is_vector ? bit_of(in->vector_operand) : 0);
    default:
        return written;
    }
}

static void add_to_sp(instruction *out, int64_t bytes)
{
    instruction_add_move(out, MOVE_SET, REGISTER_SP, REGISTER_SP, bytes);
}

static void push(instruction *out, unsigned which)
{
    instruction_add_move(out, MOVE_STORE, which, REGISTER_SP, -8);
    add_to_sp(out, -8);
}

static void pop(instruction *out, unsigned which)
{
    add_to_sp(out, 8);
    instruction_add_move(out, MOVE_LOAD, which, REGISTER_SP, -8);
}

/* Copies, loads, stores and additions of 64 bits. */
static void find_wide_move(const encoding *in, instruction *out)
{
    if (!(in->extension & REX_W) || in->rm == NO_REGISTER || in->has_index || in->has_other_address)
        return;
    unsigned reg = dwarf_numbers[in->reg], rm = dwarf_numbers[in->rm], operation = in->reg % 8;
    bool has_constant = (in->opcode == 0x81 || in->opcode == 0x83) && !in->is_memory;
    if (in->opcode == 0x89 && in->is_memory)
        instruction_add_move(out, MOVE_STORE, reg, rm, in->displacement);
    else if (in->opcode == 0x8b && in->is_memory)
        instruction_add_move(out, MOVE_LOAD, reg, rm, in->displacement);
    else if (in->opcode == 0x8b || in->opcode == 0x8d)
        instruction_add_move(out, MOVE_SET, reg, rm, in->displacement);
    /* A loop that probes a large frame page by page ends when rsp equals r11. */
    else if (in->opcode == 0x89 ||
             (in->opcode == 0x39 && !in->is_memory && in->rm == RSP && in->reg == R11))
        instruction_add_move(out, MOVE_SET, rm, reg, 0);
    else if (has_constant && (operation == 0 || operation == 5))
        instruction_add_move(out, MOVE_SET, rm, rm, operation ? -in->immediate : in->immediate);
    if (out->move_count)
        out->clobbered = 0;
}

static void decode_indirect_jump(const encoding *in, const uint8_t *code, instruction *out)
{
    bool follows_addition = (code[-3] & 0xf8) == 0x48 && (code[-2] & 0xfd) == 0x01;
    bool is_untracked = code[0] == 0x3e; /* Compilers mark the jump of a switch so. */
    if (in->is_relative) {
        out->flow = FLOW_RETURN;
        if (code[-6] == 0xff && code[-5] == 0x35) /* A PLT's header has pushed two words. */
            add_to_sp(out, 16);
    } else if (is_untracked || (in->is_memory ? in->has_index : follows_addition)) {
        out->flow = FLOW_SWITCH;
    } else {
        out->flow = FLOW_INDIRECT;
    }
}

static void decode_group_5(const encoding *in, const uint8_t *code, uint64_t next, instruction *out)
{
    unsigned operation = in->reg % 8;
    out->target_slot = in->is_relative ? next + (uint64_t)in->displacement : 0;
    if (operation == 2)
        out->flow = FLOW_CALL;
    else if (operation == 4)
        decode_indirect_jump(in, code, out);
    else if (operation == 6)
        push(out, NO_REGISTER);
    else if (operation > 1)
        out->flow = FLOW_STOP;
}

static void go_to(instruction *out, instruction_flow flow, uint64_t target)
{
    out->flow = flow;
    out->target = target;
}

static void find_effects(const encoding *in, const uint8_t *code, uint64_t next, instruction *out)
{
    switch (in->map << 8 | in->opcode) {
    case 0x50 ... 0x57:
        return push(out, dwarf_numbers[register_in_opcode(in)]);
    case 0x58 ... 0x5f:
        return pop(out, dwarf_numbers[register_in_opcode(in)]);
    case 0x68:
    case 0x6a:
    case 0x9c:
        return push(out, NO_REGISTER);
    case 0x8f:
    case 0x9d:
        return add_to_sp(out, 8);
    case 0xc9: /* leave */
        instruction_add_move(out, MOVE_SET, REGISTER_SP, REGISTER_FP, 0);
        return pop(out, REGISTER_FP);
    case 0x39:
    case 0x81 ... 0x8d:
        return find_wide_move(in, out);
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        return go_to(out, FLOW_BRANCH, next + (uint64_t)in->immediate);
    case 0xe8:
        return go_to(out, FLOW_CALL, next + (uint64_t)in->immediate);
    case 0xe9:
    case 0xeb:
        return go_to(out, FLOW_JUMP, next + (uint64_t)in->immediate);
    case 0xc2 ... 0xc3:
        /* A retpoline jumps by writing its target over a return address of its own. */
        if ((code[-4] & 0xfb) == 0x48 && code[-3] == 0x89 && (code[-2] & 0xc7) == 4 &&
            code[-1] == 0x24)
            add_to_sp(out, 8);
        out->is_plain_return = !out->move_count;
        return go_to(out, FLOW_RETURN, 0);
    case 0x90:
        if (__builtin_memcmp(code, "\xf3\x90\x0f\xae\xe8\xeb\xf9", 7) == 0) /* pause; lfence */
            out->flow = FLOW_RETPOLINE;
        out->is_padding = !in->repeat && !out->clobbered;
        return;
    case 0x11f:
        out->is_padding = true;
        return;
    case 0xff:
        return decode_group_5(in, code, next, out);
    default:
        return;
    }
}

static bool has_modrm(char form)
{
    switch (form) {
    case 'n':
    case 'm':
    case 'r':
    case 'b':
    case 'N':
    case 'M':
    case 'R':
    case 'Z':
    case 'Y':
        return true;
    default:
        return false;
    }
}

/* Returns the instruction's form. */
static char read_encoding(const uint8_t *code, encoding *in)
{
    enum { LONGEST = 15 };
    *in = (encoding){.bytes = {code, code + LONGEST, false}};
    read_opcode(in);
    char form = form_of(in);
    if (has_modrm(form))
        read_operands(in);
    in->immediate = dwarf_signed(&in->bytes, immediate_size(in, form));
    return form;
}

void instruction_decode(const uint8_t *code, uint64_t address, instruction *out)
{
    encoding in;
    char form = read_encoding(code, &in);
    *out = (instruction){.size = (uint8_t)(in.bytes.at - code)};
    /* Zeros are valid code, but far more likely to be memory that could not be read. */
    if (form == 'x' || in.bytes.failed || !(code[0] | code[1]) || (in.is_vector && !in.map)) {
        out->flow = FLOW_STOP;
        return;
    }
    out->clobbered = written_registers(&in, form);
    find_effects(&in, code, address + out->size, out);
}

static operand_use use_of(const encoding *in)
{
    bool is_wide = in->extension & REX_W;
    switch (in->map << 8 | in->opcode) {
    case 0xa4 ... 0xa7:
    case 0xaa ... 0xaf:
        return in->repeat ? USE_REPEATED : USE_NONE;
    case 0x01:
    case 0x03:
        return in->is_memory ? USE_ARITHMETIC : is_wide ? USE_SUM : USE_NONE;
    case 0x8d:
        return is_wide ? USE_SUM : USE_NONE;
    case 0x8b:
        return !in->is_memory ? USE_NONE : is_wide ? USE_LOAD : USE_ACCESS;
    case 0x119 ... 0x11f: /* nop */
        return USE_NONE;
    case 0x00:
    case 0x02:
    case 0x08 ... 0x3b:
    case 0x80 ... 0x85:
    case 0xf6 ... 0xf7:
    case 0x1b0 ... 0x1b1:
    case 0x1c0 ... 0x1c1:
        return in->is_memory ? USE_ARITHMETIC : USE_NONE;
    default:
        return in->is_memory ? USE_ACCESS : USE_NONE;
    }
}

instruction_operand instruction_decode_operand(const uint8_t *code, uint64_t address)
{
    encoding in;
    read_encoding(code, &in);
    instruction_operand out = {.use = use_of(&in), .base = NO_REGISTER, .index = NO_REGISTER};
    if (out.use == USE_REPEATED)
        out.base = dwarf_numbers[RDI];
    if (out.use == USE_REPEATED || !out.use)
        return out;
    out.base = in.rm == NO_REGISTER ? NO_REGISTER : dwarf_numbers[in.rm];
    out.index = !in.is_memory  ? dwarf_numbers[in.reg]
                : in.has_index ? dwarf_numbers[in.index]
                               : NO_REGISTER;
    out.scale = in.scale ?: 1;
    unsigned row = in.opcode & 0xfc;
    if (in.is_vector && in.map == MAP_0F38 && (row == 0x90 || row == 0xa0)) /* gather, scatter */
        out.index = VECTOR_INDEX;
    out.is_thread_local = in.is_thread_local;
    out.is_unusual = in.has_other_address && !in.is_thread_local;
    out.displacement = in.is_evex && in.has_short_displacement ? 0 : (uint64_t)in.displacement;
    out.displacement += in.is_relative ? address + (uint64_t)(in.bytes.at - code) : 0;
    return out;
}

bool instruction_decode_call_before(const uint8_t *code, uint64_t address, instruction *out)
{
    /* Sizes without prefixes, the direct call first. */
    static const uint8_t sizes[] = {5, 6, 2, 3, 4, 7};
    for (unsigned i = 0; i < sizeof sizes; i++) {
        const uint8_t *start = code - sizes[i];
        if (*start != 0xe8 && *start != 0xff)
            continue;
        instruction_decode(start, address - sizes[i], out);
        if (out->flow == FLOW_CALL && out->size == sizes[i])
            return true;
    }
    return false;
}

bool instruction_may_start_function(const uint8_t *code, uint64_t address)
{
    /* A return, a trap, the last byte of padding; a jump or a call. */
    bool follows_end = code[-1] == 0xc3 || code[-1] == 0xcc || code[-1] == 0x90 || code[-1] == 0 ||
                       code[-2] == 0xeb || (code[-5] & 0xfe) == 0xe8;
    bool is_endbr = __builtin_memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0;
    bool sets_frame_pointer = __builtin_memcmp(code, "\x55\x48\x89\xe5", 4) == 0;
    bool makes_frame = code[0] == 0x53 || code[0] == 0x55 ||
                       (code[0] == 0x41 && (code[1] & 0xfc) == 0x54) ||
                       (code[0] == 0x48 && (code[1] & 0xfd) == 0x81 && code[2] == 0xec);
    /* Functions are aligned only in code that is optimized for speed. */
    return is_endbr || sets_frame_pointer || (follows_end && (address % 16 == 0 || makes_frame));
}
#endif
