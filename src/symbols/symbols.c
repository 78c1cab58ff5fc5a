/* The modules of a `symbols`, and their files. Looking up an address is in lookup.c. */
#include "symbols/symbols.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "symbols/plt.h"
#include "symbols/source_path.h"
#include "symbols/state.h"

#define ANONYMOUS_NAME "[anonymous]"

symbols *symbols_open(const symbols_options *options, failure *why)
{
    if (!source_path_check_maps(options, why))
        return NULL;
    symbols *all = memory_allocate(1, sizeof *all);
    all->options = *options;
    all->stores.server.options = &all->options;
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
        range_list_free(&(*module)->jit.ranges);
    }
    array_free(&all->modules);
    array_free(&all->functions);
    array_free(&all->locations);
    array_free(&all->names);
    array_free(&all->sources);
    array_free(&all->stores.in_use);
    pack_file_close(&all->stores.pack);
    debug_server_close(&all->stores.server);
    array_free(&all->frames);
    map_free(&all->source_by_recorded);
    map_free(&all->source_by_path);
    map_free(&all->first_namesake);
    map_free(&all->region_by_address);
    array_free(&all->region_names);
    map_free(&all->longer_name_uses);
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

symbols_module *state_module_with_key(symbols *all, const char *key)
{
    key = state_intern(all, key);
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
    symbols_module *module = state_module_with_key(all, key);
    module->recorded = symbols_binary_copy(&all->memory, recorded);
    module->name = state_intern(all, text_base_name(recorded->path));
    map_intern(&all->module_by_binary, 0, hash, module->notes.module_number - 1);
    return module;
}

symbols_module *symbols_add_process(symbols *all, const symbols_process *process)
{
    symbols_module *module = state_module_with_key(
        all, arena_format(&all->memory, "process %d %" PRIu64 " %s", process->pid,
                          process->start_wall_ns, process->host));
    module->process = *process;
    module->process.host = state_intern(all, process->host);
    module->process.program = state_intern(all, process->program);
    module->name = state_intern(all, ANONYMOUS_NAME);
    return module;
}

const char *symbols_module_name(const symbols_module *module)
{
    return module->name;
}

symbols *symbols_owner(const symbols_module *module)
{
    return module->owner;
}

const symbols_note *symbols_note_at(const symbols *all, size_t index)
{
    return index < all->notes.all.count ? all->notes.all.items[index] : NULL;
}

static void open_binary(symbols_module *module)
{
    symbols *all = module->owner;
    const char *path = module->recorded.path;
    debug_search search = {&all->options,  &all->stores, module->key,
                           &module->notes, path,         &all->memory};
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
    return binary_path_for_tools(module_files_of(module).files);
}

const char *symbols_imported_call(symbols_module *module, uint64_t address, arena *memory)
{
    binary *files = module->recorded.path ? module_files_of(module).files : NULL;
    return files && files->file ? plt_called(files->file, &files->table, address + 1, memory)
                                : NULL;
}

void symbols_skip_debug_info(symbols_module *module)
{
    module->skips_debug_info = true;
}
