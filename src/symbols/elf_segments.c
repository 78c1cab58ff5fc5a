#include "symbols/elf_segments.h"

#include <dwarf.h>

#include "base/macros.h"

/* The file's bytes from an address to the end of its segment. */
static decoder bytes_at_address(const elf_file *file, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; address && gelf_getphdr(file->handle, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return bytes_from(bytes_slice(file->image, segment.p_offset, segment.p_filesz),
                              address - segment.p_vaddr);
    return (decoder){0};
}

static GElf_Phdr segment_of_type(const elf_file *file, uint32_t type)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->handle, i, &segment); i++)
        if (segment.p_type == type)
            return segment;
    return (GElf_Phdr){0};
}

/* The value of an entry of the dynamic segment, or 0. */
static uint64_t dynamic_value(const elf_file *file, uint64_t tag)
{
    GElf_Phdr segment = segment_of_type(file, PT_DYNAMIC);
    decoder entries = bytes_slice(file->image, segment.p_offset, segment.p_filesz);
    for (uint64_t each; (each = bytes_integer(&entries, 8)) != DT_NULL;) {
        uint64_t value = bytes_integer(&entries, 8);
        if (each == tag)
            return value;
    }
    return 0;
}

/* Only the hash tables tell how many dynamic symbols there are. In GNU's, the last symbol ends the
 * chain that starts highest. */
static uint64_t count_dynamic_symbols(const elf_file *file)
{
    decoder table = bytes_at_address(file, dynamic_value(file, DT_GNU_HASH));
    if (!bytes_left(table))
        return bytes_integer_at(bytes_at_address(file, dynamic_value(file, DT_HASH)), 4, 4);

    uint64_t bucket_count = bytes_integer(&table, 4), first_hashed = bytes_integer(&table, 4);
    uint64_t filter_words = bytes_integer(&table, 4), last = 0;
    bytes_take(&table, 4 + 8 * filter_words);
    for (decoder buckets = bytes_take(&table, 4 * bucket_count); bytes_left(buckets);) {
        uint64_t chain_start = bytes_integer(&buckets, 4);
        last = MAX(last, chain_start);
    }
    if (last < first_hashed)
        return first_hashed;
    decoder chain = bytes_from(table, 4 * (last - first_hashed));
    while (bytes_left(chain) && !(bytes_integer(&chain, 4) & 1))
        last++;
    return last + 1;
}

static elf_section *add(elf_file *file, const char *name, uint32_t type, uint64_t address,
                        uint64_t size)
{
    decoder stored = bytes_slice(bytes_at_address(file, address), 0, size);
    GElf_Shdr header = {
        .sh_type = type, .sh_flags = SHF_ALLOC, .sh_addr = address, .sh_size = size};
    return array_push(&file->sections, (elf_section){name, header, stored, NULL});
}

/* The segment of .eh_frame_hdr starts with the distance to .eh_frame, which ends with an empty
 * record. Every linker encodes that distance the same way. */
static void add_eh_frame(elf_file *file)
{
    uint64_t index_address = segment_of_type(file, PT_GNU_EH_FRAME).p_vaddr;
    decoder index = bytes_at_address(file, index_address);
    if (bytes_integer_at(index, 1, 1) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        return;
    uint64_t address = index_address + 4 + (uint64_t)(int32_t)bytes_integer_at(index, 4, 4);
    const decoder whole = bytes_at_address(file, address);
    const uint8_t *end = whole.at;
    size_t offset_size;
    for (decoder rest = whole; bytes_left(bytes_record(&rest, &offset_size));)
        end = rest.at;
    add(file, ".eh_frame", SHT_PROGBITS, address, (uint64_t)(end - whole.at));
}

void elf_segments_add_sections(elf_file *file)
{
    file->sections.count = 0;
    array_push(&file->sections, (elf_section){.name = ""});
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->handle, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        bool is_code = segment.p_flags & PF_X;
        elf_section *section =
            add(file, is_code ? ".text" : ".data", SHT_PROGBITS, segment.p_vaddr, segment.p_memsz);
        section->stored = bytes_slice(file->image, segment.p_offset, segment.p_filesz);
        section->header.sh_flags |= is_code ? SHF_EXECINSTR : 0;
    }
    uint32_t strings = file->sections.count;
    add(file, ".dynstr", SHT_STRTAB, dynamic_value(file, DT_STRTAB), dynamic_value(file, DT_STRSZ));
    add(file, ".dynsym", SHT_DYNSYM, dynamic_value(file, DT_SYMTAB),
        count_dynamic_symbols(file) * sizeof(Elf64_Sym))
        ->header.sh_link = strings;
    add_eh_frame(file);
}
