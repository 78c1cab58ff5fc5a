#include "capture/writer/stack_table.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/system_call.h"

enum {
    /* A set is one cache line, and the cache is 512 KiB. A miss costs only a few bytes of file. */
    WAYS = 4,
    SET_BITS = 13,
    FRAMES_PER_RECORD = 64, /* Keeps a record well inside the smallest chunk. */
    MAX_FRAME_BYTES = 12,   /* A change of address and a module's id. */
};

/* Threads overwrite entries freely. One whose halves come from two writers fails its check. */
typedef struct {
    _Atomic uint64_t check; /* The path's hash, combined with the node. */
    _Atomic uint64_t node;
} cache_entry;

struct stack_cache {
    cache_entry sets[1 << SET_BITS][WAYS];
};

bool stack_table_start(stack_table *table, page_allocator *allocate)
{
    table->node_count = NODE_FIRST;
    if (table->cache)
        return sys(madvise, table->cache, sizeof *table->cache, MADV_DONTNEED) == 0;
    return (table->cache = allocate(sizeof *table->cache));
}

static uint64_t extend_hash(uint64_t hash, frame next)
{
    return hash_mix(hash + next);
}

/* 0 if the path is not in the cache. */
static uint64_t find(stack_table *table, uint64_t hash)
{
    cache_entry *set = table->cache->sets[hash >> (64 - SET_BITS)];
    for (unsigned way = 0; way < WAYS; way++) {
        uint64_t node = atomic_load_explicit(&set[way].node, memory_order_acquire);
        if (atomic_load_explicit(&set[way].check, memory_order_relaxed) == (hash ^ node))
            return node;
    }
    return 0;
}

static void remember(stack_table *table, uint64_t hash, uint64_t node)
{
    cache_entry *set = table->cache->sets[hash >> (64 - SET_BITS)];
    unsigned way = 0;
    while (way < WAYS && atomic_load_explicit(&set[way].node, memory_order_relaxed))
        way++;
    cache_entry *entry = &set[way < WAYS ? way : node % WAYS];
    atomic_store_explicit(&entry->check, hash ^ node, memory_order_relaxed);
    atomic_store_explicit(&entry->node, node, memory_order_release);
}

/* Writes `count` frames under `parent`, from `outermost` towards the leaf. Returns the first's
 * node, or 0. */
static uint64_t log_frames(stack_table *table, record_log *log, uint64_t parent,
                           const frame *outermost, uint32_t count)
{
    uint8_t *out = log_begin(log, RECORD_FRAMES, 3 * MAX_NUMBER_BYTES + count * MAX_FRAME_BYTES);
    if (!out)
        return 0;
    uint64_t first = atomic_fetch_add(&table->node_count, count);
    out = encode_number(encode_number(encode_number(out, first), parent), count);
    frame before = 0;
    for (const frame *next = outermost; next > outermost - count; before = *next--) {
        bool moves = frame_module(*next) != frame_module(before);
        uint64_t change = zigzag((int64_t)(frame_address(*next) - frame_address(before)));
        out = encode_number(out, change * 2 + moves);
        if (moves)
            out = encode_number(out, frame_module(*next));
    }
    log_commit(log, out);
    return first;
}

bool stack_table_intern_callers(stack_table *table, record_log *log, const call_stack *stack,
                                uint64_t *node)
{
    /* hashes[i] stands for the path from the outermost frame to frames[i]. Computing them reads
     * only `stack`, so a known stack costs one look in the cache however deep it is. */
    uint64_t hashes[STACK_DEPTH_LIMIT];
    uint64_t hash = hash_mix(2ULL * log->part + stack->whole + 1); /* Each part has its own. */
    for (uint32_t i = stack->depth - 1; i > 0; i--)
        hashes[i] = hash = extend_hash(hash, stack->frames[i]);

    uint32_t known = 1;
    while (known < stack->depth && !(*node = find(table, hashes[known])))
        known++;
    if (known >= stack->depth)
        *node = stack->whole ? NODE_WHOLE : NODE_CUT;

    while (known > 1) {
        uint32_t count = MIN(known - 1, FRAMES_PER_RECORD);
        uint64_t first = log_frames(table, log, *node, &stack->frames[known - 1], count);
        if (!first)
            return false;
        for (uint32_t i = 0; i < count; i++)
            remember(table, hashes[--known], *node = first + i);
    }
    return true;
}
