#include "symbols/debug_search.h"

#include <limits.h>
#include <stdio.h>
#include <zlib.h>

#include "base/text.h"

typedef struct {
    const debug_search *search;
    decoder build_id;
    bool has_checksum;
    uint32_t checksum;
} wanted_file;

const char *debug_search_spell_build_id(arena *memory, decoder build_id)
{
    char *digits = arena_allocate(memory, bytes_left(build_id) * 2 + 1, 1);
    for (size_t i = 0; i < bytes_left(build_id); i++)
        snprintf(digits + 2 * i, 3, "%02x", build_id.at[i]);
    return digits;
}

const char *debug_search_build_id_path(arena *memory, const char *directory, decoder build_id)
{
    const char *digits = debug_search_spell_build_id(memory, build_id);
    return arena_format(memory, "%s/.build-id/%.2s/%s.debug", directory, digits, digits + 2);
}

/* The user's directories, then the system's, then NULL. */
static const char *debug_directory(const debug_search *search, size_t index)
{
    size_t count = search->options->debug_directory_count;
    if (index < count)
        return search->options->debug_directories[index];
    return index == count ? SYSTEM_DEBUG_DIRECTORY : NULL;
}

/* `name` in the directory that holds `path`, unless `name` is absolute. */
static const char *beside(const debug_search *search, const char *path, const char *name)
{
    int length = name[0] == '/' ? 0 : (int)(text_base_name(path) - path);
    return arena_format(search->memory, "%.*s%s", length, path, name);
}

/* Libraries are loaded through symbolic links, and what belongs to them lies by the real file. */
static const char *real_path(const debug_search *search, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(search->memory, resolved) : path;
}

static elf_file *try_path(const char *path, debug_search_test *test, const void *wanted)
{
    failure why;
    elf_file *file = elf_file_open(path, &why);
    if (file && test(file, wanted))
        return file;
    elf_file_close(file);
    return NULL;
}

elf_file *debug_search_moved(const debug_search *search, const char *path, debug_search_test *test,
                             const void *wanted)
{
    const char *name = text_base_name(path), *directory;
    elf_file *file = try_path(path, test, wanted)
                         ?: try_path(beside(search, search->binary_path, name), test, wanted);
    for (size_t i = 0; !file && (directory = debug_directory(search, i)); i++)
        file =
            try_path(arena_format(search->memory, "%s/%s", directory, name), test, wanted)
                ?: try_path(arena_format(search->memory, "%s/%s", directory, path), test, wanted);
    return file;
}

static const char *pack_key(const debug_search *search, const char *role)
{
    return arena_format(search->memory, "%s %s", role, search->module_key);
}

elf_file *debug_search_packed(const debug_search *search, const char *role)
{
    const pack_member *member = pack_file_find(&search->stores->pack, pack_key(search, role));
    if (!member)
        return NULL;
    elf_file *file =
        pack_file_is_intact(member) ? elf_file_open_image(member->bytes, member->path) : NULL;
    if (file)
        file->modified_ns = member->modified_ns;
    else
        notes_add(search->notes, NOTES_WARNING, "the packed copy of %s is damaged, and is ignored",
                  member->path);
    return file;
}

elf_file *debug_search_use(const debug_search *search, const char *role, elf_file *file)
{
    if (file)
        array_push(&search->stores->in_use, (pack_member){pack_key(search, role), file->path,
                                                          file->modified_ns, .bytes = file->image});
    return file;
}

static bool has_build_id(elf_file *file, const void *build_id)
{
    return bytes_equal(file->build_id, *(const decoder *)build_id);
}

elf_file *debug_search_served(const debug_search *search, served_kind kind, decoder build_id)
{
    if (!strcmp(search->binary_path, "[vdso]"))
        return NULL;
    const char *path = debug_server_fetch(&search->stores->server, kind, build_id,
                                          search->binary_path, search->memory, search->notes->list);
    elf_file *file = path ? try_path(path, has_build_id, &build_id) : NULL;
    if (path && !file)
        notes_add(search->notes, NOTES_WARNING,
                  "%s from debuginfod is ignored: it is damaged, or does not belong to %s", path,
                  search->binary_path);
    return file;
}

/* Build ids decide where there are two, which saves reading the whole file for its checksum. */
static bool belongs_to_binary(elf_file *file, const void *context)
{
    const wanted_file *wanted = context;
    if (!elf_file_section(file, ".symtab") && !elf_file_section(file, ".debug_info") &&
        !elf_file_section(file, ".debug_str") && !file->is_damaged)
        return false; /* A debug link may have the name of the stripped binary itself. */

    bool matches =
        bytes_left(wanted->build_id) && bytes_left(file->build_id)
            ? bytes_equal(file->build_id, wanted->build_id)
            : wanted->has_checksum &&
                  crc32_z(0, file->image.at, bytes_left(file->image)) == wanted->checksum;
    if (!matches)
        notes_add(wanted->search->notes, NOTES_WARNING,
                  "%s is ignored: it is damaged, or belongs to another build of %s", file->path,
                  wanted->search->binary_path);
    return matches;
}

static elf_file *by_build_id(const debug_search *search, decoder build_id)
{
    wanted_file wanted = {.search = search, .build_id = build_id};
    elf_file *file = NULL;
    const char *directory;
    for (size_t i = 0; bytes_left(build_id) && !file && (directory = debug_directory(search, i));
         i++)
        file = try_path(debug_search_build_id_path(search->memory, directory, build_id),
                        belongs_to_binary, &wanted);
    return file;
}

static elf_file *by_debug_link(const debug_search *search, elf_file *binary)
{
    decoder link = elf_file_read(binary, elf_file_section(binary, ".gnu_debuglink"));
    const char *name = bytes_string(&link);
    if (!*name || bytes_left(link) < 4)
        return NULL;
    wanted_file wanted = {.search = search,
                          .build_id = binary->build_id,
                          .has_checksum = true,
                          .checksum = bytes_integer_at(link, bytes_left(link) - 4, 4)};

    const char *path = real_path(search, binary->path);
    const char *hidden = arena_format(search->memory, ".debug/%s", name);
    return debug_search_moved(search, beside(search, path, name), belongs_to_binary, &wanted)
               ?: try_path(beside(search, path, hidden), belongs_to_binary, &wanted);
}

elf_file *debug_search_separate(const debug_search *search, decoder build_id, elf_file *binary)
{
    elf_file *file = debug_search_packed(search, "debug") ?: by_build_id(search, build_id);
    if (!file && binary)
        file = by_debug_link(search, binary);
    return debug_search_use(search, "debug",
                            file ?: debug_search_served(search, SERVED_DEBUG_FILE, build_id));
}

elf_file *debug_search_shared(const debug_search *search, elf_file *debug)
{
    decoder link = elf_file_read(debug, elf_file_section(debug, ".gnu_debugaltlink"));
    const char *name = bytes_string(&link);
    if (!*name)
        return NULL;
    wanted_file wanted = {.search = search, .build_id = link};
    const char *path = beside(search, real_path(search, debug->path), name);
    elf_file *file = debug_search_packed(search, "dwz")
                         ?: debug_search_moved(search, path, belongs_to_binary, &wanted);
    if (!file)
        file = by_build_id(search, link) ?: debug_search_served(search, SERVED_DEBUG_FILE, link);
    if (!file)
        notes_add(search->notes, NOTES_WARNING,
                  "%s needs %s, which is missing: name its directory with --debug-dir", debug->path,
                  path);
    return debug_search_use(search, "dwz", file);
}
