#include "agent/store/stacks.h"

#include "agent/guest/system.h"
#include "base/hash.h"
#include "base/macros.h"

enum { WAYS = 4, SET_BITS = 13, FRAMES_PER_RECORD = 64, MAX_FRAME_BYTES = 12 };

/* Threads overwrite entries freely. One whose halves come from two writers fails its check. */
typedef struct {
    _Atomic uint64_t check; /* The path's hash, combined with the node. */
    _Atomic uint64_t node;
} cache_entry;

typedef cache_entry cache_set[WAYS];

static cache_set *cache;
static _Atomic uint64_t node_count;

bool stacks_start(void)
{
    size_t size = sizeof(cache_set) << SET_BITS;
    if (cache)
        sys(munmap, cache, size);
    cache = system_allocate(size);
    node_count = NODE_FIRST;
    return cache;
}

static uint64_t extend_hash(uint64_t hash, frame next)
{
    return hash_mix(hash + next);
}

/* 0 if the path is not in the cache. */
static uint64_t find(uint64_t hash)
{
    cache_entry *set = cache[hash >> (64 - SET_BITS)];
    for (unsigned way = 0; way < WAYS; way++) {
        uint64_t node = atomic_load_explicit(&set[way].node, memory_order_acquire);
        if (atomic_load_explicit(&set[way].check, memory_order_relaxed) == (hash ^ node))
            return node;
    }
    return 0;
}

static void remember(uint64_t hash, uint64_t node)
{
    cache_entry *set = cache[hash >> (64 - SET_BITS)];
    unsigned way = 0;
    while (way < WAYS && atomic_load_explicit(&set[way].node, memory_order_relaxed))
        way++;
    cache_entry *entry = &set[way < WAYS ? way : node % WAYS];
    atomic_store_explicit(&entry->check, hash ^ node, memory_order_relaxed);
    atomic_store_explicit(&entry->node, node, memory_order_release);
}

/* Writes `count` frames under `parent`, from `outermost` towards the leaf. Returns the first's
 * node, or 0. */
static uint64_t log_frames(record_log *log, uint64_t parent, const frame *outermost, uint32_t count)
{
    uint8_t *out = log_begin(log, RECORD_FRAMES, 3 * MAX_NUMBER_BYTES + count * MAX_FRAME_BYTES);
    if (!out)
        return 0;
    uint64_t first = atomic_fetch_add(&node_count, count);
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

bool stacks_intern_callers(const call_stack *stack, record_log *log, uint64_t *node)
{
    /* hashes[i] stands for the path from the outermost frame to frames[i]. They need no memory but
     * the stack's, so a known stack costs one look in the cache however deep it is. */
    uint64_t hashes[STACK_DEPTH_LIMIT];
    uint64_t hash = hash_mix(stack->whole + 1);
    for (uint32_t i = stack->depth - 1; i > 0; i--)
        hashes[i] = hash = extend_hash(hash, stack->frames[i]);

    uint32_t known = 1;
    while (known < stack->depth && !(*node = find(hashes[known])))
        known++;
    if (known >= stack->depth)
        *node = stack->whole ? NODE_WHOLE : NODE_CUT;

    while (known > 1) {
        uint32_t count = MIN(known - 1, FRAMES_PER_RECORD);
        uint64_t first = log_frames(log, *node, &stack->frames[known - 1], count);
        if (!first)
            return false;
        for (uint32_t i = 0; i < count; i++)
            remember(hashes[--known], *node = first + i);
    }
    return true;
}
