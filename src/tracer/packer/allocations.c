/* Tracks the live heap blocks and mappings of a traced process. */
#include <search.h>

#include "base/macros.h"
#include "tracer/packer/process.h"

/* The `allocator` value for memory that an allocator maps for its own use. */
enum { HEAP_AREA = TRACE_ALLOCATOR_COUNT };

typedef struct allocation {
    uint64_t address, size, previous;
    uint32_t site;
    uint8_t allocator;
    bool is_written;
    struct allocation *before, *after; /* Among the unwritten. */
} allocation;

/* Equal when they overlap. A block of no bytes still has an address of its own. */
static int compare_extents(const void *left, const void *right)
{
    const allocation *a = left, *b = right;
    if (a->address < b->address)
        return -(b->address - a->address >= MAX(a->size, 1));
    return a->address - b->address >= MAX(b->size, 1);
}

static void list_as_unwritten(packed_process *process, allocation *entry)
{
    entry->is_written = false;
    entry->before = process->unwritten_last;
    entry->after = NULL;
    *(entry->before ? &entry->before->after : &process->unwritten_first) = entry;
    process->unwritten_last = entry;
}

static void unlist(packed_process *process, const allocation *entry)
{
    *(entry->before ? &entry->before->after : &process->unwritten_first) = entry->after;
    *(entry->after ? &entry->after->before : &process->unwritten_last) = entry->before;
}

static void write_release(packed_process *process, const allocation *entry, uint64_t start,
                          uint64_t end)
{
    trace_writer *writer = &process->writer;
    if (process->running)
        threads_select(process, process->running);
    writer_add(writer, start);
    writer_add(writer, end - start);
    if (entry->allocator != HEAP_AREA)
        writer_add(writer, entry->allocator);
    writer_end_record(writer,
                      entry->allocator == HEAP_AREA ? TRACE_RECORD_HEAP_SHRINK : TRACE_RECORD_FREE);
}

/* Takes an entry out of its tree, and gives a copy. */
static allocation take(packed_process *process, void **tree, allocation *entry)
{
    allocation taken = *entry;
    tdelete(entry, tree, compare_extents);
    if (!entry->is_written)
        unlist(process, entry);
    free(entry);
    return taken;
}

static void release_block(packed_process *process, allocation *entry)
{
    allocation taken = take(process, &process->heap, entry);
    if (taken.is_written)
        write_release(process, &taken, taken.address, taken.address + taken.size);
}

/* A block that the new one overlaps must have been freed without our seeing it. For a mapping, the
 * caller has already cleared the range. */
static void insert(packed_process *process, void **tree, allocation made)
{
    allocation *entry = memory_allocate(1, sizeof *entry);
    *entry = made;
    allocation **found;
    while ((found = tsearch(entry, tree, compare_extents)) && *found != entry)
        release_block(process, *found);
    if (!found)
        free(entry);
    else if (!made.is_written)
        list_as_unwritten(process, entry);
}

static void free_block(packed_process *process, uint64_t address)
{
    allocation **found = tfind(&(allocation){.address = address}, &process->heap, compare_extents);
    if (found && (*found)->address == address)
        release_block(process, *found);
}

static void unmap(packed_process *process, uint64_t start, uint64_t size)
{
    allocation range = {.address = start, .size = size}, **found;
    while ((found = tfind(&range, &process->mappings, compare_extents))) {
        allocation below = take(process, &process->mappings, *found), above = below;
        uint64_t end = below.address + below.size;
        if (below.is_written)
            write_release(process, &below, MAX(start, below.address), MIN(start + size, end));
        below.size = start - below.address;
        above.address = start + size;
        above.size = end - above.address;
        if (below.address < start)
            insert(process, &process->mappings, below);
        if (above.address < end)
            insert(process, &process->mappings, above);
    }
}

static uint32_t current_site(packed_process *process)
{
    packed_site site = {.index = UNWRITTEN};
    uint64_t hash = 0;
    for (size_t depth = process->running ? process->running->stack.count : 1;
         depth > 1 && site.depth < TRACE_SITE_DEPTH; depth--) {
        code_place caller = site.callers[site.depth++] =
            process->running->stack.items[depth - 1].caller;
        hash = hash_mix(hash + caller.address) + caller.module;
    }
    uint32_t fresh = (uint32_t)process->sites.count;
    uint32_t index = map_intern(&process->sites_by_hash, site.depth, hash, fresh);
    if (index == fresh)
        array_push(&process->sites, site);
    return index;
}

/* Which arguments, from 1, make the size, and which is the block that is given back. */
static const struct {
    trace_allocator allocator;
    uint8_t size, count, old;
} roles[WATCH_FREE] = {
    [WATCH_MALLOC] = {TRACE_BY_MALLOC, .size = 1},
    [WATCH_CALLOC] = {TRACE_BY_CALLOC, .size = 2, .count = 1},
    [WATCH_REALLOC] = {TRACE_BY_REALLOC, .size = 2, .old = 1},
    [WATCH_REALLOCARRAY] = {TRACE_BY_REALLOC, .size = 3, .count = 2, .old = 1},
    [WATCH_MEMALIGN] = {TRACE_BY_MEMALIGN, .size = 2},
    [WATCH_POSIX_MEMALIGN] = {TRACE_BY_POSIX_MEMALIGN, .size = 3},
    [WATCH_VALLOC] = {TRACE_BY_MEMALIGN, .size = 1},
    [WATCH_NEW] = {TRACE_BY_NEW, .size = 1},
    [WATCH_NEW_ARRAY] = {TRACE_BY_NEW_ARRAY, .size = 1},
};

void allocations_on_enter(packed_process *process, decoder *fields)
{
    packed_thread *thread = process->running;
    thread->role = (watch_role)decode_number(fields);
    for (size_t i = 0; i < COUNT_OF(thread->arguments); i++)
        thread->arguments[i] = decode_number(fields);
    if (thread->role == WATCH_FREE)
        free_block(process, thread->arguments[0]);
    else
        thread->site = current_site(process);
}

void allocations_on_leave(packed_process *process, decoder *fields)
{
    const packed_thread *thread = process->running;
    if (thread->role == WATCH_NONE || thread->role >= WATCH_FREE)
        return;
    typeof(*roles) role = roles[thread->role];
    allocation made = {
        .address = decode_number(fields), .site = thread->site, .allocator = role.allocator};
    made.previous = role.old ? thread->arguments[role.old - 1] : 0;
    if (__builtin_mul_overflow(thread->arguments[role.size - 1],
                               role.count ? thread->arguments[role.count - 1] : 1, &made.size))
        return;
    if (made.previous && (made.address || !made.size))
        free_block(process, made.previous);
    if (made.address && made.size <= UINT64_MAX - made.address)
        insert(process, &process->heap, made);
}

void allocations_on_mapped(packed_process *process, decoder *fields)
{
    allocation made = {.address = decode_number(fields)};
    made.size = decode_number(fields);
    uint64_t owner = decode_number(fields);
    if (!made.size || made.size > UINT64_MAX - made.address)
        return;
    unmap(process, made.address, made.size);
    made.allocator = owner == OWNER_ALLOCATOR ? HEAP_AREA : TRACE_BY_MMAP;
    made.site = owner == OWNER_PROGRAM ? current_site(process) : 0;
    if (owner != OWNER_LOADER)
        insert(process, &process->mappings, made);
}

void allocations_on_unmapped(packed_process *process, decoder *fields)
{
    uint64_t start = decode_number(fields), size = decode_number(fields);
    if (!size || size > UINT64_MAX - start)
        return;
    unmap(process, start, size);
    modules_on_unmapped(process, start, size);
}

static uint32_t write_site(packed_process *process, packed_site *site)
{
    if (site->index == UNWRITTEN) {
        site->index = process->written_sites++;
        writer_add(&process->writer, site->depth);
        for (uint32_t i = 0; i < site->depth; i++)
            modules_write_place(process, site->callers[i]);
        writer_end_record(&process->writer, TRACE_RECORD_SITE);
    }
    return site->index;
}

void allocations_sync(packed_process *process)
{
    trace_writer *writer = &process->writer;
    for (allocation *entry = process->unwritten_first; entry; entry = entry->after) {
        bool is_area = entry->allocator == HEAP_AREA;
        uint32_t site = is_area ? 0 : write_site(process, &process->sites.items[entry->site]);
        writer_add(writer, entry->address);
        writer_add(writer, entry->size);
        if (!is_area) {
            writer_add(writer, entry->allocator);
            writer_add(writer, site);
            writer_add(writer, entry->previous);
        }
        writer_end_record(writer, is_area ? TRACE_RECORD_HEAP_GROW : TRACE_RECORD_ALLOCATE);
        entry->is_written = true;
    }
    process->unwritten_first = process->unwritten_last = NULL;
}

/* twalk() passes its visitor no context. */
static packed_process *forgetting;

static void forget_one(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf)
        list_as_unwritten(forgetting, *(allocation *const *)node);
}

void allocations_forget(packed_process *process)
{
    process->unwritten_first = process->unwritten_last = NULL;
    forgetting = process;
    twalk(process->mappings, forget_one);
    twalk(process->heap, forget_one);
    array_each(site, &process->sites)
        site->index = UNWRITTEN;
    process->written_sites = 0;
}

void allocations_free(packed_process *process)
{
    tdestroy(process->heap, free);
    tdestroy(process->mappings, free);
    array_free(&process->sites);
    map_free(&process->sites_by_hash);
}
