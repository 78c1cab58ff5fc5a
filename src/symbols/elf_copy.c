#include "symbols/elf_copy.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/output_file.h"

static int append_section_table(int copy, const elf_file *file)
{
    static const char names[8] = "\0.text";
    uint64_t names_offset = roundup(bytes_left(file->image), sizeof names);
    ARRAY(Elf64_Shdr) table = {0};
    array_push(&table, (Elf64_Shdr){0});
    array_push(
        &table,
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = sizeof names});
    array_each(section, &file->sections) {
        if (!(section->header.sh_flags & SHF_EXECINSTR) || !bytes_left(section->stored))
            continue;
        Elf64_Shdr *header = array_push(&table, section->header);
        header->sh_name = 1;
        header->sh_offset = (uint64_t)(section->stored.at - file->image.at);
        header->sh_size = bytes_left(section->stored);
    }

    Elf64_Ehdr header;
    memcpy(&header, file->image.at, sizeof header);
    header.e_shoff = names_offset + sizeof names;
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = (uint16_t)table.count;
    header.e_shstrndx = 1;
    int error = output_file_write(copy, 0, &header, sizeof header)
                    ?: output_file_write(copy, names_offset, names, sizeof names)
                       ?: output_file_write(copy, header.e_shoff, table.items,
                                            table.count * sizeof *table.items);
    array_free(&table);
    return error;
}

int elf_copy_to_memfd(const elf_file *file)
{
    int copy = memfd_create("sect", 0);
    if (copy < 0 || (!output_file_write(copy, 0, file->image.at, bytes_left(file->image)) &&
                     (!file->lacks_section_table || !append_section_table(copy, file))))
        return copy;
    close(copy);
    return -1;
}
