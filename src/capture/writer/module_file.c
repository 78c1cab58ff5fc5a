#include "capture/writer/module_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/system_call.h"
#include "format/kept_code.h"

/* A copy takes about a millisecond for each MiB, once in a recording. That is worth more for a file
 * that is known to be out of reach than for one that may yet go. */
enum {
    WHOLE_IF_IN_REACH = 2 << 20,
    TABLES_IF_IN_REACH = 8 << 20,
    WHOLE_IF_LOST = 64 << 20,
    TABLES_IF_LOST = 256 << 20,
};

/* What was built or unpacked for a run is younger than this. What is older is taken to stay. */
enum { SETTLED_SECONDS = 24 * 60 * 60 };

/* A program that still has a memfd open has it among its first descriptors, as a rule. */
enum { SEARCHED_DESCRIPTORS = 256 };

typedef enum { LINK_UNREADABLE, LINK_PRESENT, LINK_DELETED } link_state;

/* A name in the process's folder of /proc. */
typedef struct {
    char bytes[96];
} proc_path;

static text start_proc_path(proc_path *path, const mapped_module *mapped, const char *name)
{
    text out = TEXT_IN(path->bytes);
    text_add(&out, mapped->process);
    text_add(&out, name);
    return out;
}

static link_state read_link(const char *link, text *target)
{
    static const char mark[] = " (deleted)";
    long length = sys(readlinkat, AT_FDCWD, link, target->bytes, target->size - 1);
    if (length <= 0)
        return LINK_UNREADABLE;
    long shorter = length - (long)sizeof mark + 1;
    bool is_deleted =
        shorter > 0 && __builtin_memcmp(target->bytes + shorter, mark, sizeof mark - 1) == 0;
    target->length = (size_t)(is_deleted ? shorter : length);
    target->bytes[target->length] = '\0';
    return is_deleted ? LINK_DELETED : LINK_PRESENT;
}

/* A link in map_files is named for the exact bounds of a mapping, which mprotect() may have split.
 * So each segment is tried. */
static link_state read_mapping(const mapped_module *mapped, proc_path *link, text *target)
{
    const loaded_image *image = &mapped->image;
    link_state state = LINK_UNREADABLE;
    for (size_t i = 0; i < image->segment_count && !state; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        uint64_t start = image->bias + segment->p_vaddr;
        text name = start_proc_path(link, mapped, "/map_files/");
        text_add_hex(&name, start & -mapped->page_size);
        text_add(&name, "-");
        text_add_hex(&name, roundup(start + segment->p_filesz, mapped->page_size));
        state = read_link(link->bytes, target);
    }
    return state;
}

bool module_file_find_path(const mapped_module *mapped, text *path)
{
    proc_path link;
    return read_mapping(mapped, &link, path) != LINK_UNREADABLE;
}

static checked_file open_if_deleted(const mapped_module *mapped, const proc_path *link,
                                    uint64_t path_hash, text *scratch)
{
    if (read_link(link->bytes, scratch) == LINK_DELETED &&
        hash_string(scratch->bytes, SIZE_MAX) == path_hash)
        return code_copy_open_source(link->bytes, &mapped->image);
    return (checked_file){.number = -1};
}

/* A deleted file can be opened by its mapping, with privileges; or if it is the program; or if the
 * process has it open. `scratch` holds its old path. */
static checked_file open_deleted(const mapped_module *mapped, proc_path *link, text *scratch)
{
    uint64_t path_hash = hash_string(scratch->bytes, SIZE_MAX);
    checked_file file = code_copy_open_source(link->bytes, &mapped->image);
    start_proc_path(link, mapped, "/exe");
    if (file.number < 0)
        file = open_if_deleted(mapped, link, path_hash, scratch);
    for (unsigned number = 0; file.number < 0 && number < SEARCHED_DESCRIPTORS; number++) {
        text name = start_proc_path(link, mapped, "/fd/");
        text_add_decimal(&name, number, 0);
        file = open_if_deleted(mapped, link, path_hash, scratch);
    }
    return file;
}

/* The path by which we reach a file that the process knows by `path`. */
static void set_path_from_here(text *scratch, const mapped_module *mapped, const char *path)
{
    *scratch = text_in(scratch->bytes, scratch->size);
    if (!text_starts_with(mapped->process, "/proc/self")) {
        text_add(scratch, mapped->process);
        text_add(scratch, "/root");
    }
    text_add(scratch, path);
}

static bool is_installed(const char *path, const struct stat *status)
{
    static const char *const folders[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (text_starts_with(path, folders[i]))
            return true;
    struct timespec now = {0};
    sys(clock_gettime, CLOCK_REALTIME, &now);
    return now.tv_sec - status->st_ctim.tv_sec > SETTLED_SECONDS;
}

static void copy(const mapped_module *mapped, const run_identity *run,
                 const module_description *described, const checked_file *source, bool is_lost,
                 text *scratch)
{
    *scratch = text_in(scratch->bytes, scratch->size);
    text_add(scratch, run->directory);
    text_add(scratch, "/");
    kept_code_add_name(scratch, described->build_id, described->build_id_size, described->file_size,
                       described->modified_ns);
    if (source->number >= 0)
        code_copy_from_file(scratch->bytes, source, is_lost ? WHOLE_IF_LOST : WHOLE_IF_IN_REACH,
                            is_lost ? TABLES_IF_LOST : TABLES_IF_IN_REACH);
    else if (is_lost)
        code_copy_from_memory(scratch->bytes, &mapped->image, TABLES_IF_LOST);
}

void module_file_describe(const mapped_module *mapped, const run_identity *run,
                          module_description *described)
{
    char buffer[PATH_MAX];
    text scratch = TEXT_IN(buffer);
    proc_path link;
    struct stat status = {0};
    checked_file source = {.number = -1};
    bool is_lost = true;
    if (read_mapping(mapped, &link, &scratch) == LINK_DELETED) {
        source = open_deleted(mapped, &link, &scratch);
        described->file_size = source.size;
        described->modified_ns = source.modified_ns;
    } else {
        set_path_from_here(&scratch, mapped, described->path);
        is_lost = sys(newfstatat, AT_FDCWD, buffer, &status, 0) != 0 ||
                  run_mounts_of(mapped->process) != run->mounts;
        described->file_size = (uint64_t)status.st_size;
        described->modified_ns = clock_ns_of(status.st_mtim);
        if (!is_lost && (mapped->is_installed || is_installed(described->path, &status)))
            return;
        source = code_copy_open_source(buffer, &mapped->image);
    }
    /* With no file to describe, a hash keeps two modules of one path apart. */
    if (!described->file_size)
        described->file_size =
            hash_bytes(mapped->image.segments, mapped->image.segment_count * sizeof(ElfW(Phdr)));
    copy(mapped, run, described, &source, is_lost, &scratch);
    code_copy_close(&source);
}
