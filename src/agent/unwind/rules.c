#include "agent/unwind/rules.h"

#include "agent/guest/system.h"
#include "agent/unwind/tables.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/units.h"

enum { BLOCK_BITS = 8, BLOCK_SIZE = 1 << BLOCK_BITS, WAYS = 4, SET_BITS = 12, RULE_WORDS = 3 };
enum { GRAIN_BITS = 4 };
#define PATIENCE_NS (50 * NS_PER_US)

typedef union {
    unwind_rule rule;
    uint64_t words[RULE_WORDS];
} packed_rule;
static_assert(sizeof(unwind_rule) == sizeof(packed_rule), "an entry is half a cache line");

/* The key is a block of code, and the first and last offset in it where the rule holds. So a key
 * that reads the same before and after the words vouches for them. */
typedef struct {
    _Atomic uint64_t key;
    _Atomic uint64_t words[RULE_WORDS];
} cache_entry;

static cache_entry (*cache)[WAYS];
static _Atomic bool gate;
static unsigned evictions; /* Behind the gate. */
static _Thread_local bool reading;
static _Thread_local unsigned fork_depth; /* A signal handler may fork inside fork. */

bool rules_start(void)
{
    cache = system_allocate(sizeof *cache << SET_BITS);
    return cache && tables_start();
}

/* 48 bits: 11 of the module's id, and 37 of the address. */
static uint64_t block_of(frame at)
{
    static_assert(MODULE_LIMIT <= 1 << 11, "ids fit");
    return (uint64_t)frame_module(at) << 37 |
           (frame_address(at) >> BLOCK_BITS & ((1ULL << 37) - 1));
}

static cache_entry *set_of(uint64_t block)
{
    /* Neighbouring blocks get neighbouring sets, so a small program touches few pages. */
    return cache[(block + (block >> SET_BITS) * 0x9e37 + (block >> 37) * 0x2f1) % (1 << SET_BITS)];
}

/* A block of small functions has more rules than a set has ways. The rest go here. */
static cache_entry *overflow_set_of(frame at)
{
    return cache[hash_mix(at >> GRAIN_BITS) % (1 << SET_BITS)];
}

static bool find_in(cache_entry *set, frame at, unwind_rule *rule)
{
    uint64_t block = block_of(at);
    uint8_t offset = at % BLOCK_SIZE;
    for (cache_entry *entry = set; entry < set + WAYS; entry++) {
        uint64_t key = atomic_load_explicit(&entry->key, memory_order_acquire);
        if (key >> 16 != block || offset < (uint8_t)(key >> 8) || offset > (uint8_t)key)
            continue;
        /* A word at a time: a wider copy of words just stored would stall. */
        for (unsigned i = 0; i < RULE_WORDS; i++) {
            uint64_t word = atomic_load_explicit(&entry->words[i], memory_order_acquire);
            __builtin_memcpy((char *)rule + i * sizeof word, &word, sizeof word);
        }
        return atomic_load_explicit(&entry->key, memory_order_relaxed) == key;
    }
    return false;
}

static bool find(frame at, unwind_rule *rule)
{
    cache_entry *home = set_of(block_of(at));
    return find_in(home, at, rule) ||
           (home[WAYS - 1].key && find_in(overflow_set_of(at), at, rule));
}

/* The rule holds for `before` bytes before `at`, and `after` bytes after it. */
static void remember(frame at, uint64_t before, uint64_t after, unwind_rule rule)
{
    uint64_t block = block_of(at), offset = at % BLOCK_SIZE;
    cache_entry *set = set_of(block);
    if (set[WAYS - 1].key)
        set = overflow_set_of(at);
    unsigned way = 0;
    while (way < WAYS && set[way].key)
        way++;
    cache_entry *entry = &set[way < WAYS ? way : evictions++ % WAYS];

    packed_rule packed = {rule};
    atomic_store_explicit(&entry->key, 0, memory_order_relaxed);
    for (unsigned i = 0; i < RULE_WORDS; i++)
        atomic_store_explicit(&entry->words[i], packed.words[i], memory_order_release);
    uint64_t first = offset - MIN(before, offset), last = MIN(offset + after, BLOCK_SIZE - 1);
    atomic_store_explicit(&entry->key, block << 16 | first << 8 | last, memory_order_release);
}

static bool try_lock(void)
{
    return !gate && !atomic_exchange(&gate, true);
}

static void unlock(void)
{
    atomic_store_explicit(&gate, false, memory_order_release);
}

static bool lock_briefly(void)
{
    if (try_lock())
        return true;
    for (uint64_t deadline = system_now() + PATIENCE_NS; system_now() < deadline;)
        if (try_lock())
            return true;
    return false;
}

void rules_find(const module *in, uint64_t address, unwind_rule *rule)
{
    frame at = frame_in(in, address);
    bool has_tables = cache && in->eh_frame_header;
    if (has_tables && find(at, rule))
        return;
    *rule = (unwind_rule){.kind = RULE_NONE};
    if (!has_tables || !lock_briefly())
        return;

    uint64_t start, end;
    reading = true;
    *rule = tables_read_rule(in, address, &start, &end);
    reading = false;
    remember(at, address - start, end - address - 1, *rule);
    unlock();
}

bool rules_are_being_read(void)
{
    return reading;
}

void rules_lock(void)
{
    for (bool is_outermost = !fork_depth++; is_outermost && !try_lock();)
        sys(nanosleep, &(struct timespec){.tv_nsec = PATIENCE_NS}, NULL);
}

void rules_unlock(void)
{
    if (!--fork_depth)
        unlock();
}
