/* The source files that lookups have named, and their text. */
#include <errno.h>
#include <unistd.h>

#include "symbols/input_file.h"
#include "symbols/source_path.h"
#include "symbols/state.h"

/* A source map may be written for the path as it was recorded, or as reports show it. */
static named_source describe(symbols_module *module, const char *recorded)
{
    symbols *all = module->owner;
    const char *path = source_path_remap(&all->options, recorded, &all->memory);
    bool is_remapped = path != recorded;
    path = source_path_resolve(path, &all->memory);
    const char *shown = is_remapped ? path : source_path_remap(&all->options, path, &all->memory);
    return (named_source){recorded, state_intern(all, shown), is_remapped || shown != path, module};
}

const char *sources_path(symbols_module *module, const char *recorded)
{
    symbols *all = module->owner;
    if (!recorded)
        return NULL;
    uint32_t index =
        map_intern(&all->source_by_recorded, 0, (uintptr_t)recorded, all->sources.count);
    if (index == all->sources.count) {
        const named_source *file = array_push(&all->sources, describe(module, recorded));
        map_intern(&all->source_by_path, 0, hash_string(file->path, SIZE_MAX), index);
    }
    return all->sources.items[index].path;
}

const char *sources_pack_key(const named_source *file, arena *memory)
{
    return arena_format(memory, "source %s", source_path_tidy(file->recorded, memory));
}

static int read_from_disk(const char *path, size_t max_size, arena *memory, symbols_source *source)
{
    struct stat status;
    int file = input_file_open(path, 0, &status);
    if (file < 0)
        return errno;
    if ((size_t)status.st_size > max_size) {
        close(file);
        return EFBIG;
    }
    decoder bytes = input_file_read(file, &status, memory);
    *source = (symbols_source){(const char *)bytes.at, bytes_left(bytes),
                               input_file_modified_ns(&status)};
    return 0;
}

static int read_from_pack(const named_source *file, size_t max_size, arena *memory,
                          symbols_source *source)
{
    const pack_member *member =
        pack_file_find(&file->owner->owner->stores.pack, sources_pack_key(file, memory));
    if (!member)
        return ENOENT;
    size_t size = bytes_left(member->bytes);
    if (size > max_size)
        return EFBIG;
    if (!pack_file_is_intact(member)) {
        notes_add(&file->owner->notes, NOTES_WARNING,
                  "the packed copy of %s is damaged, and is ignored", member->path);
        return ENOENT;
    }
    *source = (symbols_source){arena_copy(memory, (const char *)member->bytes.at, size), size,
                               member->modified_ns};
    return 0;
}

static int read_from_server(const named_source *file, size_t max_size, arena *memory,
                            symbols_source *source)
{
    symbols *all = file->owner->owner;
    const binary *files = file->owner->files;
    const char *cached =
        files && *file->recorded == '/'
            ? debug_server_fetch(&all->stores.server, SERVED_SOURCE, files->build_id,
                                 file->recorded, memory, &all->notes)
            : NULL;
    int error = cached ? read_from_disk(cached, max_size, memory, source) : ENOENT;
    source->modified_ns = 0; /* It belongs to this build, whenever it was fetched. */
    return error;
}

/* The pack comes before the disk, where the file may have changed, unless a source map says where
 * to look. */
int symbols_read_source(symbols *all, const char *path, size_t max_size, arena *memory,
                        symbols_source *source)
{
    uint32_t index = map_get(&all->source_by_path, 0, hash_string(path, SIZE_MAX));
    if (index == MAP_ABSENT)
        return read_from_disk(path, max_size, memory, source);
    const named_source *file = &all->sources.items[index];
    int error = file->is_remapped ? read_from_disk(path, max_size, memory, source) : ENOENT;
    if (error == ENOENT)
        error = read_from_pack(file, max_size, memory, source);
    if (error == ENOENT)
        error = read_from_disk(path, max_size, memory, source);
    return error == ENOENT ? read_from_server(file, max_size, memory, source) : error;
}
