#include "analysis/symbols/elf_file.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "analysis/symbols/input_file.h"
#include "base/macros.h"

enum {
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc names from 2.37. */
    INFLATE_STEP = 64 * 1024,
    MAX_EXPANSION = 4096, /* Past what zlib can reach, and what zstd does on debug information. */
};

/* Debian's libelf cannot read zstd, and no libelf can stop part of the way through a section. */
struct inflation {
    uint8_t *bytes;
    uint64_t size, done;
    decoder input;
    bool is_zstd, failed;
    z_stream stream;
};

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

static elf_file *adopt(Elf *handle, const char *path)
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

    elf_file *file = adopt(handle, path);
    if (file)
        file->modified_ns = input_file_modified_ns(&status);
    else
        fail(why, "Not a 64-bit ELF file");
    return file;
}

elf_file *elf_file_open_vdso(void)
{
    Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    elf_version(EV_CURRENT);
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return adopt(elf_memory((char *)header, size), "[vdso]");
}

void elf_file_close(elf_file *file)
{
    if (!file)
        return;
    array_each(section, &file->sections) {
        if (!section->inflation)
            continue;
        inflateEnd(&section->inflation->stream);
        free(section->inflation->bytes);
        free(section->inflation);
    }
    array_free(&file->sections);
    elf_end(file->handle);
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

static struct inflation *start_inflation(const elf_section *section)
{
    struct inflation *state = memory_allocate(1, sizeof *state);
    uint64_t method = ELFCOMPRESS_ZLIB;
    state->input = section->stored;
    if (has_old_compression(section)) {
        state->size = __builtin_bswap64(bytes_integer_at(bytes_take(&state->input, 12), 4, 8));
    } else {
        decoder header = bytes_take(&state->input, sizeof(Elf64_Chdr));
        method = bytes_integer_at(header, offsetof(Elf64_Chdr, ch_type), 4);
        state->size = bytes_integer_at(header, offsetof(Elf64_Chdr, ch_size), 8);
    }
    state->is_zstd = method == COMPRESSION_ZSTD;
    /* The size may be nonsense, so failing to get that much memory must not end the command. */
    if (state->size / MAX_EXPANSION <= bytes_left(state->input))
        state->bytes = calloc(state->size + 1, 1);
    state->failed =
        !state->bytes ||
        (!state->is_zstd && (method != ELFCOMPRESS_ZLIB || inflateInit(&state->stream) != Z_OK));
    return state;
}

static bool inflate_more(struct inflation *state)
{
    if (state->is_zstd) {
        state->done =
            ZSTD_decompress(state->bytes, state->size, state->input.at, bytes_left(state->input));
        return state->done == state->size;
    }
    z_stream *stream = &state->stream;
    stream->next_in = state->input.at;
    stream->avail_in = MIN(bytes_left(state->input), UINT32_MAX);
    stream->next_out = state->bytes + state->done;
    stream->avail_out = MIN(state->size - state->done, INFLATE_STEP);
    int status = inflate(stream, Z_NO_FLUSH);
    state->input.at = stream->next_in;
    state->done = (uint64_t)(stream->next_out - state->bytes);
    return status == Z_OK || (status == Z_STREAM_END && state->done == state->size);
}

decoder elf_file_read_start(elf_file *file, elf_section *section, uint64_t needed)
{
    if (!section)
        return (decoder){0};
    if (!(section->header.sh_flags & SHF_COMPRESSED) && !has_old_compression(section))
        return section->stored;

    if (!section->inflation)
        section->inflation = start_inflation(section);
    struct inflation *state = section->inflation;
    while (!state->failed && state->done < MIN(needed, state->size))
        state->failed = !inflate_more(state);
    file->is_damaged |= state->failed;
    return state->failed ? (decoder){0}
                         : (decoder){.at = state->bytes, .end = state->bytes + state->size};
}

decoder elf_file_read(elf_file *file, elf_section *section)
{
    return elf_file_read_start(file, section, UINT64_MAX);
}
