/* The encodings are in Arm's Architecture Reference Manual, under "A64 Instruction Set Encoding".
 * Register 31 is the stack pointer in addresses and in sums with a constant, and elsewhere zero. */
#include "capture/unwind/instruction.h"

#ifdef __aarch64__
#include "capture/unwind/dwarf_numbers.h"

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;
    __builtin_memcpy(&word, code, sizeof word);
    return word;
}

static unsigned field(uint32_t word, unsigned lowest, unsigned bits)
{
    return word >> lowest & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
    return dwarf_sign_extend(field(word, lowest, bits), bits);
}

static void clobber(instruction *out, unsigned number)
{
    out->clobbered |= number == REGISTER_SP ? 0 : 1U << number;
}

static void go_to(instruction *out, instruction_flow flow, uint64_t address, int64_t words)
{
    out->flow = flow;
    out->target = address + (uint64_t)words * 4;
}

static void decode_indirect_jump(const uint8_t *code, unsigned through, instruction *out)
{
    const uint32_t plt_header_push = 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */
    if (through == 16 || through == 17) {        /* PLTs and tail calls use these two. */
        out->flow = FLOW_RETURN;
        if (word_at(code - 16) == plt_header_push)
            instruction_add_move(out, MOVE_SET, REGISTER_SP, REGISTER_SP, 16);
    } else {
        bool follows_addition = (word_at(code - 4) & 0xff00001f) == (0x8b000000 | through);
        out->flow = follows_addition ? FLOW_SWITCH : FLOW_INDIRECT;
    }
}

static void decode_branch_or_system(const uint8_t *code, uint64_t address, instruction *out)
{
    uint32_t word = word_at(code);
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        go_to(out, word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_field(word, 0, 26));
    else if ((word & 0x7e000000) == 0x34000000 || word >> 24 == 0x54) /* cbz, b.cond */
        go_to(out, FLOW_BRANCH, address, signed_field(word, 5, 19));
    else if ((word & 0x7e000000) == 0x36000000) /* tbz */
        go_to(out, FLOW_BRANCH, address, signed_field(word, 5, 14));
    else if ((word & 0xfeff0000) == 0xd61f0000) /* br, and with authentication */
        decode_indirect_jump(code, field(word, 5, 5), out);
    else if ((word & 0xfeff0000) == 0xd63f0000) /* blr, likewise */
        out->flow = FLOW_CALL;
    else if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa, retab */
        out->flow = FLOW_RETURN;
    else if ((word & 0xffe0001f) == 0xd4000001) /* svc */
        clobber(out, 0);
    else if ((word & 0xffe00000) == 0xd5200000) /* mrs */
        clobber(out, field(word, 0, 5));
    else if ((word & 0xffe00000) != 0xd5000000) /* Hints sign a return address, but keep it. */
        out->flow = FLOW_STOP;
    out->is_plain_return = word >> 16 == 0xd65f;
    out->is_padding = word == 0xd503201f;
}

/* How a load or a store of one or two registers finds its address. */
typedef struct {
    bool is_load, is_general, is_whole; /* Whole: of all 64 bits. */
    bool updates_base, adds_afterwards;
    int64_t offset;
} memory_access;

static void transfer(instruction *out, uint32_t word, memory_access access, unsigned count)
{
    unsigned base = field(word, 5, 5), registers[] = {field(word, 0, 5), field(word, 10, 5)};
    for (unsigned i = 0; i < count && access.is_general; i++) {
        bool overwrites_base = access.is_load && i + 1 < count && registers[i] == base;
        if (access.is_whole && registers[i] != REGISTER_SP && !overwrites_base)
            instruction_add_move(out, access.is_load ? MOVE_LOAD : MOVE_STORE, registers[i], base,
                                 (access.adds_afterwards ? 0 : access.offset) + 8L * i);
        else if (access.is_load)
            clobber(out, registers[i]);
    }
    if (access.updates_base)
        instruction_add_move(out, MOVE_SET, base, base, access.offset);
}

static void decode_load_or_store(uint32_t word, instruction *out)
{
    unsigned size = word >> 30;
    memory_access access = {.is_general = !field(word, 26, 1)};
    if ((word & 0x38000000) == 0x28000000) { /* ldp, stp */
        access.is_load = field(word, 22, 1);
        access.is_whole = size == 2;
        access.updates_base = field(word, 23, 1);
        access.adds_afterwards = field(word, 23, 2) == 1;
        access.offset = signed_field(word, 15, 7) * (4 << (access.is_general ? size / 2 : size));
        transfer(out, word, access, 2);
    } else if ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200000) == 0x38000000) {
        bool is_scaled = field(word, 24, 1), is_prefetch = size == 3 && field(word, 23, 1);
        access.is_load = field(word, 22, 2);
        access.is_general &= !is_prefetch;
        access.is_whole = size == 3;
        access.updates_base = !is_scaled && field(word, 10, 1);
        access.adds_afterwards = !is_scaled && field(word, 10, 2) == 1;
        access.offset = is_scaled ? field(word, 10, 12) << size : signed_field(word, 12, 9);
        transfer(out, word, access, 1);
    } else if ((word & 0xbe800000) == 0x0c800000) { /* ld1 and the like, which move their base */
        out->clobbered |= 1U << field(word, 5, 5);
    } else if (access.is_general && (word & 0x3be00c00) != 0x38200800) { /* Not a plain store. */
        clobber(out, field(word, 0, 5));
        if ((word & 0x3f000000) == 0x08000000) { /* The exclusive ones have further results. */
            clobber(out, field(word, 10, 5));
            clobber(out, field(word, 16, 5));
        }
    }
}

/* A frame of over 4 KiB is made and undone by a register, which is set just before. */
static bool find_frame_size(const uint8_t *code, int64_t *size)
{
    uint32_t word = word_at(code);
    for (unsigned back = 4; (word & 0xbfe0ffff) == 0x8b2063ff && back <= CODE_MARGIN; back += 4) {
        uint32_t earlier = word_at(code - back);
        *size = field(earlier, 5, 16);
        if (field(earlier, 0, 5) == field(word, 16, 5))
            return (earlier & 0xffe00000) == 0xd2800000; /* movz */
    }
    return false;
}

static void decode_arithmetic(const uint8_t *code, instruction *out)
{
    uint32_t word = word_at(code);
    int64_t size;
    unsigned result = field(word, 0, 5);
    bool sets_flags = field(word, 29, 1);
    bool may_write_sp = ((word & 0x1f200000) == 0x0b200000 && !sets_flags) || /* add, sub */
                        ((word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3); /* and */
    if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant */
        int64_t constant = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
        instruction_add_move(out, MOVE_SET, result, field(word, 5, 5),
                             field(word, 30, 1) ? -constant : constant);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0 && result != REGISTER_SP &&
               field(word, 16, 5) != REGISTER_SP) { /* mov */
        instruction_add_move(out, MOVE_SET, result, field(word, 16, 5), 0);
    } else if (find_frame_size(code, &size)) {
        instruction_add_move(out, MOVE_SET, REGISTER_SP, REGISTER_SP,
                             field(word, 30, 1) ? -size : size);
    } else if (may_write_sp) {
        out->clobbered |= 1U << result;
    } else if ((word & 0x1fe00000) != 0x1a400000) { /* ccmp has flags in that field. */
        clobber(out, result);
    }
}

static void decode_vector(uint32_t word, instruction *out)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 && field(word, 17, 2) != 1 &&
                    field(word, 16, 3) != 7;                  /* fcvtzs, fmov */
    bool extracts = (word & 0xbfe0ec00) == 0x0e002c00;        /* umov, smov */
    bool moves_by_length = (word & 0xffa0f800) == 0x04205000; /* addvl */
    if (converts || extracts)
        clobber(out, field(word, 0, 5));
    else if (moves_by_length)
        out->clobbered |= 1U << field(word, 0, 5);
}

void instruction_decode(const uint8_t *code, uint64_t address, instruction *out)
{
    uint32_t word = word_at(code);
    *out = (instruction){.size = sizeof word};
    if (word >> 16 == 0 || address % sizeof word)
        out->flow = FLOW_STOP;
    else if ((word & 0x1c000000) == 0x14000000)
        decode_branch_or_system(code, address, out);
    else if ((word & 0x0a000000) == 0x08000000)
        decode_load_or_store(word, out);
    else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
        decode_arithmetic(code, out);
    else
        decode_vector(word, out);
}

bool instruction_decode_call_before(const uint8_t *code, uint64_t address, instruction *out)
{
    uint32_t word = word_at(code - 4);
    if (word >> 26 != 0x25 && (word & 0xfeff0000) != 0xd63f0000)
        return false;
    instruction_decode(code - 4, address - 4, out);
    return out->flow == FLOW_CALL;
}

bool instruction_may_start_function(const uint8_t *code, uint64_t address)
{
    instruction before = {.flow = FLOW_NEXT};
    if (address % 4 == 0 && (word_at(code - 4) & 0x1c000000) == 0x14000000)
        decode_branch_or_system(code - 4, address - 4, &before);
    return before.is_padding || (before.flow != FLOW_NEXT && before.flow != FLOW_BRANCH) ||
           (address % 4 == 0 && !word_at(code - 4));
}
#endif
