#include "observer/remote_module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/memory.h"
#include "capture/unwind/file_tables.h"
#include "capture/writer/module_file.h"
#include "session/heap_link.h"

enum { NT_GO_BUILD_ID = 4, NOTE_OWNER_SIZE = 4, MAX_BUILD_ID = 64 };
enum { LARGEST_IMAGE = 256 << 20 }; /* As for kept code. */
/* A linker that packs segments in the file moves each by at most a page of 64 KiB in memory. */
enum { LARGEST_SHIFT = 256 << 10 };

static const ElfW(Ehdr) * header_of(const remote_module *in)
{
    return (const ElfW(Ehdr) *)in->file;
}

static const ElfW(Phdr) * segments_of(const remote_module *in)
{
    return (const ElfW(Phdr) *)(in->file + header_of(in)->e_phoff);
}

#define each_segment(segment, in)                                                                  \
    for (const ElfW(Phdr) * (segment) = segments_of(in);                                           \
         (segment) < segments_of(in) + header_of(in)->e_phnum; (segment)++)

static bool is_elf(const remote_module *in)
{
    const ElfW(Ehdr) *header = header_of(in);
    return !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_phoff < MODULE_HEAD_BYTES && header->e_phoff % sizeof(uint64_t) == 0 &&
           header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= MODULE_HEAD_BYTES;
}

static bool has_bytes(const remote_module *in, uint64_t offset, uint64_t size)
{
    return offset <= in->file_size && size <= in->file_size - offset;
}

static memory_range segment_at(const remote_module *in, uint64_t address, uint32_t unwanted_flags)
{
    each_segment(segment, in)
    {
        uint64_t start = in->loaded.bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & unwanted_flags) &&
            address - start < segment->p_filesz &&
            has_bytes(in, segment->p_offset, segment->p_filesz))
            return (memory_range){start, segment->p_filesz, in->file + segment->p_offset};
    }
    return (memory_range){0};
}

memory_range remote_module_constants(const remote_module *in, uint64_t address)
{
    return segment_at(in, address, PF_W);
}

/* Sets where the module lies. Returns false unless the file has code at the mapping's offset. */
static bool place(remote_module *in)
{
    const code_mapping *at = &in->origin;
    module *loaded = &in->loaded;
    const ElfW(Phdr) *first = NULL, *last = NULL, *code = NULL;
    if (!is_elf(in))
        return false;
    each_segment(segment, in)
    {
        if (segment->p_type != PT_LOAD)
            continue;
        first = first ?: segment;
        last = segment;
        if (!code && segment->p_flags & PF_X && at->offset < segment->p_offset + segment->p_filesz)
            code = segment;
    }
    if (!code)
        return false;
    loaded->bias = at->start - at->offset - (code->p_vaddr - code->p_offset);
    loaded->start = loaded->bias + first->p_vaddr - first->p_offset;
    loaded->end = loaded->bias + last->p_vaddr + last->p_memsz;
    return module_holds(loaded, at->start);
}

bool remote_module_is_loaded(const remote_module *which, int memory)
{
    uint8_t head[MODULE_HEAD_BYTES];
    return pread(memory, head, sizeof head, (off_t)which->loaded.start) == sizeof head &&
           !memcmp(head, which->file, sizeof head);
}

static bool is_vdso(const remote_module *which)
{
    return !strcmp(which->path, "[vdso]");
}

static void drop_file(remote_module *in)
{
    if (in->file && !is_vdso(in))
        munmap((void *)in->file, in->file_size);
    in->file = NULL;
}

/* An overlay file system may report another inode than the mapping has. */
static bool try_file(remote_module *in, const module_source *from, const char *path, pid_t seen_by)
{
    struct stat status, ours;
    int file = stat(path, &status) || !S_ISREG(status.st_mode)
                   ? -1
                   : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    in->file_size = (size_t)status.st_size;
    void *bytes = mmap(NULL, in->file_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    in->file = bytes == MAP_FAILED ? NULL : bytes;
    if (!in->file || !place(in) ||
        !((from->is_reported && status.st_ino == in->origin.inode) ||
          remote_module_is_loaded(in, from->memory))) {
        drop_file(in);
        return false;
    }
    bool is_ours =
        !stat(in->path, &ours) && ours.st_dev == status.st_dev && ours.st_ino == status.st_ino;
    in->seen_by = is_ours ? 0 : seen_by;
    return true;
}

static bool try_root(remote_module *in, const module_source *from, pid_t pid)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "/proc/%d/root%s", pid, in->path);
    return pid && try_file(in, from, path, pid);
}

/* A deleted file can be opened if it is the program, or with privileges by its mapping. */
static bool try_deleted(remote_module *in, const module_source *from)
{
    char program[32], range[80];
    snprintf(program, sizeof program, "/proc/%d/exe", from->pid);
    snprintf(range, sizeof range, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, from->pid,
             in->origin.start, in->origin.end);
    return try_file(in, from, program, from->pid) || try_file(in, from, range, from->pid);
}

/* Leaves `head` as the module's file, if the process has an ELF header that fits the mapping. */
static bool find_head(remote_module *in, int memory, uint64_t head[MODULE_HEAD_BYTES / 8])
{
    in->file = (const uint8_t *)head;
    for (uint64_t shift = 0; shift <= LARGEST_SHIFT; shift += (uint64_t)getpagesize()) {
        uint64_t start = in->origin.start - in->origin.offset - shift;
        if (pread(memory, head, MODULE_HEAD_BYTES, (off_t)start) == MODULE_HEAD_BYTES &&
            place(in) && in->loaded.start == start)
            return true;
    }
    return false;
}

/* Puts each segment where the file had it. */
static bool try_memory(remote_module *in, const module_source *from)
{
    uint64_t head[MODULE_HEAD_BYTES / 8], size = 0;
    if (find_head(in, from->memory, head))
        each_segment(segment, in) size = MAX(size, segment->p_offset + segment->p_filesz);
    uint8_t *bytes =
        size < sizeof head || size > LARGEST_IMAGE
            ? MAP_FAILED
            : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    in->file = NULL;
    if (bytes == MAP_FAILED)
        return false;
    in->file = (const uint8_t *)head;
    in->file_size = size;
    each_segment(segment, in)
    {
        if (segment->p_type == PT_LOAD && has_bytes(in, segment->p_offset, segment->p_filesz))
            (void)!pread(from->memory, bytes + segment->p_offset, segment->p_filesz,
                         (off_t)(in->loaded.bias + segment->p_vaddr));
    }
    in->file = memcpy(bytes, head, sizeof head);
    in->seen_by = from->pid;
    return true;
}

static bool find_file(remote_module *in, const module_source *from)
{
    if (!is_vdso(in))
        return try_root(in, from, from->pid) || try_root(in, from, from->relative) ||
               try_file(in, from, in->path, 0) || try_deleted(in, from) || try_memory(in, from);
    in->file = (const uint8_t *)getauxval(AT_SYSINFO_EHDR); /* All processes have the same. */
    in->file_size = in->origin.end - in->origin.start;
    return in->file && place(in);
}

static memory_range find_note(const remote_module *in, const char *owner, uint32_t type)
{
    each_segment(notes, in)
    {
        if (notes->p_type != PT_NOTE || !has_bytes(in, notes->p_offset, notes->p_filesz))
            continue;
        uint64_t alignment = notes->p_align == 8 ? 8 : 4, end = notes->p_offset + notes->p_filesz;
        for (uint64_t at = notes->p_offset; at + sizeof(ElfW(Nhdr)) < end;) {
            ElfW(Nhdr) note;
            memcpy(&note, in->file + at, sizeof note);
            const uint8_t *name = in->file + at + sizeof note;
            uint64_t value = at + roundup(sizeof note + note.n_namesz, alignment);
            at = value + roundup((uint64_t)note.n_descsz, alignment);
            if (value + note.n_descsz <= end && note.n_type == type &&
                note.n_namesz == NOTE_OWNER_SIZE && !memcmp(name, owner, NOTE_OWNER_SIZE))
                return (memory_range){0, note.n_descsz, in->file + value};
        }
    }
    return (memory_range){0};
}

remote_module *remote_module_load(const module_source *from, const code_mapping *range)
{
    remote_module *in = memory_allocate(1, sizeof *in + strlen(range->path) + 1);
    in->origin = *range;
    in->origin.path = memcpy(in->path, range->path, strlen(range->path));
    if (!find_file(in, from)) {
        remote_module_free(in);
        return NULL;
    }
    module *loaded = &in->loaded;
    each_segment(segment, in)
    {
        if (segment->p_type == PT_GNU_EH_FRAME) {
            loaded->eh_frame_header = loaded->bias + segment->p_vaddr;
            loaded->tables = segment_at(in, loaded->eh_frame_header, 0);
        }
    }
    loaded->is_loader = text_starts_with(text_base_name(in->path), "ld-linux");
    loaded->is_hidden = !strcmp(text_base_name(in->path), "libsect.so") ||
                        !strcmp(text_base_name(in->path), HEAP_LIBRARY_FILE);
    loaded->is_go = find_note(in, "Go\0", NT_GO_BUILD_ID).size;
    in->identity = hash_bytes(in->file, MODULE_HEAD_BYTES) ^ hash_string(in->path, PATH_MAX);
    return in;
}

void remote_module_free(remote_module *which)
{
    drop_file(which);
    free((void *)which->tables);
    free(which);
}

static bool read_file(void *context, uint64_t offset, void *bytes, size_t size)
{
    const remote_module *in = context;
    return has_bytes(in, offset, size) && memcpy(bytes, in->file + offset, size);
}

static void *allocate(size_t size)
{
    return calloc(1, size);
}

const file_tables *remote_module_file_tables(remote_module *which)
{
    if (!which->has_read_tables)
        which->tables = file_tables_read(&(elf_source){read_file, allocate, which}, &which->loaded);
    which->has_read_tables = true;
    return which->tables;
}

static memory_range read_image(void *context, uint64_t address)
{
    return segment_at(context, address, 0);
}

/* The library's own name, or an empty range. */
static memory_range find_soname(const remote_module *in)
{
    uint64_t strings = 0, offset = 0;
    each_segment(segment, in)
    {
        if (segment->p_type != PT_DYNAMIC || !has_bytes(in, segment->p_offset, segment->p_filesz))
            continue;
        for (uint64_t at = 0; at + sizeof(ElfW(Dyn)) <= segment->p_filesz;
             at += sizeof(ElfW(Dyn))) {
            ElfW(Dyn) entry;
            memcpy(&entry, in->file + segment->p_offset + at, sizeof entry);
            strings = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : strings;
            offset = entry.d_tag == DT_SONAME ? entry.d_un.d_val : offset;
        }
    }
    uint64_t address = in->loaded.bias + strings + offset;
    memory_range holder = offset ? segment_at(in, address, 0) : (memory_range){0};
    uint64_t skipped = address - holder.start;
    return holder.size ? (memory_range){address, holder.size - skipped, holder.bytes + skipped}
                       : holder;
}

/* The kernel gives "libz.so.1.2.13" where the loader, and so the agent, has "libz.so.1". Returns
 * the second, in `path`, if it leads to the same file. */
static const char *path_as_loaded(const remote_module *in, char path[PATH_MAX])
{
    memory_range name = find_soname(in);
    struct stat file, other;
    if (in->seen_by || !name.size || is_vdso(in))
        return in->path;
    snprintf(path, PATH_MAX, "%.*s%.*s", (int)(text_base_name(in->path) - in->path), in->path,
             (int)MIN(name.size, NAME_MAX), (const char *)name.bytes);
    bool is_same = !stat(in->path, &file) && !stat(path, &other) && other.st_dev == file.st_dev &&
                   other.st_ino == file.st_ino;
    return is_same ? path : in->path;
}

bool remote_module_log(const remote_module *which, const run_identity *run, module_table *numbers,
                       record_log *log)
{
    const module *loaded = &which->loaded;
    memory_range build = find_note(which, "GNU", NT_GNU_BUILD_ID);
    char path[PATH_MAX];
    module_description described = {loaded->id, loaded->bias, path_as_loaded(which, path),
                                    .build_id = build.bytes,
                                    .build_id_size = build.size <= MAX_BUILD_ID ? build.size : 0};
    char process[32] = "/proc/self";
    if (which->seen_by)
        snprintf(process, sizeof process, "/proc/%d", which->seen_by);
    address_space space = {.read_memory = read_image, .context = (void *)which};
    mapped_module mapped = {process,
                            {loaded->bias, segments_of(which), header_of(which)->e_phnum, &space},
                            (uint64_t)getpagesize(),
                            loaded->is_hidden};
    if (!is_vdso(which))
        module_file_describe(&mapped, run, &described);
    return module_table_log(numbers, log, &described);
}
