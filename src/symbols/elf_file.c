#include "symbols/elf_file.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbols/elf_segments.h"
#include "symbols/inflation.h"
#include "symbols/input_file.h"

static decoder build_id_in(decoder notes, size_t alignment)
{
    const uint8_t *start = notes.at;
    while (bytes_left(notes)) {
        uint64_t name_size = bytes_integer(&notes, 4), size = bytes_integer(&notes, 4);
        uint64_t type = bytes_integer(&notes, 4);
        decoder name = bytes_take(&notes, name_size);
        bytes_take(&notes, (size_t)(start - notes.at) % alignment);
        decoder value = bytes_take(&notes, size);
        if (!notes.failed && type == NT_GNU_BUILD_ID && !strcmp(bytes_string(&name), "GNU"))
            return value;
        bytes_take(&notes, (size_t)(start - notes.at) % alignment);
    }
    return (decoder){0};
}

/* Debug files keep only their sections, and a binary that is cut short only its segments. */
static void find_build_id(elf_file *file)
{
    array_each(section, &file->sections)
        if (section->header.sh_type == SHT_NOTE && !bytes_left(file->build_id))
            file->build_id =
                build_id_in(section->stored, section->header.sh_addralign == 8 ? 8 : 4);

    GElf_Phdr segment;
    for (int i = 0; !bytes_left(file->build_id) && gelf_getphdr(file->handle, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            file->build_id =
                build_id_in(bytes_slice(file->image, segment.p_offset, segment.p_filesz),
                            segment.p_align == 8 ? 8 : 4);
}

static void list_sections(elf_file *file, const GElf_Ehdr *header)
{
    size_t count = 0, names = 0;
    elf_getshdrnum(file->handle, &count);
    elf_getshdrstrndx(file->handle, &names);
    file->is_damaged = header->e_shoff && !count;
    for (size_t i = 0; i < count; i++) {
        elf_section *section = array_push(&file->sections, (elf_section){.name = ""});
        if (!gelf_getshdr(elf_getscn(file->handle, i), &section->header))
            continue;
        section->name = elf_strptr(file->handle, names, section->header.sh_name) ?: "";
        if (i && section->header.sh_type != SHT_NOBITS)
            section->stored =
                bytes_slice(file->image, section->header.sh_offset, section->header.sh_size);
        file->is_damaged |= section->stored.failed;
    }
}

static elf_file *from_handle(Elf *handle, const char *path)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(handle, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB) {
        elf_end(handle);
        return NULL;
    }
    size_t size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(handle, &size);
    elf_file *file = memory_allocate(1, sizeof *file);
    *file = (elf_file){.path = memcpy(memory_allocate(strlen(path) + 1, 1), path, strlen(path)),
                       .machine = header.e_machine,
                       .image = {.at = image, .end = image + size},
                       .handle = handle};
    list_sections(file, &header);
    find_build_id(file);
    file->lacks_section_table = file->sections.count <= 1;
    if (file->lacks_section_table)
        elf_segments_add_sections(file);
    return file;
}

elf_file *elf_file_open(const char *path, failure *why)
{
    struct stat status;
    int descriptor = input_file_open(path, 0, &status);
    if (descriptor < 0) {
        fail(why, "%s", strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *handle = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(handle, ELF_C_FDREAD);
    close(descriptor);

    elf_file *file = from_handle(handle, path);
    if (file)
        file->modified_ns = input_file_modified_ns(&status);
    else
        fail(why, "Not a 64-bit ELF file");
    return file;
}

elf_file *elf_file_open_image(decoder image, const char *path)
{
    elf_version(EV_CURRENT);
    return bytes_left(image) ? from_handle(elf_memory((char *)image.at, bytes_left(image)), path)
                             : NULL;
}

elf_file *elf_file_open_vdso(void)
{
    Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_open_image(bytes_at(header, size), "[vdso]");
}

void elf_file_close(elf_file *file)
{
    if (!file)
        return;
    array_each(section, &file->sections)
        inflation_free(section->inflation);
    array_free(&file->sections);
    elf_end(file->handle);
    free(file->owned_image);
    free(file->path);
    free(file);
}

static bool has_old_compression(const elf_section *section)
{
    return !strncmp(section->name, ".zdebug_", 8);
}

elf_section *elf_file_section(const elf_file *file, const char *name)
{
    elf_section *found = NULL;
    array_each(section, &file->sections)
        if (bytes_left(section->stored) && section->name[0] == '.' &&
            !strcmp(section->name + 1 + has_old_compression(section), name + 1))
            found = section;
    return found;
}

elf_section *elf_file_section_of_type(const elf_file *file, uint32_t type)
{
    array_each(section, &file->sections)
        if (section->header.sh_type == type)
            return section;
    return NULL;
}

elf_section *elf_file_linked_section(const elf_file *file, const elf_section *section)
{
    uint32_t index = section ? section->header.sh_link : 0;
    return index && index < file->sections.count ? &file->sections.items[index] : NULL;
}

decoder elf_file_read_start(elf_file *file, elf_section *section, uint64_t needed)
{
    if (!section)
        return (decoder){0};
    if (!(section->header.sh_flags & SHF_COMPRESSED) && !has_old_compression(section))
        return section->stored;

    if (!section->inflation)
        section->inflation = inflation_start(section->stored, has_old_compression(section));
    decoder bytes = inflation_read(section->inflation, needed);
    file->is_damaged |= bytes.failed;
    return bytes.failed ? (decoder){0} : bytes;
}

decoder elf_file_read(elf_file *file, elf_section *section)
{
    return elf_file_read_start(file, section, UINT64_MAX);
}
