/* Finds the functions, files and lines at an address. */
#include <inttypes.h>

#include "symbols/folded_name.h"
#include "symbols/openmp.h"
#include "symbols/state.h"

/* An OpenMP task in a region, each with a wrapper, is four deep. Damage could make a loop. */
enum { MAX_REGION_DEPTH = 8 };

/* The saved names come first, since by now a later process with the same pid may own the map. */
static bool find_in_process(symbols_module *module, uint64_t address, code_range *found)
{
    const code_range *range = range_list_find(&module->saved, address);
    if (!range && !module->has_read_jit_map) {
        jit_map_read(&module->jit, &module->process, &module->owner->memory, &module->notes);
        module->has_read_jit_map = true;
    }
    range = range ?: range_list_find(&module->jit.ranges, address);
    if (range)
        *found = *range;
    return range;
}

bool symbols_reread_jit_maps(symbols *all)
{
    bool has_any_grown = false;
    array_each(each, &all->modules) {
        symbols_module *module = *each;
        bool has_grown = module->has_read_jit_map &&
                         jit_map_read(&module->jit, &module->process, &all->memory, &module->notes);
        module->jit_readings += has_grown;
        has_any_grown |= has_grown;
    }
    return has_any_grown;
}

static bool find_in_binary(symbols_module *module, uint64_t address, code_range *found)
{
    binary *files = module_files_of(module).files;
    bool is_found = binary_find(files, address, found);
    if (is_found && found->name)
        return true;

    const code_range *saved = range_list_find(&module->saved, address);
    if (saved && (saved->name || !is_found))
        *found = *saved;
    if (!(saved && saved->name) && !binary_has_all_symbols(files) && !module->lacks_names) {
        module->lacks_names = true;
        binary_note_lack(files, "symbol table");
    }
    if (!is_found && !saved)
        *found = binary_gap_before(files, address);
    return is_found || saved || files->file || files->separate;
}

/* Whether it is that of an OpenMP region, and does not say whose. */
static bool lacks_holder(const char *name)
{
    return name && openmp_region_in(name) == name;
}

/* The name of the function that holds the OpenMP region in `range`, or NULL. */
static const char *find_holder(symbols_module *module, code_range range)
{
    const elf_file *file = module->files->file;
    const char *name = range.name;
    debug_frame_list frames = {0};
    for (int depth = 0; lacks_holder(name); depth++) {
        uint64_t reference = file ? openmp_find_reference(file, range.start, range.size) : 0;
        if (!reference || depth == MAX_REGION_DEPTH ||
            !binary_find(module->files, reference, &range)) {
            name = NULL;
            break;
        }
        frames.count = 0;
        if (module->debug)
            debug_info_find(module->debug, reference, &frames);
        const debug_function *inlined = frames.count > 1 ? frames.items[0].function : NULL;
        name = inlined && !lacks_holder(inlined->name) ? inlined->name : range.name;
    }
    array_free(&frames);
    return name;
}

static void name_after_holder(symbols_module *module, code_range *range)
{
    symbols *all = module->owner;
    uint32_t index = map_intern(&all->region_by_address, module->notes.module_number, range->start,
                                all->region_names.count);
    if (index == all->region_names.count) {
        const code_range *saved = range_list_find(&module->saved, range->start);
        const char *holder = find_holder(module, *range);
        const char *name = saved && saved->name ? saved->name : range->name;
        if (holder)
            name = arena_format(&all->memory, "%s %s", holder, range->name);
        array_push(&all->region_names, name);
    }
    range->name = all->region_names.items[index];
}

/* A compiler wraps a region in further functions of its own, and inlines them. Each such frame
 * leaves its line to the frame around it. */
static void merge_region_frames(debug_frame_list *frames)
{
    size_t kept = 0;
    for (size_t i = 0; i < frames->count; i++) {
        debug_frame *frame = &frames->items[i];
        if (i + 1 < frames->count && openmp_region_in(frame->function->name))
            frame[1].place = frame->place;
        else
            frames->items[kept++] = *frame;
    }
    frames->count = kept;
}

/* All code that nothing bounds is one function for each gap in a binary, and one for a JIT. */
static const symbols_function *unnamed_function(symbols_module *module, const code_range *range)
{
    arena *memory = &module->owner->memory;
    const char *name;
    if (module->recorded.path)
        name = arena_format(memory, "%s+0x%" PRIx64, module->name, range->start);
    else if (module->saved.ranges.count || module->jit.ranges.ranges.count)
        name = "(JIT code that its map lacks)";
    else
        name = arena_format(memory, "(JIT code: names need %s)",
                            jit_map_remedy(module->process.program));
    symbols_function *function = functions_intern(module, name, NULL, 0);
    function->is_unnamed = true;
    return function;
}

static const symbols_function *function_in_range(symbols_module *module, const code_range *range)
{
    return range->name ? functions_intern(module, range->name, range->file, range->scope)
                       : unnamed_function(module, range);
}

static const symbols_function *function_in_dwarf(symbols_module *module, debug_function *described)
{
    if (!described->known) {
        symbols_function *function =
            functions_intern(module, described->name, described->file, described->scope);
        function->is_artificial = described->is_artificial;
        described->known = function;
    }
    return described->known;
}

static const symbols_location *locate(symbols_module *module, uint64_t address)
{
    symbols *all = module->owner;
    code_range range;
    if ((module->recorded.path ? find_in_binary : find_in_process)(module, address, &range)) {
        if (module->files && lacks_holder(range.name))
            name_after_holder(module, &range);
        saving_add_name(module, &range);
    } else {
        range = (code_range){.scope = CODE_RANGE_GAP};
    }

    debug_frame_list *frames = &all->frames;
    frames->count = 0;
    if (module->debug)
        debug_info_find(module->debug, address, frames);
    if (!frames->count)
        array_push(frames, (debug_frame){0});
    merge_region_frames(frames);
    /* DWARF has only one name for folded code, and at best the symbol's for a region. */
    if (range.name && (folded_name_is(range.name) || openmp_region_in(range.name)))
        frames->items[frames->count - 1].function = NULL;
    if (module->files)
        binary_note_damage(module->files);

    symbols_location *location =
        arena_allocate(&all->memory, 1, sizeof *location + frames->count * sizeof(symbols_frame));
    bool is_gap = !range.name && range.scope == CODE_RANGE_GAP;
    *location = (symbols_location){.start = is_gap ? address : range.start,
                                   .size = is_gap ? 0 : range.size};
    array_each(frame, frames)
        location->frames[location->frame_count++] =
            (symbols_frame){frame->function ? function_in_dwarf(module, frame->function)
                                            : function_in_range(module, &range),
                            sources_path(module, frame->place.file), frame->place.line};
    return location;
}

const symbols_location *symbols_find(symbols_module *module, uint64_t address)
{
    symbols *all = module->owner;
    uint32_t index = map_intern(&all->location_by_address, module->notes.module_number, address,
                                all->locations.count);
    cached_location *cached = array_slot(&all->locations, index);
    if (!cached->location || cached->jit_readings != module->jit_readings)
        *cached = (cached_location){locate(module, address), module->jit_readings};
    return cached->location;
}
