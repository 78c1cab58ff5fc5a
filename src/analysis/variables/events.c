/* Keeps a process's regions as its events change them. */
#include "analysis/variables/tracker.h"
#include "base/hash.h"
#include "base/macros.h"

static uint32_t child_of(variables *all, uint32_t node, site_caller caller)
{
    uint32_t child =
        map_intern(&all->site_by_caller, node, hash_mix((uintptr_t)caller.module) + caller.address,
                   all->sites.count);
    if (child == all->sites.count)
        array_push(&all->sites, NULL);
    return child;
}

/* Stacks that differ only beyond the user's line are named once. */
static heap_site *name_site(variables_tracker *tracker, const trace_event *event)
{
    variables *all = tracker->all;
    const trace_site *site = event->allocation.site;
    site_caller callers[TRACE_SITE_DEPTH] = {0};
    for (uint32_t i = 0, node = 0; i < site->depth; i++) {
        callers[i] = (site_caller){tracker_module(tracker, site->callers[i].module),
                                   trace_elf_address(site->callers[i])};
        node = child_of(all, node, callers[i]);
        if (all->sites.items[node])
            return all->sites.items[node];
    }
    heap_site *named = arena_allocate(&all->catalog.memory, 1, sizeof *named);
    *named = heap_sites_name(&all->catalog, &all->types, callers, site->depth,
                             event->allocation.allocator, event->allocation.size);
    uint32_t node = 0;
    for (uint32_t i = 0; i < named->callers_used; i++)
        node = child_of(all, node, callers[i]);
    return all->sites.items[node] = named;
}

static const variables_block *report(variables_tracker *tracker, const region *block)
{
    tracker->reported = (variables_block){block->variable, block->start, block->end - block->start,
                                          block->origin, block->born};
    return &tracker->reported;
}

static variables_variable *variable_of(const variables_tracker *tracker, const region *block)
{
    return tracker->all->catalog.variables.items[block->variable];
}

static void add_block(variables_tracker *tracker, region block)
{
    variables_variable *variable = variable_of(tracker, &block);
    variable->live_bytes += block.end - block.start;
    variable->peak_bytes = MAX(variable->peak_bytes, variable->live_bytes);
    regions_add(&tracker->regions, block);
}

static region remove_block(variables_tracker *tracker, uint32_t number)
{
    region block = *regions_at(&tracker->regions, number);
    variable_of(tracker, &block)->live_bytes -= block.end - block.start;
    regions_remove(&tracker->regions, number);
    return block;
}

/* Gives the last mapping of which nothing is left, or NULL. */
static const variables_block *unmap(variables_tracker *tracker, uint64_t start, uint64_t end)
{
    const variables_block *ended = NULL;
    for (size_t i = tracker->regions.wide.count; i--;) {
        uint32_t number = tracker->regions.wide.items[i];
        const region *each = regions_at(&tracker->regions, number);
        if (each->kind != REGION_MAPPING || each->end <= start || each->start >= end)
            continue;
        region below = remove_block(tracker, number), above = below;
        if (below.start >= start && below.end <= end)
            ended = report(tracker, &below);
        below.end = start;
        above.start = end;
        if (below.start < below.end)
            add_block(tracker, below);
        if (above.start < above.end)
            add_block(tracker, above);
    }
    return ended;
}

static const region *region_at(const variables_tracker *tracker, uint64_t address, uint32_t *number)
{
    *number = address_map_get(&tracker->regions.by_address, address);
    return *number >= REGION_FIRST ? regions_at(&tracker->regions, *number) : NULL;
}

static const variables_block *allocate(variables_tracker *tracker, const trace_event *event)
{
    uint64_t start = event->allocation.address, size = event->allocation.size;
    trace_allocator allocator = event->allocation.allocator;
    uint32_t number;
    const region *stale = region_at(tracker, start, &number);
    if (start + size < start)
        return NULL;
    if (stale && stale->kind == REGION_BLOCK)
        remove_block(tracker, number);
    if (allocator == TRACE_BY_MMAP)
        unmap(tracker, start, start + size);

    heap_site **known = array_slot(&tracker->sites, event->allocation.site->index);
    heap_site *site = *known = *known ?: name_site(tracker, event);
    variables_variable *variable = site->variable;
    region block = {.start = start,
                    .end = start + size,
                    .origin = start + MIN(site->header_size, size),
                    .type = heap_sites_type(site, allocator, size),
                    .born = event->instructions,
                    .variable = variable->index,
                    .kind = allocator == TRACE_BY_MMAP ? REGION_MAPPING : REGION_BLOCK};
    block.type = type_guesses_block(&tracker->all->guesses, site, block.type, size);
    if (!site->many && event->allocation.previous)
        block.type = tracker->last_freed_type;
    variable->type = variable->type ?: block.type;
    variable->address = variable->address ?: block.origin;
    variable->size = MAX(variable->size, block.end - block.origin);
    variable->block_count++;
    add_block(tracker, block);
    return report(tracker, &block);
}

static const variables_block *release(variables_tracker *tracker, const trace_event *event)
{
    uint64_t start = event->allocation.address;
    if (event->allocation.allocator == TRACE_BY_MMAP)
        return unmap(tracker, start, start + event->allocation.size);
    uint32_t number;
    const region *found = region_at(tracker, start, &number);
    if (!found || found->kind != REGION_BLOCK || found->start != start)
        return NULL;
    tracker->last_freed_type = found->type;
    region block = remove_block(tracker, number);
    return report(tracker, &block);
}

/* Removes a module and its thread-locals, or a thread's thread-locals, or those of both. */
static void remove_owned(variables_tracker *tracker, const trace_module *module,
                         const trace_thread *thread)
{
    const module_data *data = tracker_module(tracker, module);
    for (size_t i = tracker->regions.wide.count; i--;) {
        uint32_t number = tracker->regions.wide.items[i];
        const region *each = regions_at(&tracker->regions, number);
        if (each->kind < REGION_BLOCK && (!data || each->module == data) &&
            (!thread || each->owner == thread))
            regions_remove(&tracker->regions, number);
    }
}

static void add_thread_locals(variables_tracker *tracker, const trace_event *event)
{
    uint64_t start = event->locals.address;
    remove_owned(tracker, event->locals.module, event->thread);
    regions_add(&tracker->regions, (region){.start = start,
                                            .end = start + event->locals.module->tls_size,
                                            .origin = start,
                                            .module = tracker_module(tracker, event->locals.module),
                                            .owner = event->thread,
                                            .kind = REGION_THREAD_LOCALS});
}

static void end_thread(variables_tracker *tracker, const trace_thread *thread)
{
    remove_owned(tracker, NULL, thread);
    for (size_t i = 0; i < tracker->threads.count; i++)
        if (tracker->threads.items[i] == thread)
            tracker->threads.items[i] = tracker->threads.items[--tracker->threads.count];
}

const variables_block *variables_follow(variables_tracker *tracker, const trace_event *event)
{
    const trace_module *module = event->module;
    switch (event->kind) {
    case TRACE_ALLOCATE:
        return allocate(tracker, event);
    case TRACE_FREE:
        return release(tracker, event);
    case TRACE_HEAP_GROW:
    case TRACE_HEAP_SHRINK:
        regions_mark(&tracker->regions, event->allocation.address,
                     event->allocation.address + event->allocation.size,
                     event->kind == TRACE_HEAP_GROW ? REGION_ALLOCATORS : REGION_UNKNOWN);
        return NULL;
    case TRACE_MODULE_LOAD:
        regions_add(&tracker->regions, (region){.start = module->start,
                                                .end = module->end,
                                                .origin = module->bias,
                                                .module = tracker_module(tracker, module)});
        break;
    case TRACE_MODULE_UNLOAD:
        remove_owned(tracker, module, NULL);
        break;
    case TRACE_THREAD_LOCALS:
        add_thread_locals(tracker, event);
        break;
    case TRACE_THREAD_START:
        array_push(&tracker->threads, event->thread);
        break;
    case TRACE_THREAD_END:
        end_thread(tracker, event->thread);
        break;
    default:
        return NULL;
    }
    tracker->layout_version++;
    return NULL;
}

const variables_block *variables_block_at(variables_tracker *tracker, uint64_t address)
{
    uint32_t number;
    const region *found = region_at(tracker, address, &number);
    return found && found->kind >= REGION_BLOCK && address < found->end ? report(tracker, found)
                                                                        : NULL;
}
