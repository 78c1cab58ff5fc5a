#include "agent/store/modules.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

#include "agent/guest/find_object.h"
#include "agent/guest/system.h"
#include "agent/process.h"
#include "agent/store/store.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/unwind/file_tables.h"
#include "capture/writer/module_file.h"
#include "session/heap_link.h"

#pragma weak sect_heap_library_1

/* Linkers write 8 to 32 bytes. A longer note is taken for damage. */
enum { MAX_BUILD_ID = 64 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} note_value;

/* A module's program headers, and where they put it. */
typedef struct {
    uint64_t start, bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
} elf_image;

enum { NT_GO_BUILD_ID = 4, OWNER_SIZE = 4 };

static struct {
    const ElfW(Phdr) * main_segments;
    size_t main_segment_count;
    uint64_t vdso, page_size;
} modules;

void modules_start(void)
{
    modules.main_segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
    modules.main_segment_count = getauxval(AT_PHNUM);
    modules.vdso = getauxval(AT_SYSINFO_EHDR);
    modules.page_size = getauxval(AT_PAGESZ);
}

static bool is_elf_header(uint64_t address)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)address;
    return __builtin_memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= modules.page_size;
}

static void find_segments(elf_image *found, const struct link_map *link)
{
    if (!link->l_prev && !*link->l_name) {
        found->segments = modules.main_segments;
        found->segment_count = modules.main_segment_count;
        return;
    }
    /* The loader reports a segment at a time for an object with gaps between them. */
    uint64_t address = found->start;
    if (!is_elf_header(address)) {
        address = found->bias;
        if (!system_can_read(address) || !is_elf_header(address))
            return;
    }
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)address;
    found->segments = (const ElfW(Phdr) *)(address + header->e_phoff);
    found->segment_count = header->e_phnum;
}

/* The readable segment that holds `address`, or an empty range. */
static memory_range segment_at(const elf_image *in, uint64_t address)
{
    for (size_t i = 0; i < in->segment_count; i++) {
        const ElfW(Phdr) *segment = &in->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            address - in->bias - segment->p_vaddr < segment->p_memsz)
            return memory_range_in_place(in->bias + segment->p_vaddr, segment->p_memsz);
    }
    return (memory_range){0};
}

static note_value search_notes(const uint8_t *at, size_t size, size_t alignment, const char *owner,
                               uint32_t type)
{
    for (const uint8_t *end = at + size; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        const uint8_t *value = at + roundup(sizeof *note + note->n_namesz, alignment);
        at = value + roundup((size_t)note->n_descsz, alignment);
        if (value + note->n_descsz <= end && note->n_type == type && note->n_namesz == OWNER_SIZE &&
            __builtin_memcmp(note + 1, owner, OWNER_SIZE) == 0)
            return (note_value){value, note->n_descsz};
    }
    return (note_value){0};
}

static note_value find_note(const elf_image *in, const char owner[OWNER_SIZE], uint32_t type)
{
    note_value found = {0};
    for (size_t i = 0; i < in->segment_count && !found.size; i++) {
        const ElfW(Phdr) *notes = &in->segments[i];
        uint64_t start = in->bias + notes->p_vaddr;
        if (notes->p_type == PT_NOTE &&
            memory_range_holds(segment_at(in, start), start, notes->p_memsz))
            found = search_notes((const uint8_t *)start, notes->p_memsz,
                                 notes->p_align == 8 ? 8 : 4, owner, type);
    }
    return found;
}

static note_value find_build_id(const elf_image *in)
{
    note_value found = find_note(in, "GNU", NT_GNU_BUILD_ID);
    return found.size <= MAX_BUILD_ID ? found : (note_value){0};
}

static bool is_go(const elf_image *in)
{
    return find_note(in, "Go\0", NT_GO_BUILD_ID).size;
}

static uint64_t identity_of(const elf_image *in, const char *name, note_value build)
{
    uint64_t contents = build.size
                            ? hash_bytes(build.bytes, build.size)
                            : hash_bytes(in->segments, in->segment_count * sizeof *in->segments);
    return hash_mix(contents) ^ hash_string(name, PATH_MAX);
}

static memory_range read_image(void *image, uint64_t address)
{
    return segment_at(image, address);
}

static bool is_ours(const elf_image *in)
{
    return segment_at(in, (uint64_t)modules_find).size ||
           (&HEAP_LIBRARY && segment_at(in, (uint64_t)&HEAP_LIBRARY).size);
}

/* `space` is filled in for the result to point to. */
static mapped_module as_mapped(const elf_image *in, address_space *space)
{
    *space = (address_space){.read_memory = read_image, .context = (void *)in};
    return (mapped_module){"/proc/self",
                           {in->bias, in->segments, in->segment_count, space},
                           modules.page_size,
                           is_ours(in)};
}

static bool is_lasting_path(const char *name)
{
    return *name == '/' && !text_starts_with(name, "/proc/") && !text_starts_with(name, "/dev/fd/");
}

static bool add_program_path(text *path)
{
    long length = sys(readlinkat, AT_FDCWD, "/proc/self/exe", path->bytes, path->size - 1);
    if (length > 0)
        path->bytes[path->length = (size_t)length] = '\0';
    return length > 0;
}

/* The loader's name is empty for the program, and relative to a directory that may have changed
 * for a library opened that way. A memfd is opened by the number of a descriptor. */
static void add_path(text *path, const elf_image *in, const char *name)
{
    address_space space;
    mapped_module mapped = as_mapped(in, &space);
    if (in->start == modules.vdso)
        text_add(path, "[vdso]");
    else if (is_lasting_path(name))
        text_add(path, name);
    else if (!module_file_find_path(&mapped, path) && (*name || !add_program_path(path)))
        text_add(path, *name ? name : (const char *)getauxval(AT_EXECFN));
}

/* Out of line, so that only a module's first sample pays for the buffer's stack pages. */
__attribute__((noinline)) static bool
log_module(record_log *log, uint32_t id, const elf_image *which, const char *name, note_value build)
{
    char buffer[PATH_MAX];
    text path = TEXT_IN(buffer);
    add_path(&path, which, name);
    module_description described = {
        .id = id,
        .bias = which->bias,
        .path = buffer,
        .build_id = build.bytes,
        .build_id_size = build.size,
    };
    address_space space;
    mapped_module mapped = as_mapped(which, &space);
    if (which->start != modules.vdso)
        module_file_describe(&mapped, &process.run, &described);
    return module_table_log(&process_writer.modules, log, &described);
}

/* The program, the C library, the vDSO and our two libraries are on many stacks and are never
 * unloaded, so the loader is asked about each once. */
static struct {
    _Atomic bool claimed, ready;
    module known;
} permanent[5];

static void keep_if_permanent(const module *found)
{
    uint64_t inside[COUNT_OF(permanent)] = {(uint64_t)modules.main_segments,
                                            (uint64_t)gnu_get_libc_version, modules.vdso,
                                            (uint64_t)modules_find, (uint64_t)&HEAP_LIBRARY};
    for (size_t i = 0; i < COUNT_OF(permanent); i++)
        if (inside[i] - found->start < found->end - found->start &&
            !atomic_exchange(&permanent[i].claimed, true)) {
            permanent[i].known = *found;
            permanent[i].ready = true;
        }
}

static bool find_permanent(uint64_t address, module *found)
{
    for (size_t i = 0; i < COUNT_OF(permanent); i++) {
        const module *known = &permanent[i].known;
        if (permanent[i].ready && address - known->start < known->end - known->start) {
            *found = *known;
            return module_table_is_logged(&process_writer.modules, known->id);
        }
    }
    return false;
}

bool modules_find(uint64_t address, record_log *log, module *found)
{
    if (find_permanent(address, found))
        return true;
    struct dl_find_object object;
    *found = (module){0};
    if (_dl_find_object((void *)address, &object) || !object.dlfo_link_map)
        return true;

    const struct link_map *link = object.dlfo_link_map;
    elf_image image = {.start = (uint64_t)object.dlfo_map_start, .bias = link->l_addr};
    find_segments(&image, link);
    note_value build = find_build_id(&image);
    uint32_t id =
        module_table_id(&process_writer.modules, identity_of(&image, link->l_name, build));
    if (!id)
        return true;
    *found = (module){
        .id = id,
        .is_loader = image.bias == _r_debug.r_ldbase,
        .is_hidden = is_ours(&image),
        .is_go = is_go(&image),
        .start = image.start,
        .end = (uint64_t)object.dlfo_map_end,
        .bias = image.bias,
        .eh_frame_header = (uint64_t)object.dlfo_eh_frame,
        /* Linkers put .eh_frame_hdr and .eh_frame in one segment. */
        .tables = segment_at(&image, (uint64_t)object.dlfo_eh_frame),
    };
    keep_if_permanent(found);
    return module_table_is_logged(&process_writer.modules, id) ||
           log_module(log, id, &image, link->l_name, build);
}

/* Returns the loader's name for the module at `address`, or NULL. */
static const char *find_image(uint64_t address, elf_image *found)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) || !object.dlfo_link_map)
        return NULL;
    *found = (elf_image){(uint64_t)object.dlfo_map_start, .bias = object.dlfo_link_map->l_addr};
    find_segments(found, object.dlfo_link_map);
    return object.dlfo_link_map->l_name;
}

bool modules_is_go(void *code)
{
    elf_image image;
    return find_image((uint64_t)code, &image) && is_go(&image);
}

static bool read_file(void *file, uint64_t offset, void *bytes, size_t size)
{
    return sys(pread64, *(long *)file, bytes, size, offset) == (long)size;
}

/* The file may have been replaced since it was loaded. Its first bytes have the size of each
 * segment and the build id. */
static bool is_loaded_from(long file, const elf_image *image)
{
    uint8_t head[1024];
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        size_t size = MIN(segment->p_filesz, sizeof head);
        if (segment->p_type == PT_LOAD && !segment->p_offset && segment->p_flags & PF_R)
            return read_file(&file, 0, head, size) &&
                   __builtin_memcmp(head, (void *)(image->bias + segment->p_vaddr), size) == 0;
    }
    return false;
}

/* Out of line, as log_module() is. */
__attribute__((noinline)) static const file_tables *read_file_tables(const module *loaded)
{
    elf_image image;
    const char *name = find_image(loaded->start, &image);
    if (!name || image.start == modules.vdso)
        return NULL;
    char buffer[PATH_MAX];
    text path = TEXT_IN(buffer);
    add_path(&path, &image, name);
    long file = sys(openat, AT_FDCWD, buffer, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    const file_tables *tables =
        is_loaded_from(file, &image)
            ? file_tables_read(&(elf_source){read_file, system_allocate, &file}, loaded)
            : NULL;
    sys(close, file);
    return tables;
}

const file_tables *modules_file_tables(const module *loaded, bool are_needed)
{
    static const file_tables none;
    static _Atomic(const file_tables *) by_id[MODULE_LIMIT];
    /* While one thread reads the file, the others make do without. */
    const file_tables *tables = by_id[loaded->id];
    if (!tables && are_needed && atomic_compare_exchange_strong(&by_id[loaded->id], &tables, &none))
        by_id[loaded->id] = tables = read_file_tables(loaded) ?: &none;
    return tables == &none ? NULL : tables;
}
