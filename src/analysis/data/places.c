#include "analysis/data/places.h"

#include "analysis/variables/locals.h"
#include "analysis/variables/statics.h"
#include "base/macros.h"

typedef struct block_site {
    heap_site named;
    trace_allocator allocator;
} block_site;

void data_places_open(data_places *places, code_names *names)
{
    *places = (data_places){.names = names, .blocks = large_blocks_open(names->run)};
}

void data_places_close(data_places *places)
{
    array_each(module, &places->modules)
        if (*module)
            module_data_free(*module);
    array_free(&places->modules);
    array_free(&places->sites);
    map_free(&places->site_by_stack);
    large_blocks_close(&places->blocks);
    catalog_free(&places->catalog);
}

module_data *data_places_module(data_places *places, uint32_t module)
{
    if (module == RECORDING_NONE || !places->names->run->modules.items[module].path)
        return NULL;
    module_data **known = array_slot(&places->modules, module);
    if (!*known) {
        *known = module_data_create(&places->catalog, code_names_module(places->names, module));
        (*known)->is_sampled = true;
        module_data_open(*known);
    }
    return *known;
}

static data_place unnamed(data_places *places, variables_scope scope)
{
    return (data_place){.variable = catalog_unnamed(&places->catalog, scope)};
}

static data_place place_in(const data_extent *found, uint64_t address)
{
    return (data_place){found->variable, found->has_origin ? found->type : NULL,
                        address - found->origin, found->variable->size};
}

static data_place find_static(data_places *places, module_data *module, variables_scope scope,
                              uint64_t address)
{
    if (!module)
        return unnamed(places, scope);
    data_extent found = statics_find(module, scope, address);
    return place_in(&found, address);
}

static data_place find_local(data_places *places, const sample_access *access)
{
    module_data *module = data_places_module(places, (uint32_t)access->module);
    function_frame *function = module ? locals_function_at(module, access->code) : NULL;
    local_moment moment = {access->address + access->below_cfa, access->code, access->code};
    data_extent found = {.high = UINT64_MAX};
    return function && locals_find(function, moment, access->address, &found)
               ? place_in(&found, access->address)
               : unnamed(places, SCOPE_STACK);
}

/* It decides where the block's address goes, and whether a count may precede the elements. */
static trace_allocator allocator_called(site_caller caller)
{
    static const struct {
        const char *start;
        trace_allocator allocator;
    } names[] = {{"operator new[]", TRACE_BY_NEW_ARRAY},
                 {"operator new", TRACE_BY_NEW},
                 {"posix_memalign", TRACE_BY_POSIX_MEMALIGN},
                 {"aligned_alloc", TRACE_BY_MEMALIGN},
                 {"memalign", TRACE_BY_MEMALIGN},
                 {"valloc", TRACE_BY_MEMALIGN}};
    arena scratch = {0};
    const char *called =
        caller.module ? symbols_imported_call(caller.module->names, caller.address - 1, &scratch)
                      : NULL;
    trace_allocator found = TRACE_BY_MALLOC;
    for (size_t i = COUNT_OF(names); called && i--;)
        if (strncmp(called, names[i].start, strlen(names[i].start)) == 0)
            found = names[i].allocator;
    arena_free(&scratch);
    return found;
}

static block_site name_site(data_places *places, const heap_block *block)
{
    const recording *run = places->names->run;
    site_caller callers[TRACE_SITE_DEPTH] = {0};
    size_t depth = 0;
    /* A mapping's innermost frame is mmap itself. */
    uint32_t frame = block->is_mapping ? run->frames.items[block->stack].caller : block->stack;
    for (; frame >= NODE_FIRST && depth < TRACE_SITE_DEPTH;
         frame = run->frames.items[frame].caller) {
        const recording_location *call = &run->locations.items[run->frames.items[frame].location];
        callers[depth++] =
            (site_caller){data_places_module(places, call->module), call->address + 1};
    }
    trace_allocator allocator = block->is_mapping ? TRACE_BY_MMAP : allocator_called(callers[0]);
    return (block_site){heap_sites_name(&places->catalog, &(site_type_list){0}, callers, depth,
                                        allocator, block->size),
                        allocator};
}

static data_place find_block(data_places *places, uint64_t address, uint32_t process,
                             uint64_t time_ns)
{
    const heap_block *block = large_blocks_find(&places->blocks, process, address, time_ns);
    if (!block)
        return unnamed(places, SCOPE_HEAP);
    uint32_t number =
        map_intern(&places->site_by_stack, block->is_mapping, block->stack, places->sites.count);
    if (number == places->sites.count)
        array_push(&places->sites, name_site(places, block));
    block_site *site = &places->sites.items[number];
    uint64_t offset = address - block->address, header = site->named.header_size;
    /* What is left of a mapping need not start with an element. */
    const data_type *type = offset >= header && !block->is_remainder
                                ? heap_sites_type(&site->named, site->allocator, block->size)
                                : NULL;
    return (data_place){site->named.variable, type, offset - header, block->size};
}

data_place data_places_find(data_places *places, const sample_access *access, uint32_t process,
                            uint64_t time_ns)
{
    switch (access->place) {
    case PLACE_MODULE:
        return find_static(places, data_places_module(places, (uint32_t)access->module),
                           SCOPE_GLOBAL, access->address);
    case PLACE_THREAD:
        return find_static(places, data_places_module(places, (uint32_t)access->module), SCOPE_TLS,
                           access->address);
    case PLACE_FRAME:
        return find_local(places, access);
    case PLACE_STACK:
        return unnamed(places, SCOPE_STACK);
    default:
        return find_block(places, access->address, process, time_ns);
    }
}
