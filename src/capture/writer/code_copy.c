#include "capture/writer/code_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/system_call.h"

enum {
    BUFFER_SIZE = 64 * 1024, /* From here on, the calls cost less than the copying. */
    HEAD_SIZE = 1024,        /* Covers the program headers and the build id. */
    HIGH_DESCRIPTOR = 512,   /* Above what most programs open, and below FD_SETSIZE. */
    SECTION_ALIGNMENT = 8,
};

static bool is_current(const checked_file *file)
{
    struct stat status = {0};
    return file->number >= 0 && !sys(fstat, file->number, &status) &&
           status.st_dev == file->device && status.st_ino == file->inode;
}

/* A number that the kernel will not tell us about is far more likely ours than not. */
void code_copy_close(checked_file *file)
{
    struct stat status = {.st_dev = file->device, .st_ino = file->inode};
    if (file->number >= 0 && sys(fstat, file->number, &status) != -EBADF &&
        status.st_dev == file->device && status.st_ino == file->inode)
        sys(close, file->number);
    file->number = -1;
}

/* Takes over `number`, which was just opened at `path`. Another thread may close a low number and
 * get it again for a file of its own, so ours moves up, and is known by the path. */
static checked_file adopt(long number, const char *path)
{
    struct stat status = {0};
    struct rlimit limit = {0};
    if (number < 0)
        return (checked_file){.number = -1};
    if (sys(newfstatat, AT_FDCWD, path, &status, 0))
        sys(fstat, number, &status);
    checked_file low = {(int)number, status.st_dev, status.st_ino, (uint64_t)status.st_size,
                        clock_ns_of(status.st_mtim)};
    checked_file high = low;
    sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    long lowest = (long)MIN(limit.rlim_cur / 2, HIGH_DESCRIPTOR);
    high.number = (int)sys(fcntl, number, F_DUPFD_CLOEXEC, lowest);
    if (high.number >= 0 && !is_current(&high)) {
        sys(close, high.number);
        high.number = -1;
    }
    code_copy_close(&low);
    return high;
}

static bool read_file(const checked_file *file, uint64_t offset, void *bytes, size_t size)
{
    return is_current(file) && sys(pread64, file->number, bytes, size, offset) == (long)size;
}

/* Up to `size` bytes at an ELF address. */
static memory_range read_image(const loaded_image *image, uint64_t address, uint64_t size)
{
    address += image->bias;
    memory_range range = image->space->read_memory(image->space->context, address);
    if (!memory_range_holds(range, address, 1))
        return (memory_range){0};
    uint64_t skipped = address - range.start;
    return (memory_range){address, MIN(range.size - skipped, size), range.bytes + skipped};
}

static bool copy_from_image(const loaded_image *image, uint64_t address, void *bytes, size_t size)
{
    memory_reader memory = {.space = image->space};
    const uint8_t *found = memory_find(&memory, image->bias + address, size);
    if (found)
        __builtin_memcpy(bytes, found, size);
    return found;
}

/* The segment that starts with the file's header, or NULL. */
static const ElfW(Phdr) * first_segment(const loaded_image *image)
{
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_LOAD && !image->segments[i].p_offset)
            return &image->segments[i];
    return NULL;
}

checked_file code_copy_open_source(const char *path, const loaded_image *image)
{
    struct stat status = {0};
    const ElfW(Phdr) *first = first_segment(image);
    if (!first || sys(newfstatat, AT_FDCWD, path, &status, 0) || !S_ISREG(status.st_mode))
        return (checked_file){.number = -1};
    checked_file file = adopt(sys(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), path);
    uint8_t head[HEAD_SIZE];
    memory_range loaded = read_image(image, first->p_vaddr, MIN(first->p_filesz, sizeof head));
    if (!loaded.size || !read_file(&file, 0, head, loaded.size) ||
        __builtin_memcmp(head, loaded.bytes, loaded.size) != 0)
        code_copy_close(&file);
    return file;
}

typedef struct {
    checked_file file;
    uint64_t limit;
    bool has_failed;
} output;

static output create(const char *path, uint64_t limit)
{
    struct rlimit file_size = {0}; /* Writing past it would raise SIGXFSZ. */
    sys(prlimit64, 0, RLIMIT_FSIZE, NULL, &file_size);
    long number = sys(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    checked_file file = adopt(number, path);
    return (output){file, MIN(limit, file_size.rlim_cur), file.number < 0};
}

static void put(output *out, uint64_t offset, const void *bytes, size_t size)
{
    out->has_failed = out->has_failed || size > out->limit || offset > out->limit - size ||
                      !is_current(&out->file) ||
                      sys(pwrite64, out->file.number, bytes, size, offset) != (long)size;
}

/* A copy that failed gives its space back, which the samples may need. */
static void finish(output *out, const char *path, const ElfW(Ehdr) * header)
{
    bool is_ours = out->file.number >= 0;
    put(out, 0, header, sizeof *header);
    code_copy_close(&out->file);
    if (is_ours && out->has_failed) {
        long number = sys(openat, AT_FDCWD, path, O_RDWR | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
        checked_file emptied = adopt(number, path);
        code_copy_close(&emptied);
    }
}

static void put_from_file(output *out, uint64_t to, const checked_file *source, uint64_t from,
                          uint64_t size, void *buffer)
{
    for (uint64_t done = 0; done < size && !out->has_failed; done += BUFFER_SIZE) {
        size_t piece = MIN(size - done, BUFFER_SIZE);
        out->has_failed = !read_file(source, from + done, buffer, piece);
        put(out, to + done, buffer, piece);
    }
}

/* Symbols and their strings, notes, the PLT, .eh_frame and the links to debug files. DWARF and code
 * are left out. */
static bool is_table(const ElfW(Shdr) * section, const char *name)
{
    if (section->sh_type == SHT_RELA)
        return !__builtin_memcmp(name, ".rela.plt", sizeof ".rela.plt");
    if (section->sh_type != SHT_PROGBITS)
        return section->sh_type != SHT_NOBITS;
    return !__builtin_memcmp(name, ".eh_frame", sizeof ".eh_frame") ||
           !__builtin_memcmp(name, ".plt", sizeof ".plt" - 1) ||
           !__builtin_memcmp(name, ".gnu_debug", sizeof ".gnu_debug" - 1);
}

/* Reads a section's header, and marks it as having no bytes unless it is a table. */
static bool read_section(const checked_file *source, const ElfW(Ehdr) * header, size_t index,
                         ElfW(Shdr) * section)
{
    ElfW(Shdr) names = {0};
    char name[16] = "";
    if (!read_file(source, header->e_shoff + index * sizeof *section, section, sizeof *section) ||
        !read_file(source, header->e_shoff + header->e_shstrndx * sizeof names, &names,
                   sizeof names))
        return false;
    read_file(source, names.sh_offset + section->sh_name, name, sizeof name);
    if (!is_table(section, name))
        section->sh_type = SHT_NOBITS;
    return true;
}

/* The copy is laid out as a debug file is: every section is listed, and only some have bytes. The
 * first pass writes the list, so that tables past the limit cost no copying. */
static void put_tables(output *out, const checked_file *source, ElfW(Ehdr) * header, void *buffer)
{
    out->has_failed |= !header->e_shnum;
    for (int copies = 0; copies < 2; copies++) {
        uint64_t end = sizeof *header + header->e_shnum * sizeof(ElfW(Shdr));
        for (size_t i = 0; i < header->e_shnum && !out->has_failed; i++) {
            ElfW(Shdr) section = {0};
            out->has_failed = !read_section(source, header, i, &section);
            uint64_t size = section.sh_type == SHT_NOBITS ? 0 : MIN(section.sh_size, source->size);
            if (copies)
                put_from_file(out, end, source, section.sh_offset, size, buffer);
            section.sh_offset = end;
            if (!copies)
                put(out, sizeof *header + i * sizeof section, &section, sizeof section);
            end = roundup(end + size, SECTION_ALIGNMENT);
        }
        out->has_failed |= end > out->limit;
    }
    header->e_shoff = sizeof *header;
    header->e_phoff = header->e_phnum = 0;
}

void code_copy_from_file(const char *path, const checked_file *source, uint64_t whole_limit,
                         uint64_t tables_limit)
{
    long buffer =
        sys(mmap, NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer < 0)
        return;
    ElfW(Ehdr) header = {0};
    bool is_whole = source->size <= whole_limit;
    output out = create(path, is_whole ? whole_limit : tables_limit);
    out.has_failed |= !read_file(source, 0, &header, sizeof header);
    if (is_whole)
        put_from_file(&out, sizeof header, source, sizeof header, source->size - sizeof header,
                      (void *)buffer);
    else
        put_tables(&out, source, &header, (void *)buffer);
    finish(&out, path, &header);
    sys(munmap, buffer, BUFFER_SIZE);
}

static void put_segment(output *out, const loaded_image *image, const ElfW(Phdr) * segment)
{
    uint64_t done = segment->p_offset ? 0 : sizeof(ElfW(Ehdr));
    while (done < segment->p_filesz && !out->has_failed) {
        memory_range piece =
            read_image(image, segment->p_vaddr + done, MIN(segment->p_filesz - done, BUFFER_SIZE));
        out->has_failed = !piece.size;
        put(out, segment->p_offset + done, piece.bytes, piece.size);
        done += piece.size;
    }
}

/* The load segment that holds an ELF address, or NULL. */
static const ElfW(Phdr) * segment_at(const loaded_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_LOAD &&
            address - image->segments[i].p_vaddr < image->segments[i].p_filesz)
            return &image->segments[i];
    return NULL;
}

/* glibc adds the load bias to the addresses in the dynamic segment, so it is taken off again. The
 * tables that patchelf has moved lie in a writable segment of their own, which is copied too. */
static void put_dynamic(output *out, const loaded_image *image, const ElfW(Phdr) * dynamic,
                        bool puts_tables)
{
    ElfW(Dyn) entry;
    for (uint64_t at = 0; at + sizeof entry <= dynamic->p_filesz &&
                          copy_from_image(image, dynamic->p_vaddr + at, &entry, sizeof entry);
         at += sizeof entry) {
        bool is_table_address = entry.d_tag == DT_SYMTAB || entry.d_tag == DT_STRTAB ||
                                entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH;
        if (is_table_address && !segment_at(image, entry.d_un.d_ptr))
            entry.d_un.d_ptr -= image->bias;
        const ElfW(Phdr) *holder = is_table_address ? segment_at(image, entry.d_un.d_ptr) : NULL;
        if (!puts_tables)
            put(out, dynamic->p_offset + at, &entry, sizeof entry);
        else if (holder && holder->p_flags & PF_W)
            put_segment(out, image, holder);
    }
}

/* Each part goes where the file had it. Writable segments hold the program's data, which is private
 * and names nothing, so they are left out. */
void code_copy_from_memory(const char *path, const loaded_image *image, uint64_t limit)
{
    ElfW(Ehdr) header;
    const ElfW(Phdr) *first = first_segment(image);
    if (!first || !copy_from_image(image, first->p_vaddr, &header, sizeof header))
        return;
    output out = create(path, limit);
    const ElfW(Phdr) *end = image->segments + image->segment_count;
    for (const ElfW(Phdr) *segment = image->segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            put_segment(&out, image, segment);
    for (const ElfW(Phdr) *segment = image->segments; segment < end; segment++)
        if (segment->p_type == PT_DYNAMIC) {
            put_dynamic(&out, image, segment, true);
            put_dynamic(&out, image, segment, false);
        }
    put(&out, header.e_phoff, image->segments, image->segment_count * sizeof *image->segments);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    finish(&out, path, &header);
}
