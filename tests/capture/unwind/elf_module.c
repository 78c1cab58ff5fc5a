#include "capture/unwind/elf_module.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"

static memory_range code_segments[64];
static size_t code_segment_count;

module module_from_file(const char *path, uint64_t bias)
{
    int file = open(path, O_RDONLY);
    const uint8_t *bytes =
        mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    cr_assert_neq(bytes, MAP_FAILED, "cannot map %s", path);
    close(file);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
    const Elf64_Phdr *first = (const Elf64_Phdr *)(bytes + header->e_phoff);
    const Elf64_Phdr *end = first + header->e_phnum;

    module loaded = {.id = 1, .start = bias, .bias = bias};
    for (const Elf64_Phdr *segment = first; segment < end; segment++)
        if (segment->p_type == PT_GNU_EH_FRAME)
            loaded.eh_frame_header = bias + segment->p_vaddr;
    for (const Elf64_Phdr *segment = first; segment < end; segment++) {
        memory_range range = {bias + segment->p_vaddr, segment->p_filesz,
                              bytes + segment->p_offset};
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            loaded.end = range.start + range.size;
            code_segments[code_segment_count++ % COUNT_OF(code_segments)] = range;
        }
        if (segment->p_type == PT_LOAD && memory_range_holds(range, loaded.eh_frame_header, 1))
            loaded.tables = range;
    }
    return loaded;
}

memory_range module_code(const module *loaded)
{
    for (size_t i = 0; i < COUNT_OF(code_segments); i++)
        if (code_segments[i].start + code_segments[i].size == loaded->end)
            return code_segments[i];
    return (memory_range){0};
}

const char *library_path(const char *name)
{
    struct link_map *link;
    void *library = dlopen(name, RTLD_LAZY);
    cr_assert(library && dlinfo(library, RTLD_DI_LINKMAP, &link) == 0, "cannot load %s", name);
    return link->l_name;
}

uint64_t made_up_word(uint64_t address)
{
    return frame_address(hash_mix(address)) & -8ULL;
}

memory_range read_made_up_memory(void *context, uint64_t address)
{
    (void)context;
    static _Thread_local uint64_t word;
    word = made_up_word(address & -8ULL);
    return (memory_range){address & -8ULL, sizeof word, (const uint8_t *)&word};
}

register_set made_up_registers(uint64_t pc)
{
    register_set registers = {.pc = pc, .known = ALL_REGISTERS};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers.values[i] = made_up_word(i + 1);
    return registers;
}
