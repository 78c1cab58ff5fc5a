#include "symbols/symbols.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/short_name.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/jit_map.h"
#include "symbols/module_files.h"
#include "symbols/names_file.h"
#include "symbols/source_path.h"

#define ANONYMOUS_NAME "[anonymous]"

struct symbols_module {
    symbols *owner;
    const char *key; /* Its identity, as the saved names spell it. */
    const char *name;
    notebook notes;
    range_list saved;

    symbols_binary recorded; /* With no path, the module is a process's. */
    bool lacks_names;        /* And a note says so. */
    bool skips_debug_info;
    binary *files;
    debug_info *debug;

    symbols_process process;
    range_list jit_map;
    bool has_read_jit_map;
};

struct symbols {
    symbols_options options;
    arena memory;
    string_pool strings;
    note_list notes;
    ARRAY(symbols_module *) modules;
    ARRAY(symbols_function *) functions;
    ARRAY(const symbols_location *) locations;
    saved_name_list names; /* Those that were loaded, and those found since. */
    map module_by_key, module_by_binary, function_by_name, location_by_address, name_by_range;
    ARRAY(const char *) source_paths; /* Remapped and interned. */
    map source_path_by_original;
    debug_frame_list frames; /* Those of the lookup under way. */
};

symbols *symbols_open(const symbols_options *options, failure *why)
{
    if (!source_path_check_maps(options, why))
        return NULL;
    symbols *all = memory_allocate(1, sizeof *all);
    all->options = *options;
    return all;
}

void symbols_close(symbols *all)
{
    if (!all)
        return;
    array_each(module, &all->modules) {
        debug_info_close((*module)->debug);
        binary_close((*module)->files);
        range_list_free(&(*module)->saved);
        range_list_free(&(*module)->jit_map);
    }
    array_free(&all->modules);
    array_free(&all->functions);
    array_free(&all->locations);
    array_free(&all->names);
    array_free(&all->source_paths);
    array_free(&all->frames);
    map_free(&all->source_path_by_original);
    map_free(&all->module_by_key);
    map_free(&all->module_by_binary);
    map_free(&all->function_by_name);
    map_free(&all->location_by_address);
    map_free(&all->name_by_range);
    notes_free(&all->notes);
    string_pool_free(&all->strings);
    arena_free(&all->memory);
    free(all);
}

static const char *intern(symbols *all, const char *string)
{
    return string ? string_pool_intern(&all->strings, string) : NULL;
}

static symbols_module *module_with_key(symbols *all, const char *key)
{
    key = intern(all, key);
    uint32_t index = map_intern(&all->module_by_key, 0, (uintptr_t)key, all->modules.count);
    if (index < all->modules.count)
        return all->modules.items[index];

    symbols_module *module = arena_allocate(&all->memory, 1, sizeof *module);
    *module = (symbols_module){.owner = all, .key = key, .notes = {&all->notes, module, index + 1}};
    return *array_push(&all->modules, module);
}

static uint64_t hash_binary(const symbols_binary *recorded)
{
    uint64_t build = recorded->build_id_size
                         ? hash_bytes(recorded->build_id, recorded->build_id_size)
                         : hash_mix(recorded->size) + recorded->modified_ns;
    return hash_mix(build) + hash_string(recorded->path, SIZE_MAX);
}

/* Readers of traces come here for every address, so a known binary takes no memory. */
symbols_module *symbols_add_binary(symbols *all, const symbols_binary *recorded)
{
    uint64_t hash = hash_binary(recorded);
    uint32_t known = map_get(&all->module_by_binary, 0, hash);
    if (known != MAP_ABSENT)
        return all->modules.items[known];

    const char *key =
        recorded->build_id_size
            ? arena_format(&all->memory, "build %s %s",
                           symbols_binary_spell_id(&all->memory, recorded), recorded->path)
            : arena_format(&all->memory, "file %" PRIu64 " %" PRIu64 " %s", recorded->size,
                           recorded->modified_ns, recorded->path);
    symbols_module *module = module_with_key(all, key);
    module->recorded = symbols_binary_copy(&all->memory, recorded);
    module->name = intern(all, text_base_name(recorded->path));
    map_intern(&all->module_by_binary, 0, hash, module->notes.module_number - 1);
    return module;
}

symbols_module *symbols_add_process(symbols *all, const symbols_process *process)
{
    symbols_module *module =
        module_with_key(all, arena_format(&all->memory, "process %d %" PRIu64 " %s", process->pid,
                                          process->start_wall_ns, process->host));
    module->process = *process;
    module->process.host = intern(all, process->host);
    module->name = intern(all, ANONYMOUS_NAME);
    return module;
}

const char *symbols_module_name(const symbols_module *module)
{
    return module->name;
}

bool symbols_is_named(const symbols_function *function, const char *name)
{
    size_t length = strlen(name);
    const char *own = function->name;
    if (strncmp(own, name, length) == 0 && (!own[length] || own[length] == '('))
        return true;
    /* This runs for each frame, so only a name with the right last part is shortened. */
    const char *colon = strrchr(name, ':');
    if (!strpbrk(own, "<([") || !strstr(own, colon ? colon + 1 : name))
        return false;
    arena memory = {0};
    bool is_same = strcmp(short_name_bare(&memory, own), name) == 0;
    arena_free(&memory);
    return is_same;
}

bool symbols_location_holds(const symbols_location *location, const char *name)
{
    for (uint32_t i = 0; i < location->frame_count; i++)
        if (symbols_is_named(location->frames[i].function, name) ||
            symbols_is_in_file(&location->frames[i], name))
            return true;
    return false;
}

bool symbols_is_in_file(const symbols_frame *frame, const char *typed)
{
    const char *dot = frame->file ? strrchr(typed, '.') : NULL;
    if (!dot)
        return false;
    const char *end = dot + strcspn(dot, ":");
    while (strncmp(typed, "./", 2) == 0 || strncmp(typed, "../", 3) == 0)
        typed = strchr(typed, '/') + 1;
    size_t length = end > typed ? (size_t)(end - typed) : 0, whole = strlen(frame->file);
    if (!length || length > whole)
        return false;
    const char *tail = frame->file + whole - length;
    return strncmp(tail, typed, length) == 0 && (tail == frame->file || tail[-1] == '/');
}

bool symbols_is_unnamed(const symbols_function *function)
{
    size_t length = strlen(function->module);
    return strncmp(function->name, function->module, length) == 0 &&
           strncmp(function->name + length, "+0x", 3) == 0;
}

const symbols_note *symbols_note_at(const symbols *all, size_t index)
{
    return index < all->notes.all.count ? all->notes.all.items[index] : NULL;
}

/* Adds a range to those that symbols_save_names() will write, once. */
static void keep_name(symbols_module *module, const code_range *range)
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

void symbols_load_names(symbols *all, const char *directory)
{
    saved_name_list names = {0};
    failure why;
    if (!names_file_read(directory, &all->memory, &names, &why))
        notes_add(&(notebook){.list = &all->notes}, NOTES_WARNING,
                  "%s, so only binaries that are unchanged give names", why.text);

    symbols_module *module = NULL;
    array_each(name, &names) {
        if (!module || name->module != name[-1].module)
            module = module_with_key(all, name->module);
        range_list_add(&module->saved, &name->range);
        keep_name(module, &name->range);
    }
    array_free(&names);
}

static int compare_names(const void *left, const void *right)
{
    const saved_name *a = left, *b = right;
    return (a->module == b->module ? 0 : strcmp(a->module, b->module))
               ?: COMPARE(a->range.order, b->range.order);
}

bool symbols_save_names(symbols *all, const char *directory, failure *why)
{
    saved_name_list sorted = {0};
    array_append(&sorted, all->names.items, all->names.count);
    array_sort(&sorted, compare_names);
    bool written = names_file_write(directory, &sorted, why);
    array_free(&sorted);
    return written;
}

/* The saved names come first, since by now a later process with the same pid may own the map. */
static bool find_in_process(symbols_module *module, uint64_t address, code_range *found)
{
    const code_range *range = range_list_find(&module->saved, address);
    if (!range && !module->has_read_jit_map) {
        module->jit_map = jit_map_read(&module->process, &module->owner->memory, &module->notes);
        module->has_read_jit_map = true;
    }
    range = range ?: range_list_find(&module->jit_map, address);
    if (range)
        *found = *range;
    else if (!module->saved.ranges.count && !module->jit_map.ranges.count)
        notes_add(&(notebook){.list = module->notes.list}, NOTES_HINT,
                  "code outside any file has no names: have its compiler write /tmp/perf-PID.map");
    return range;
}

static void open_binary(symbols_module *module)
{
    symbols *all = module->owner;
    const char *path = module->recorded.path;
    debug_search search = {&all->options, &module->notes, path, &all->memory};
    binary *files = module->files = binary_open(&module->recorded, &search);
    symbols_detail detail = module->skips_debug_info ? SYMBOLS_TABLES : all->options.detail;
    if (detail != SYMBOLS_TABLES)
        module->debug = debug_info_open(files);
    if (detail == SYMBOLS_LINES && !module->debug)
        binary_note_lack(files, "line information");
    if (files->file || files->separate)
        return;
    if (module->saved.ranges.count)
        notes_add(&module->notes, NOTES_WARNING,
                  "%s %s: using the saved names, which have no lines or inlined functions", path,
                  files->loss);
    else
        notes_add(&module->notes, NOTES_WARNING,
                  "%s %s, so its functions have no names: put the recorded build in a --debug-dir",
                  path, files->loss);
}

module_files module_files_of(symbols_module *module)
{
    if (!module->files)
        open_binary(module);
    return (module_files){module->files, module->debug, &module->notes};
}

const char *symbols_module_file(symbols_module *module)
{
    if (!module->recorded.path || strcmp(module->recorded.path, "[vdso]") == 0)
        return NULL;
    const elf_file *file = module_files_of(module).files->file;
    return file ? file->path : NULL;
}

static bool find_in_binary(symbols_module *module, uint64_t address, code_range *found)
{
    if (!module->files)
        open_binary(module);
    bool is_found = binary_find(module->files, address, found);
    if (is_found && found->name)
        return true;

    const code_range *saved = range_list_find(&module->saved, address);
    if (saved && (saved->name || !is_found))
        *found = *saved;
    if (!(saved && saved->name) && !module->files->table.is_full && !module->lacks_names) {
        module->lacks_names = true;
        binary_note_lack(module->files, "symbol table");
    }
    return is_found || saved;
}

static const char *source_path(symbols *all, const char *original)
{
    if (!original)
        return NULL;
    uint32_t index =
        map_intern(&all->source_path_by_original, 0, (uintptr_t)original, all->source_paths.count);
    if (index == all->source_paths.count)
        array_push(&all->source_paths,
                   intern(all, source_path_remap(&all->options, original, &all->memory)));
    return all->source_paths.items[index];
}

static symbols_function *function_named(symbols_module *module, const char *name, const char *file,
                                        uint64_t scope)
{
    symbols *all = module->owner;
    name = intern(all, name);
    /* The workers of one server compile the same functions, so all processes share theirs. */
    uint32_t group = module->recorded.path ? module->notes.module_number : 0;
    uint32_t index = map_intern(&all->function_by_name, group, hash_mix((uintptr_t)name) + scope,
                                all->functions.count);
    if (index < all->functions.count)
        return all->functions.items[index];

    symbols_function *function = arena_allocate(&all->memory, 1, sizeof *function);
    *function = (symbols_function){index, name, module->name, .file = source_path(all, file)};
    return *array_push(&all->functions, function);
}

/* What DWARF does not name takes the name of the range around it. */
static const symbols_function *function_of(symbols_module *module, debug_function *described,
                                           const code_range *range)
{
    if (described && !described->known) {
        symbols_function *function =
            function_named(module, described->name, described->file, described->scope);
        function->is_artificial = described->is_artificial;
        described->known = function;
    }
    if (described)
        return described->known;
    const char *name =
        range->name
            ?: arena_format(&module->owner->memory, "%s+0x%" PRIx64, module->name, range->start);
    return function_named(module, name, range->file, range->scope);
}

static const symbols_location *locate(symbols_module *module, uint64_t address)
{
    symbols *all = module->owner;
    code_range range;
    if ((module->recorded.path ? find_in_binary : find_in_process)(module, address, &range))
        keep_name(module, &range);
    else
        range = (code_range){.start = address};

    debug_frame_list *frames = &all->frames;
    frames->count = 0;
    if (module->debug)
        debug_info_find(module->debug, address, frames);
    if (!frames->count)
        array_push(frames, (debug_frame){0});
    if (module->files)
        binary_note_damage(module->files);

    symbols_location *location =
        arena_allocate(&all->memory, 1, sizeof *location + frames->count * sizeof(symbols_frame));
    *location = (symbols_location){.start = range.start, .size = range.size};
    array_each(frame, frames)
        location->frames[location->frame_count++] =
            (symbols_frame){function_of(module, frame->function, &range),
                            source_path(all, frame->place.file), frame->place.line};
    return location;
}

const symbols_location *symbols_find(symbols_module *module, uint64_t address)
{
    symbols *all = module->owner;
    uint32_t index = map_intern(&all->location_by_address, module->notes.module_number, address,
                                all->locations.count);
    if (index == all->locations.count)
        array_push(&all->locations, locate(module, address));
    return all->locations.items[index];
}

const symbols_location *symbols_stand_in(symbols_module *module, const char *name)
{
    symbols_function *function = function_named(module, name, NULL, 0);
    function->is_stand_in = true;
    symbols_location *location =
        arena_allocate(&module->owner->memory, 1, sizeof *location + sizeof(symbols_frame));
    location->frames[location->frame_count++].function = function;
    return location;
}

void symbols_skip_debug_info(symbols_module *module)
{
    module->skips_debug_info = true;
}
