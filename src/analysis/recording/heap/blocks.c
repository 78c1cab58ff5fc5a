#include "analysis/recording/heap/blocks.h"

#include <string.h>

#include "analysis/recording/heap/stream.h"
#include "analysis/recording/loader.h"

/* A free; or what happened to a range of addresses, which is an unmapping or a new mapping. */
typedef struct {
    uint64_t time_ns, serial, address, size;
    size_t mapping; /* The new one's index among the blocks, or SIZE_MAX. */
} release;

typedef ARRAY(release) release_list;

/* Of one process. */
typedef struct {
    heap_block_list *blocks;
    map by_serial;
    release_list frees, unmappings;
    ARRAY(size_t) mapped; /* The live mappings, by address. */
} gatherer;

static void take_allocation(gatherer *all, const stream_reader *reader, record_cursor *at,
                            uint64_t time_ns)
{
    allocation_record record;
    if (!heap_decode_allocation(at, &record) || record.kind > ALLOCATION_MAPPING)
        return;
    size_t index = all->blocks->count;
    if (map_intern(&all->by_serial, 0, record.serial, index) != index)
        return;
    array_push(all->blocks, (heap_block){.address = record.address,
                                         .size = MIN(record.size, UINT64_MAX - record.address),
                                         .born_ns = time_ns,
                                         .serial = record.serial,
                                         .chance = heap_chance(&record),
                                         .stack = RECORDING_NONE,
                                         .thread = reader->thread - reader->run->threads.items,
                                         .is_mapping = record.kind == ALLOCATION_MAPPING});
    if (record.kind == ALLOCATION_MAPPING)
        array_push(&all->unmappings,
                   (release){time_ns, UINT64_MAX, record.address, record.size, index});
}

static heap_block *find_block(const gatherer *all, uint64_t serial)
{
    uint32_t index = map_get(&all->by_serial, 0, serial);
    return index == MAP_ABSENT ? NULL : &all->blocks->items[index];
}

static void end_block(heap_block *block, uint64_t time_ns)
{
    block->died_ns = MAX(time_ns, block->born_ns);
    block->is_freed = true;
}

static bool free_block(gatherer *all, const release *event)
{
    heap_block *block = find_block(all, event->serial);
    if (block && !block->is_mapping)
        end_block(block, event->time_ns);
    return block;
}

void heap_blocks_take_record(stream_reader *reader, record_cursor *at, uint64_t time_ns)
{
    gatherer *all = reader->state;
    if (at->kind == RECORD_ALLOCATION) {
        take_allocation(all, reader, at, time_ns);
        return;
    }
    release event = {.time_ns = time_ns, .mapping = SIZE_MAX};
    if (at->kind == RECORD_UNMAP) {
        event.address = decode_number(&at->fields);
        event.size = decode_number(&at->fields);
    }
    event.serial = decode_number(&at->fields);
    if (records_failed(at))
        return;
    if (at->kind == RECORD_UNMAP)
        array_push(&all->unmappings, event);
    else if (!free_block(all, &event)) /* Its thread may be read later. */
        array_push(&all->frees, event);
}

static void read_thread(gatherer *all, const recording *run, const recording_thread *thread)
{
    stream_reader reader = {run, thread, STREAM_HEAP, .wants_other_records = true, .state = all};
    while (stream_reader_next_raw(&reader))
        array_each(sample, &reader.samples) {
            heap_block *block = find_block(all, sample->detail);
            if (block) {
                block->stack = sample->stack;
                block->phase = sample->phase;
            }
        }
    reader.state = NULL;
    stream_reader_close(&reader);
}

/* The place in `mapped` of the first mapping that ends above `address`. */
static size_t first_above(const gatherer *all, uint64_t address)
{
    size_t low = 0, high = all->mapped.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const heap_block *block = &all->blocks->items[all->mapped.items[middle]];
        if (block->address + block->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert_mapping(gatherer *all, size_t place, size_t index)
{
    array_push(&all->mapped, index);
    size_t *items = all->mapped.items;
    memmove(items + place + 1, items + place, (all->mapped.count - 1 - place) * sizeof *items);
    items[place] = index;
}

/* Returns how many it added: none if the range is empty. */
static size_t add_remainder(gatherer *all, size_t place, heap_block ended, uint64_t start,
                            uint64_t end)
{
    if (start >= end)
        return 0;
    ended.address = start;
    ended.size = end - start;
    ended.born_ns = ended.died_ns;
    ended.is_freed = false;
    ended.is_remainder = true;
    array_push(all->blocks, ended);
    insert_mapping(all, place, all->blocks->count - 1);
    return 1;
}

static void replay_unmapping(gatherer *all, const release *event)
{
    uint64_t end = event->address + MIN(event->size, UINT64_MAX - event->address);
    for (size_t place = first_above(all, event->address); place < all->mapped.count;) {
        size_t *items = all->mapped.items;
        heap_block *block = &all->blocks->items[items[place]];
        if (block->address >= end)
            break;
        if (block->serial >= event->serial) { /* Another thread has mapped the range again. */
            place++;
            continue;
        }
        end_block(block, event->time_ns);
        heap_block ended = *block;
        memmove(items + place, items + place + 1, (--all->mapped.count - place) * sizeof *items);
        place += add_remainder(all, place, ended, ended.address, event->address);
        place += add_remainder(all, place, ended, end, ended.address + ended.size);
    }
    if (event->mapping != SIZE_MAX)
        insert_mapping(all, first_above(all, event->address), event->mapping);
}

static int compare_releases(const void *left, const void *right)
{
    const release *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->mapping, b->mapping);
}

static void read_process(heap_block_list *blocks, const recording *run,
                         const recording_process *process)
{
    gatherer all = {.blocks = blocks};
    size_t kept = blocks->count;
    for (uint32_t i = 0; i < process->thread_count; i++)
        read_thread(&all, run, &run->threads.items[process->first_thread + i]);
    array_each(event, &all.frees)
        free_block(&all, event);
    array_sort(&all.unmappings, compare_releases);
    array_each(event, &all.unmappings)
        replay_unmapping(&all, event);
    /* A block has no stack if its file has changed since it was first read. */
    for (size_t i = kept; i < blocks->count; i++) {
        heap_block block = blocks->items[i];
        block.died_ns = block.is_freed ? block.died_ns : MAX(process->end_ns, block.born_ns + 1);
        if (block.stack != RECORDING_NONE)
            blocks->items[kept++] = block;
    }
    blocks->count = kept;
    map_free(&all.by_serial);
    array_free(&all.frees);
    array_free(&all.unmappings);
    array_free(&all.mapped);
}

static int compare_births(const void *left, const void *right)
{
    const heap_block *a = left, *b = right;
    return COMPARE(a->born_ns, b->born_ns) ?: COMPARE(a->serial, b->serial);
}

const heap_block_list *heap_blocks(const recording *run)
{
    loader *load = run->load;
    if (!load->has_heap_blocks) {
        array_each(process, &run->processes)
            read_process(&load->heap_blocks, run, process);
        array_sort(&load->heap_blocks, compare_births);
        load->has_heap_blocks = true;
    }
    return &load->heap_blocks;
}
