#include "symbols/plt.h"

#include "symbols/demangle.h"

enum { X86_BND = 0xf2, X86_JUMP_INDIRECT = 0x25ff, X86_PUSH = 0x68 };
enum { X86_CALL = 0xe8, X86_CALL_INDIRECT = 0x15ff, ARM_BL = 0x25 };
enum { X86_NUMBER_TO_R11 = 0xbb41, X86_SLOT_TO_R11 = 0x1d8b4c };
#define X86_ENDBR64 0xfa1e0ff3U
#define ARM_BTI_C 0xd503245fU
#define ARM_BR_X17 0xd61f0220U

typedef struct {
    uint64_t size;
    uint64_t slot;       /* Its address; or 0 in a stub that only asks for lazy binding, */
    uint64_t relocation; /* which has an index into .rela.plt. */
} stub;

/* Each decoder takes the code from `start` to the end of the section. */
typedef bool stub_decoder(decoder code, uint64_t start, stub *found);

static bool decode_x86_64(decoder code, uint64_t start, stub *found)
{
    bool is_marked = bytes_integer_at(code, 0, 4) == X86_ENDBR64;
    uint64_t at = is_marked ? 4 : 0;
    if (is_marked && bytes_integer_at(code, at, 1) == X86_PUSH) {
        *found = (stub){.size = 16, .relocation = bytes_integer_at(code, at + 1, 4)};
        return true;
    }
    if (bytes_integer_at(code, at, 3) == X86_SLOT_TO_R11) { /* For a retpoline. */
        int32_t to_slot = (int32_t)bytes_integer_at(code, at + 3, 4);
        *found = (stub){.size = 16, .slot = start + at + 7 + (uint64_t)to_slot};
        return true;
    }
    bool is_molds = bytes_integer_at(code, at, 2) == X86_NUMBER_TO_R11;
    at += is_molds ? 6 : bytes_integer_at(code, at, 1) == X86_BND;
    if (bytes_integer_at(code, at, 2) != X86_JUMP_INDIRECT)
        return false;
    bool is_long = is_marked || is_molds || bytes_integer_at(code, at + 6, 1) == X86_PUSH;
    int32_t distance = (int32_t)bytes_integer_at(code, at + 2, 4);
    *found = (stub){.size = is_long ? 16 : 8, .slot = start + at + 6 + (uint64_t)distance};
    return true;
}

/* [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, ...; [autia1716]; br x17 */
static bool decode_aarch64(decoder code, uint64_t start, stub *found)
{
    uint64_t at = bytes_integer_at(code, 0, 4) == ARM_BTI_C ? 4 : 0;
    uint64_t adrp = bytes_integer_at(code, at, 4), load = bytes_integer_at(code, at + 4, 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return false;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    uint64_t page = ((start + at) & ~0xfffULL) + (uint64_t)((int64_t)(pages << 43) >> 31);
    *found = (stub){.size = at + (bytes_integer_at(code, at + 12, 4) == ARM_BR_X17 ? 16 : 20),
                    .slot = page + (load >> 10 & 0xfff) * 8};
    return true;
}

const elf_section *plt_section(const elf_file *file, uint64_t address)
{
    array_each(section, &file->sections)
        if (address - section->header.sh_addr < bytes_left(section->stored) &&
            (!strncmp(section->name, ".plt", 4) || !strcmp(section->name, ".iplt")))
            return section;
    return NULL;
}

static const char *target_name(elf_file *file, symbol_table *table, const elf_section *section,
                               const Elf64_Rela *relocation, arena *memory)
{
    uint64_t symbol = ELF64_R_SYM(relocation->r_info);
    code_range resolver;
    if (!symbol)
        return symbol_table_find(table, (uint64_t)relocation->r_addend, memory, &resolver)
                   ? resolver.name
                   : "";
    symbol_table imports = symbol_table_view(file, elf_file_linked_section(file, section));
    return demangle(memory, symbol_table_name(&imports, symbol));
}

/* Backwards, since .rela.plt comes last, and .rela.dyn starts with its many relative entries. */
static const char *stub_target(elf_file *file, symbol_table *table, const stub *which,
                               arena *memory)
{
    for (size_t index = file->sections.count; index--;) {
        const elf_section *section = &file->sections.items[index];
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC) ||
            (!which->slot && strcmp(section->name, ".rela.plt") != 0))
            continue;
        Elf64_Rela relocation;
        for (size_t i = bytes_left(section->stored) / sizeof relocation; i--;) {
            memcpy(&relocation, section->stored.at + i * sizeof relocation, sizeof relocation);
            if (which->slot ? relocation.r_offset == which->slot : i == which->relocation)
                return target_name(file, table, section, &relocation, memory);
        }
    }
    return "";
}

bool plt_find(elf_file *file, symbol_table *table, uint64_t address, arena *memory,
              code_range *found)
{
    const elf_section *section = plt_section(file, address);
    if (!section)
        return false;
    stub_decoder *decode = file->machine == EM_AARCH64 ? decode_aarch64 : decode_x86_64;
    uint64_t step = file->machine == EM_AARCH64 ? 4 : 8, base = section->header.sh_addr;

    /* What lies between stubs, such as the code for lazy binding, stays nameless. */
    uint64_t gap = 0, offset = 0;
    for (stub each; offset < bytes_left(section->stored);) {
        if (!decode(bytes_from(section->stored, offset), base + offset, &each)) {
            offset += step;
        } else if (base + offset > address) {
            break;
        } else if (base + offset + each.size <= address) {
            gap = offset += each.size;
        } else {
            const char *target = stub_target(file, table, &each, memory);
            *found = (code_range){.start = base + offset,
                                  .size = each.size,
                                  .name = *target ? arena_format(memory, "%s@plt", target) : NULL,
                                  .order = base + offset};
            return true;
        }
    }
    *found = (code_range){.start = base + gap, .size = offset - gap, .order = base + gap};
    return true;
}

static const char *stub_name(elf_file *file, symbol_table *table, uint64_t start, arena *memory)
{
    code_range found;
    if (!plt_find(file, table, start, memory, &found) || found.start != start || !found.name)
        return NULL;
    return arena_copy(memory, found.name, strlen(found.name) - strlen("@plt"));
}

const char *plt_called(elf_file *file, symbol_table *table, uint64_t end, arena *memory)
{
    enum { LONGEST_CALL = 6 };
    decoder code = {0};
    array_each(section, &file->sections) {
        uint64_t offset = end - LONGEST_CALL - section->header.sh_addr;
        if ((section->header.sh_flags & SHF_EXECINSTR) && offset < bytes_left(section->stored))
            code = bytes_from(section->stored, offset);
    }
    uint32_t last = bytes_integer_at(code, 2, 4);
    if (file->machine == EM_AARCH64) {
        int64_t distance = (int32_t)(last << 6) >> 4;
        return last >> 26 == ARM_BL ? stub_name(file, table, end - 4 + (uint64_t)distance, memory)
                                    : NULL;
    }
    uint64_t target = end + (uint64_t)(int32_t)last;
    if (bytes_integer_at(code, 1, 1) == X86_CALL)
        return stub_name(file, table, target, memory);
    const char *name = bytes_integer_at(code, 0, 2) == X86_CALL_INDIRECT && target
                           ? stub_target(file, table, &(stub){.slot = target}, memory)
                           : NULL;
    return name && *name ? name : NULL;
}
