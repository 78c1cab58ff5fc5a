#include "capture/unwind/file_tables.h"

#include <elf.h>

#include "capture/unwind/dwarf_numbers.h"
#include "capture/unwind/eh_frame.h"

/* A compiler has some 2 MiB of tables, which take a few milliseconds to read and sort. */
enum { LARGEST_SECTION = 32 << 20 };
/* Linked files have some 40 sections, and each takes a read or two. */
enum { MAX_SECTIONS = 256 };
enum { SMALLEST_FDE = 16 };

typedef struct {
    uint8_t version, section_encoding, count_encoding, row_encoding;
    uint32_t section, count;
    eh_frame_index_row rows[];
} index_header;

static bool read_section_header(const elf_source *file, const Elf64_Ehdr *header, unsigned number,
                                Elf64_Shdr *section)
{
    return file->read(file->context, header->e_shoff + number * sizeof *section, section,
                      sizeof *section);
}

static void find_sections(const elf_source *file, Elf64_Shdr *eh_frame, Elf64_Shdr *debug_frame)
{
    Elf64_Ehdr header;
    Elf64_Shdr names, next;
    if (!file->read(file->context, 0, &header, sizeof header) ||
        !read_section_header(file, &header, header.e_shstrndx, &names))
        return;
    for (unsigned i = 1; i < header.e_shnum && i < MAX_SECTIONS; i++) {
        char name[sizeof ".debug_frame"];
        if (!read_section_header(file, &header, i, &next) || next.sh_type == SHT_NOBITS ||
            next.sh_flags & SHF_COMPRESSED || next.sh_size > LARGEST_SECTION ||
            !file->read(file->context, names.sh_offset + next.sh_name, name, sizeof name))
            continue;
        if (__builtin_memcmp(name, ".eh_frame", sizeof ".eh_frame") == 0)
            *eh_frame = next;
        else if (__builtin_memcmp(name, ".debug_frame", sizeof name) == 0)
            *debug_frame = next;
    }
}

/* Adds a row for each FDE among the `size` bytes at `section`. In .debug_frame a CIE has another
 * id, and an FDE finds its CIE from the section's start: both are rewritten as in .eh_frame. */
static void index_section(const module *in, index_header *index, uint8_t *section, size_t size,
                          bool is_debug_frame)
{
    for (decoder bytes = {section, section + size, false}; !bytes.failed;) {
        size_t offset = (size_t)(bytes.at - section);
        uint64_t length = dwarf_unsigned(&bytes, 4);
        if (length < 4) /* The end of one object's entries, or padding. */
            continue;
        if (length > (size_t)(bytes.end - bytes.at))
            return;
        uint32_t id = (uint32_t)dwarf_unsigned(&bytes, 4);
        bytes.at += length - sizeof id;
        if (is_debug_frame) {
            id = id == UINT32_MAX ? 0 : (uint32_t)offset + 4 - id;
            __builtin_memcpy(section + offset + 4, &id, sizeof id);
        }
        /* The linker leaves the FDE of a function that it drops, with address 0. */
        uint64_t address = eh_frame_address_of(in, section + offset);
        eh_frame_entry entry;
        if (id && length + 4 >= SMALLEST_FDE && eh_frame_read_entry(in, address, &entry) &&
            entry.start && entry.end > entry.start)
            index->rows[index->count++] =
                (eh_frame_index_row){(int32_t)(entry.start - in->eh_frame_header),
                                     (int32_t)(address - in->eh_frame_header)};
    }
}

static void sift_down(eh_frame_index_row *rows, size_t count, size_t place)
{
    eh_frame_index_row moved = rows[place];
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && rows[child + 1].code > rows[child].code;
        if (rows[child].code <= moved.code)
            break;
        rows[place] = rows[child];
    }
    rows[place] = moved;
}

/* A heap sort, since qsort() allocates. */
static void sort_rows(eh_frame_index_row *rows, size_t count)
{
    for (size_t place = count / 2; place-- > 0;)
        sift_down(rows, count, place);
    while (count-- > 1) {
        eh_frame_index_row last = rows[count];
        rows[count] = rows[0];
        rows[0] = last;
        sift_down(rows, count, 0);
    }
}

const file_tables *file_tables_read(const elf_source *file, const module *loaded)
{
    Elf64_Shdr eh_frame = {0}, debug_frame = {0};
    find_sections(file, &eh_frame, &debug_frame);
    if (eh_frame_has_index(loaded))
        eh_frame.sh_size = 0;
    size_t sections = eh_frame.sh_size + debug_frame.sh_size, index_offset = (sections + 7) & -8UL;
    size_t size =
        index_offset + sizeof(index_header) + sections / SMALLEST_FDE * sizeof(eh_frame_index_row);
    file_tables *result = sections ? file->allocate(sizeof *result + size) : NULL;
    if (!result)
        return NULL;

    /* .eh_frame keeps its address, since it gives those of functions relative to itself. */
    uint8_t *bytes = (uint8_t *)(result + 1), *second = bytes + eh_frame.sh_size;
    *result = (file_tables){{eh_frame.sh_addr, size, bytes}, eh_frame.sh_addr + index_offset};
    module unmoved = module_with_file_tables((module){0}, result);
    index_header *index = (index_header *)(bytes + index_offset);
    *index = (index_header){1, DW_EH_PE_udata4, DW_EH_PE_udata4, EH_FRAME_INDEX_ENCODING, 0, 0};
    if (file->read(file->context, eh_frame.sh_offset, bytes, eh_frame.sh_size))
        index_section(&unmoved, index, bytes, eh_frame.sh_size, false);
    if (file->read(file->context, debug_frame.sh_offset, second, debug_frame.sh_size))
        index_section(&unmoved, index, second, debug_frame.sh_size, true);
    sort_rows(index->rows, index->count);
    return result;
}
