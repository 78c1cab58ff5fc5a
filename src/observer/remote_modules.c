#include "observer/remote_modules.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/text.h"

/* Compiled code that is in no file would otherwise have us read the list of mappings at each look.
 */
#define RETRY_DELAY_NS (100 * NS_PER_MS)

#define each_segment(segment, in)                                                                  \
    for (const ElfW(Phdr) * (segment) =                                                            \
             (const void *)((in)->head.bytes + (in)->head.header.e_phoff),                         \
                            *end_ = (segment) + (in)->head.header.e_phnum;                         \
         (segment) < end_; (segment)++)

static bool read_head(const remote_modules *all, uint64_t start, void *head)
{
    return pread(all->memory, head, MODULE_HEAD_BYTES, (off_t)start) == MODULE_HEAD_BYTES;
}

static bool is_elf(const ElfW(Ehdr) * header)
{
    return !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_phoff < MODULE_HEAD_BYTES && header->e_phoff % sizeof(uint64_t) == 0 &&
           header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= MODULE_HEAD_BYTES;
}

static memory_range segment_at(const remote_module *in, uint64_t address)
{
    each_segment(segment, in)
    {
        uint64_t start = in->loaded.bias + segment->p_vaddr, size = in->described.file_size;
        if (in->file && segment->p_type == PT_LOAD && address - start < segment->p_filesz &&
            segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset)
            return (memory_range){start, segment->p_filesz, in->file + segment->p_offset};
    }
    return (memory_range){0};
}

static void map_file(remote_module *in)
{
    int file = open(in->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status = {0};
    if (file < 0)
        return;
    fstat(file, &status);
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return;
    if (memcmp(bytes, in->head.bytes, MODULE_HEAD_BYTES) != 0) {
        munmap(bytes, size);
        return;
    }
    in->file = bytes;
    in->described.file_size = size;
    in->described.modified_ns = clock_ns_of(status.st_mtim);
}

static void read_build_id(remote_module *in, const ElfW(Phdr) * notes)
{
    enum { MAX_BUILD_ID = 64 }; /* As in the agent. */
    const uint8_t *bytes = in->file ?: in->head.bytes;
    uint64_t size = in->file ? in->described.file_size : MODULE_HEAD_BYTES;
    uint64_t alignment = notes->p_align == 8 ? 8 : 4, end = notes->p_offset + notes->p_filesz;
    for (uint64_t at = notes->p_offset; end <= size && at < end && end - at > sizeof(ElfW(Nhdr));) {
        ElfW(Nhdr) note;
        memcpy(&note, bytes + at, sizeof note);
        const uint8_t *owner = bytes + at + sizeof note;
        uint64_t value = at + roundup(sizeof note + note.n_namesz, alignment);
        at = value + roundup((uint64_t)note.n_descsz, alignment);
        if (value + note.n_descsz <= end && note.n_type == NT_GNU_BUILD_ID &&
            note.n_descsz <= MAX_BUILD_ID && note.n_namesz == 4 && !memcmp(owner, "GNU", 4)) {
            in->described.build_id = bytes + value;
            in->described.build_id_size = note.n_descsz;
        }
    }
}

static void read_segments(remote_module *in)
{
    module *loaded = &in->loaded;
    each_segment(segment, in)
    {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!loaded->end)
            loaded->bias = loaded->start - (segment->p_vaddr - segment->p_offset);
        loaded->end = loaded->bias + segment->p_vaddr + segment->p_memsz;
    }
    each_segment(segment, in)
    {
        if (segment->p_type == PT_NOTE)
            read_build_id(in, segment);
        if (segment->p_type == PT_GNU_EH_FRAME && in->file) {
            loaded->eh_frame_header = loaded->bias + segment->p_vaddr;
            loaded->tables = segment_at(in, loaded->eh_frame_header);
        }
    }
}

static void free_module(remote_module *which)
{
    if (which->file)
        munmap((void *)which->file, which->described.file_size);
    free(which);
}

/* Gives NULL unless an ELF file is mapped from `start` to beyond `address`. */
static remote_module *load_module(remote_modules *all, uint64_t start, const char *path,
                                  uint64_t address)
{
    remote_module *in = memory_allocate(1, sizeof *in + strlen(path) + 1);
    memcpy(in->path, path, strlen(path));
    in->loaded.start = start;
    if (read_head(all, start, in->head.bytes) && is_elf(&in->head.header)) {
        map_file(in);
        read_segments(in);
    }
    uint64_t identity = hash_bytes(in->head.bytes, MODULE_HEAD_BYTES) ^ hash_string(path, PATH_MAX);
    in->loaded.id = address < in->loaded.end ? module_table_id(all->numbers, identity) : 0;
    if (!in->loaded.id) {
        free_module(in);
        return NULL;
    }
    in->loaded.is_loader = !strncmp(text_base_name(path), "ld-linux", strlen("ld-linux"));
    in->loaded.is_hidden = !strcmp(text_base_name(path), "libsect.so");
    in->described.id = in->loaded.id;
    in->described.bias = in->loaded.bias;
    in->described.path = in->path;
    in->checked_in = all->walk;
    return *array_push(&all->known, in);
}

/* Finds the last mapping of a file's start at or below `address`, and returns where it is, or 0. */
static uint64_t find_mapping(pid_t pid, uint64_t address, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    char name[32], line[PATH_MAX + 128];
    snprintf(name, sizeof name, "/proc/%d/maps", pid);
    FILE *maps = fopen(name, "re");
    uint64_t found = 0;
    while (maps && fgets(line, sizeof line, maps)) {
        uint64_t start = strtoull(line, NULL, 16);
        char *file = strchr(line, '/'), *access = strchr(line, ' ');
        if (start > address)
            break;
        if (!file || !access || strtoull(access + strlen(" r-xp"), NULL, 16))
            continue;
        size_t length = strcspn(file, "\n"), mark = sizeof deleted - 1;
        if (length > mark && !strncmp(file + length - mark, deleted, mark))
            length -= mark;
        /* Some linkers start several segments in a file's first page. */
        bool is_same = found && strlen(path) == length && !strncmp(path, file, length);
        found = is_same ? found : start;
        snprintf(path, PATH_MAX, "%.*s", (int)length, file);
    }
    if (maps)
        fclose(maps);
    return found;
}

/* Another library may have been loaded in its place. */
static bool is_still_there(const remote_modules *all, remote_module *which)
{
    uint8_t head[MODULE_HEAD_BYTES];
    if (which->checked_in != all->walk && (!read_head(all, which->loaded.start, head) ||
                                           memcmp(head, which->head.bytes, sizeof head) != 0))
        return false;
    which->checked_in = all->walk;
    return true;
}

const remote_module *remote_modules_find(remote_modules *all, uint64_t address)
{
    for (size_t i = all->known.count; i-- > 0;) {
        remote_module *in = all->known.items[i];
        if (address < in->loaded.start || address >= in->loaded.end)
            continue;
        if (is_still_there(all, in))
            return in;
        free_module(in);
        all->known.items[i] = all->known.items[--all->known.count];
    }
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns < all->retry_ns)
        return NULL;
    char path[PATH_MAX] = "";
    uint64_t start = find_mapping(all->pid, address, path);
    const remote_module *found = start ? load_module(all, start, path, address) : NULL;
    all->retry_ns = found ? 0 : now_ns + RETRY_DELAY_NS;
    return found;
}

const remote_module *remote_modules_known(const remote_modules *all, uint64_t address)
{
    array_each(in, &all->known)
        if (address >= (*in)->loaded.start && address < (*in)->loaded.end)
            return *in;
    return NULL;
}

memory_range remote_modules_constants(const remote_modules *all, uint64_t address)
{
    const remote_module *in = remote_modules_known(all, address);
    if (!in)
        return (memory_range){0};
    each_segment(segment, in) if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
                                  address - in->loaded.bias - segment->p_vaddr <
                                      segment->p_filesz) return segment_at(in, address);
    return (memory_range){0};
}

void remote_modules_free(remote_modules *all)
{
    array_each(in, &all->known)
        free_module(*in);
    array_free(&all->known);
}
