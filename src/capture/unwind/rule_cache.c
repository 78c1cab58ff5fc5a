#include "capture/unwind/rule_cache.h"

#include <assert.h>

#include "base/hash.h"
#include "base/macros.h"

/* A key is an aligned block of code, and the first and last offset in it where the rule holds. A
 * block of 256 bytes seldom has more call sites with different rules than a set has ways. */
enum { BLOCK_BITS = 8, BLOCK_SIZE = 1 << BLOCK_BITS, BLOCK_NUMBER_BITS = 37 };
static_assert(MODULE_LIMIT <= 1 << (64 - 2 * BLOCK_BITS - BLOCK_NUMBER_BITS), "a key is one word");

typedef union {
    step_rule rule;
    uint64_t word;
} packed_rule;
static_assert(sizeof(step_rule) == sizeof(uint64_t), "a rule is one word");

#define load(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define store(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* One multiplication is enough to make the block number of a torn entry differ, and lookups wait
 * for the result. */
static uint64_t hash_rule(uint64_t word)
{
    return word * 0x9e3779b97f4a7c15;
}

static uint64_t block_of(frame at)
{
    return (uint64_t)frame_module(at) << BLOCK_NUMBER_BITS |
           (frame_address(at) >> BLOCK_BITS & ((1ULL << BLOCK_NUMBER_BITS) - 1));
}

/* Neighbouring blocks get neighbouring sets, so a small program touches few pages. The odd factors
 * keep modules, and distant parts of one, from starting at the same set. */
static rule_cache_entry *home_set(rule_cache *cache, frame at)
{
    uint64_t block = frame_address(at) >> BLOCK_BITS;
    uint64_t set = block + block / RULE_CACHE_SETS * 0x9e37 + frame_module(at) * 0x2f1ULL;
    return cache->sets[set % RULE_CACHE_SETS];
}

/* Takes the rules that do not fit in their home set. It is chosen by the 16 bytes of code, to which
 * functions are aligned, so the rules of a block of small functions spread out. */
static rule_cache_entry *overflow_set(rule_cache *cache, frame at)
{
    return cache->sets[hash_mix(at / 16) % RULE_CACHE_SETS];
}

static bool is_full(rule_cache_entry *set)
{
    return load(set[RULE_CACHE_WAYS - 1].check);
}

static inline bool find_in(rule_cache_entry *set, frame at, packed_rule *found)
{
    uint64_t block = block_of(at);
    uint8_t offset = at % BLOCK_SIZE;
    for (rule_cache_entry *entry = set; entry < set + RULE_CACHE_WAYS; entry++) {
        found->word = load(entry->rule);
        uint64_t key = load(entry->check) ^ hash_rule(found->word);
        if (key >> 2 * BLOCK_BITS == block && offset >= (uint8_t)(key >> BLOCK_BITS) &&
            offset <= (uint8_t)key)
            return true;
    }
    return false;
}

/* An empty entry, or else one at random: the set's contents are the seed. */
static rule_cache_entry *choose_entry(rule_cache_entry *set)
{
    uint64_t seed = 0;
    for (unsigned way = 0; way < RULE_CACHE_WAYS; way++) {
        if (!load(set[way].check))
            return &set[way];
        seed += load(set[way].check);
    }
    return &set[hash_mix(seed) % RULE_CACHE_WAYS];
}

void rule_cache_put(rule_cache *cache, frame key, uint64_t before, uint64_t after, step_rule rule)
{
    uint64_t offset = key % BLOCK_SIZE, first = offset - MIN(before, offset);
    uint64_t last = offset + MIN(after, BLOCK_SIZE - 1 - offset);
    uint64_t range = block_of(key) << 2 * BLOCK_BITS | first << BLOCK_BITS | last;

    packed_rule packed = {rule};
    rule_cache_entry *home = home_set(cache, key);
    rule_cache_entry *entry = choose_entry(is_full(home) ? overflow_set(cache, key) : home);
    store(entry->rule, packed.word);
    store(entry->check, range ^ hash_rule(packed.word));
}

static inline bool find(rule_cache *cache, frame key, packed_rule *found)
{
    rule_cache_entry *home = home_set(cache, key);
    return find_in(home, key, found) ||
           (is_full(home) && find_in(overflow_set(cache, key), key, found));
}

bool rule_cache_get(rule_cache *cache, frame key, step_rule *rule)
{
    packed_rule found;
    bool is_found = find(cache, key, &found);
    *rule = found.rule;
    return is_found;
}

static frame key_in_tables(const module *in, uint64_t address)
{
    return rule_cache_key(in->has_file_tables ? RULES_FROM_FILES : RULES_FROM_TABLES,
                          frame_in(in, address));
}

/* Out of line, so that a hit does not pay for this function's registers and stack. */
__attribute__((noinline)) static step_rule read_and_add(rule_cache *cache, const module *in,
                                                        uint64_t address)
{
    uint64_t start, end;
    step_rule rule = step_read_rule(in, address, &start, &end);
    rule_cache_put(cache, key_in_tables(in, address), address - start, end - address - 1, rule);
    return rule;
}

step_rule rule_cache_find(rule_cache *cache, const module *in, uint64_t address)
{
    if (!in->eh_frame_header)
        return (step_rule){.kind = STEP_UNKNOWN};
    packed_rule found;
    return find(cache, key_in_tables(in, address), &found) ? found.rule
                                                           : read_and_add(cache, in, address);
}
