#include "symbols/debug_info.h"

#include "base/macros.h"
#include "symbols/debug_ranges.h"
#include "symbols/demangle.h"
#include "symbols/plt.h"
#include "symbols/source_path.h"
#include "symbols/split_units.h"
#include "symbols/unit_functions.h"

enum { MAX_REFERENCES = 16 }; /* Real chains have two or three links, and damage can loop. */

struct debug_info {
    binary *files;
    unit_list units, shared_units;
    split_units split;
    span_list by_address; /* Each value is the offset of a unit. */
    bool has_all_units;
    ARRAY(debug_function *) functions;
    map function_by_origin;
};

static uint64_t first_code_of(const elf_file *file)
{
    uint64_t first = UINT64_MAX;
    array_each(section, &file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            first = MIN(first, section->header.sh_addr);
    return first;
}

debug_info *debug_info_open(binary *files)
{
    elf_file *file = binary_debug_file(files);
    if (!file)
        return NULL;
    debug_info *info = memory_allocate(1, sizeof *info);
    *info = (debug_info){.files = files,
                         .units = {.file = file, .first_code = first_code_of(file)},
                         .shared_units.file = debug_search_shared(&files->search, file),
                         .split.search = &files->search};
    if (info->shared_units.file)
        info->units.shared = &info->shared_units;
    debug_ranges_add_index(&info->by_address, &info->units);
    spans_sort(&info->by_address);
    return info;
}

/* clang writes no .debug_aranges, so the index may lack some units or all of them. */
static void add_unindexed_units(debug_info *info)
{
    map indexed = {0};
    array_each(range, &info->by_address)
        map_intern(&indexed, 0, range->value, 0);

    debug_unit *unit;
    for (uint64_t offset = 0; (unit = debug_unit_at(&info->units, offset));
         offset += bytes_left(unit->bytes)) {
        bool was_opened = unit->was_opened;
        if (map_get(&indexed, 0, offset) != MAP_ABSENT || !debug_unit_open(unit))
            continue;
        debug_ranges_add(&info->by_address, unit, &unit->entry, offset);
        if (!was_opened)
            debug_unit_close(unit);
    }
    map_free(&indexed);
    spans_sort(&info->by_address);
    info->has_all_units = true;
}

static unit_functions *functions_at(debug_info *info, uint64_t address)
{
    /* No unit covers a stub, and proving that would read them all. */
    if (info->files->file && plt_section(info->files->file, address))
        return NULL;
    if (!info->has_all_units && !spans_find(&info->by_address, address))
        add_unindexed_units(info);
    /* Every unit that had a copy of an inline function lists the address of the one copy that the
     * linker kept. That copy came from the first of those units. */
    uint64_t offset = UINT64_MAX;
    for (const span *range = spans_find(&info->by_address, address); range;
         range = spans_find_next(&info->by_address, range, address))
        offset = MIN(offset, range->value);

    debug_unit *unit = offset == UINT64_MAX ? NULL : debug_unit_at(&info->units, offset);
    if (!unit || !debug_unit_open(unit))
        return NULL;
    if (!unit->functions)
        unit->functions = unit_functions_read(split_units_resolve(&info->split, unit));
    return unit->functions;
}

entry_place debug_info_body(debug_info *info, uint64_t address, uint64_t *start)
{
    unit_functions *functions = functions_at(info, address);
    return functions ? unit_functions_body(functions, address, start) : (entry_place){0};
}

void debug_info_each_unit(debug_info *info, void (*visit)(debug_unit *unit, void *context),
                          void *context)
{
    debug_unit *unit;
    for (unit_list *list = &info->units; list; list = list->shared)
        for (uint64_t offset = 0; (unit = debug_unit_at(list, offset));
             offset += bytes_left(unit->bytes)) {
            bool was_opened = unit->was_opened;
            if (!debug_unit_open(unit))
                continue;
            visit(split_units_resolve(&info->split, unit), context);
            if (!was_opened && !unit->lines && unit->split == unit)
                debug_unit_close(unit);
        }
}

typedef struct {
    const char *name, *linkage_name, *file;
    uint64_t line;
    bool is_external, is_artificial;
} declaration;

/* Follows an entry to its abstract origin and its declaration, which hold what it leaves out. */
static declaration declaration_at(entry_place place)
{
    declaration result = {0};
    for (int hops = 0; hops < MAX_REFERENCES && place.unit; hops++) {
        Dwarf_Die die = debug_unit_die(place);
        if (!die)
            break;
        debug_entry entry;
        debug_entry_read(place.unit->session, die, &entry);
        dwarf_dealloc_die(die);
        const entry_value *fields = entry.fields;
        result.name = result.name ?: fields[ENTRY_NAME].string;
        result.linkage_name = result.linkage_name ?: fields[ENTRY_LINKAGE_NAME].string;
        result.file = result.file ?: debug_lines_file(place.unit, fields[ENTRY_DECLARED_FILE]);
        result.line = result.line ?: fields[ENTRY_DECLARED_LINE].number;
        result.is_external |= fields[ENTRY_EXTERNAL].kind != VALUE_ABSENT;
        result.is_artificial |= fields[ENTRY_ARTIFICIAL].kind != VALUE_ABSENT;
        place = debug_unit_follow(
            place.unit, fields[fields[ENTRY_ORIGIN].kind ? ENTRY_ORIGIN : ENTRY_SPECIFICATION]);
    }
    return result;
}

/* `symbol` is that of the function's out-of-line copy, and may have no name. It is the better name
 * where DWARF has an internal alias, such as __GI___libc_malloc, and where gcc has left out the
 * linkage name of a C++ function that is private to its file. */
static debug_function describe(declaration declared, code_range symbol, arena *memory)
{
    const char *name = declared.linkage_name ?: declared.name;
    if (!name || !*name || (!declared.file && symbol.name))
        return (debug_function){.name = symbol.name, .file = symbol.file, .scope = symbol.scope};

    bool is_signature = symbol.name && !declared.linkage_name && strchr(symbol.name, '(');
    debug_function function = {.name = demangle(memory, name),
                               .file = declared.file,
                               .is_artificial = declared.is_artificial};
    if (is_signature || (symbol.name && function.name[0] == '_'))
        function.name = symbol.name;
    if (!declared.is_external && declared.file && !demangle_is_rust(name))
        function.scope = hash_string(source_path_tidy(declared.file, memory), SIZE_MAX);
    /* Only its line tells one bare "operator()" from the next. */
    if (!declared.is_external && !declared.linkage_name && !is_signature)
        function.scope += declared.line;
    return function;
}

static debug_function *function_of(debug_info *info, const unit_functions *functions,
                                   entry_place origin)
{
    uint32_t index =
        map_intern(&info->function_by_origin, 0, entry_place_key(origin), info->functions.count);
    if (index < info->functions.count)
        return info->functions.items[index];

    arena *memory = info->files->search.memory;
    uint64_t start = origin.unit ? unit_functions_start_of(functions, origin) : 0;
    code_range symbol;
    if (!start || !symbol_table_find(&info->files->table, start, memory, &symbol) ||
        symbol.start != start)
        symbol = (code_range){0};
    debug_function *function = arena_allocate(memory, 1, sizeof *function);
    *function = describe(declaration_at(origin), symbol, memory);
    return *array_push(&info->functions, function->name ? function : NULL);
}

void debug_info_find(debug_info *info, uint64_t address, debug_frame_list *frames)
{
    unit_functions *functions = functions_at(info, address);
    if (!functions)
        return;
    const debug_search *search = &info->files->search;
    bool wants_lines = search->options->detail == SYMBOLS_LINES;
    source_place place =
        wants_lines ? debug_lines_find(functions->unit, address) : (source_place){0};

    const function_copy *copy = unit_functions_find(functions, address, search->memory);
    for (; copy && copy->caller; copy = copy->caller) {
        debug_function *inlined = function_of(info, functions, copy->origin);
        if (inlined)
            array_push(frames, (debug_frame){inlined, place});
        if (wants_lines)
            place =
                (source_place){debug_lines_file(functions->unit, copy->call_file), copy->call_line};
    }
    array_push(frames,
               (debug_frame){copy ? function_of(info, functions, copy->origin) : NULL, place});
}

static void free_units(unit_list *list)
{
    array_each(unit, &list->units) {
        debug_lines_free(*unit);
        unit_functions_free((*unit)->functions);
    }
    debug_unit_free_list(list);
}

void debug_info_close(debug_info *info)
{
    if (!info)
        return;
    split_units_free(&info->split);
    free_units(&info->units);
    free_units(&info->shared_units);
    elf_file_close(info->shared_units.file);
    array_free(&info->by_address);
    array_free(&info->functions);
    map_free(&info->function_by_origin);
    free(info);
}
