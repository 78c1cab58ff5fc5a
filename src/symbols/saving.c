/* What a recording's directory holds in place of its binaries: saved names, kept code and the pack.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/output_file.h"
#include "symbols/state.h"

#define NAMES_KEY "names"

/* As much as 'sect annotate' reads. */
enum { MAX_SOURCE_BYTES = 64 << 20 };

void saving_add_name(symbols_module *module, const code_range *range)
{
    symbols *all = module->owner;
    uint64_t key = hash_mix(hash_mix(range->start) + range->size) + range->order;
    uint32_t index =
        map_intern(&all->name_by_range, module->notes.module_number, key, all->names.count);
    if (index == all->names.count)
        array_push(&all->names, (saved_name){module->key, *range});
    else if (range->name)
        all->names.items[index].range = *range;
}

static void add_loaded_names(symbols *all, saved_name_list *names)
{
    symbols_module *module = NULL;
    array_each(name, names) {
        if (!module || name->module != name[-1].module)
            module = state_module_with_key(all, name->module);
        range_list_add(&module->saved, &name->range);
        saving_add_name(module, &name->range);
    }
    array_free(names);
}

void symbols_load_names(symbols *all, const char *directory)
{
    module_notes notes = {.list = &all->notes};
    saved_name_list names = {0};
    failure why;
    all->stores.directory = state_intern(all, directory);
    if (!names_file_read(directory, &all->memory, &names, &why))
        notes_add(&notes, NOTES_WARNING, "%s, so only binaries that are unchanged give names",
                  why.text);
    add_loaded_names(all, &names);

    bool is_read = pack_file_open(&all->stores.pack, directory, &all->memory, &why);
    const pack_member *packed = pack_file_find(&all->stores.pack, NAMES_KEY);
    const char *path = arena_format(&all->memory, "%s/" PACK_FILE, directory);
    if (!is_read || (packed && !names_file_decode(packed->bytes, path, &all->memory, &names, &why)))
        notes_add(&notes, NOTES_WARNING, "%s, so this machine's files are read in its place",
                  why.text);
    add_loaded_names(all, &names);
}

static int compare_names(const void *left, const void *right)
{
    const saved_name *a = left, *b = right;
    return (a->module == b->module ? 0 : strcmp(a->module, b->module))
               ?: COMPARE(a->range.order, b->range.order);
}

static decoder encode_names(const symbols *all, arena *memory)
{
    saved_name_list sorted = {0};
    array_append(&sorted, all->names.items, all->names.count);
    array_sort(&sorted, compare_names);
    decoder content = names_file_encode(&sorted, memory);
    array_free(&sorted);
    return content;
}

bool symbols_save_names(symbols *all, const char *directory, failure *why)
{
    arena memory = {0};
    output_piece whole = {0, encode_names(all, &memory)};
    bool written = output_file_replace(directory, RECORDING_NAMES_FILE, &whole, 1, false, why);
    arena_free(&memory);
    return written;
}

/* Modules that are the same file at several paths share a copy, which any of them may need. */
void symbols_prune_kept_code(symbols *all)
{
    map needed = {0};
    ARRAY(const char *) copies = {0};
    array_each(each, &all->modules) {
        symbols_module *module = *each;
        if (!module->recorded.path)
            continue;
        const char *path = binary_kept_path(&module->recorded, all->stores.directory, &all->memory);
        struct stat status;
        if (stat(path, &status))
            continue;
        array_push(&copies, path);
        if (status.st_size && module_files_of(module).files->origin == BINARY_KEPT)
            map_intern(&needed, 0, hash_string(path, SIZE_MAX), 0);
    }
    array_each(path, &copies)
        if (map_get(&needed, 0, hash_string(*path, SIZE_MAX)) == MAP_ABSENT)
            unlink(*path);
    array_free(&copies);
    map_free(&needed);
}

static void ignore_unit(debug_unit *unit, void *context)
{
    (void)unit;
    (void)context;
}

/* Visiting every unit finds all the files of split DWARF, any of which may describe a variable. */
static void open_all_files(symbols *all)
{
    array_each(module, &all->modules) {
        debug_info *debug = (*module)->recorded.path ? module_files_of(*module).debug : NULL;
        if (debug)
            debug_info_each_unit(debug, ignore_unit, NULL);
    }
}

static void add_sources(symbols *all, pack_member_list *members, arena *memory,
                        symbols_pack_totals *totals)
{
    map seen = {0};
    array_each(file, &all->sources) {
        const char *key = sources_pack_key(file, memory);
        uint32_t fresh = seen.count;
        if (map_intern(&seen, 0, hash_string(key, SIZE_MAX), fresh) != fresh)
            continue;
        symbols_source source;
        /* A symbol table names a file without its directory, which is no path to read. */
        if (!strchr(file->recorded, '/'))
            continue;
        if (symbols_read_source(all, file->path, MAX_SOURCE_BYTES, memory, &source)) {
            if (!totals->missing_sources++)
                totals->first_missing_source = file->path;
            continue;
        }
        array_push(members, (pack_member){key, file->path, source.modified_ns,
                                          .bytes = bytes_at(source.text, source.size)});
        totals->sources++;
    }
    map_free(&seen);
}

bool symbols_pack(symbols *all, bool with_sources, symbols_pack_totals *totals, failure *why)
{
    const char *directory = all->stores.directory;
    if (all->stores.pack.is_newer)
        return fail(why, "%s was packed by a newer sect: upgrade sect", directory);
    open_all_files(all);

    arena memory = {0};
    pack_member_list members = {0};
    *totals = (symbols_pack_totals){0};
    array_each(file, &all->stores.in_use) {
        array_push(&members, *file);
        ++*(strncmp(file->key, "binary ", strlen("binary ")) ? &totals->debug_files
                                                             : &totals->binaries);
    }
    array_push(&members, (pack_member){NAMES_KEY, "", .bytes = encode_names(all, &memory)});
    if (with_sources)
        add_sources(all, &members, &memory, totals);
    array_each(member, &members)
        totals->bytes += bytes_left(member->bytes);

    bool written = pack_file_write(directory, &members, why);
    array_free(&members);
    arena_free(&memory);
    return written;
}
