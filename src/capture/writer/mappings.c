#include "capture/writer/mappings.h"

#include "base/system_call.h"
#include "format/recording.h"

/* A slot holds a whole mapping, so that one atomic operation adds or removes it. */
typedef union {
    uint64_t word;
    struct {
        uint64_t start : 44, size : 18; /* In units of CHUNK_ALIGNMENT. */
        uint64_t survives_fork : 1, is_inherited : 1;
    };
} packed_mapping;

static uint64_t pack(mapping whole)
{
    packed_mapping packed = {.start = whole.start / CHUNK_ALIGNMENT,
                             .size = whole.size / CHUNK_ALIGNMENT,
                             .survives_fork = whole.survives_fork,
                             .is_inherited = whole.is_inherited};
    return packed.word;
}

static mapping unpack(uint64_t word)
{
    packed_mapping packed = {word};
    return (mapping){(uint64_t)packed.start * CHUNK_ALIGNMENT,
                     (size_t)packed.size * CHUNK_ALIGNMENT, packed.survives_fork,
                     packed.is_inherited};
}

/* Adds a page of empty blocks after `last`, unless another thread does first. */
static void grow(mapping_set *last, page_allocator *allocate)
{
    enum { BLOCKS = CHUNK_ALIGNMENT / sizeof *last };
    mapping_set *blocks = allocate(BLOCKS * sizeof *blocks), *none = NULL;
    for (size_t i = 1; blocks && i < BLOCKS; i++)
        blocks[i - 1].more = &blocks[i];
    atomic_compare_exchange_strong(&last->more, &none, blocks);
}

bool mappings_add(mapping_set *set, mapping added, page_allocator *allocate)
{
    for (; set; set = set->more) {
        for (_Atomic uint64_t *slot = set->slots; slot < set->slots + MAPPING_SLOTS; slot++)
            if (!*slot && atomic_compare_exchange_strong(slot, &(uint64_t){0}, pack(added)))
                return true;
        if (!set->more)
            grow(set, allocate);
    }
    return false;
}

static _Atomic uint64_t *slot_holding(mapping_set *set, uint64_t address)
{
    for (; set; set = set->more)
        for (_Atomic uint64_t *slot = set->slots; slot < set->slots + MAPPING_SLOTS; slot++) {
            mapping held = unpack(*slot);
            if (address - held.start < held.size)
                return slot;
        }
    return NULL;
}

mapping mappings_find(mapping_set *set, uint64_t address)
{
    _Atomic uint64_t *slot = slot_holding(set, address);
    return unpack(slot ? *slot : 0);
}

static void release(_Atomic uint64_t *slot)
{
    mapping held = unpack(atomic_exchange(slot, 0));
    sys(munmap, held.start, held.size);
}

void mappings_release(mapping_set *set, uint64_t address)
{
    _Atomic uint64_t *slot = slot_holding(set, address);
    if (slot)
        release(slot);
}

void mappings_after_fork(mapping_set *set)
{
    for (; set; set = set->more)
        for (_Atomic uint64_t *slot = set->slots; slot < set->slots + MAPPING_SLOTS; slot++) {
            mapping held = unpack(*slot);
            held.is_inherited = true;
            *slot = held.survives_fork ? pack(held) : 0;
        }
}

void mappings_release_inherited(mapping_set *set)
{
    for (; set; set = set->more)
        for (_Atomic uint64_t *slot = set->slots; slot < set->slots + MAPPING_SLOTS; slot++)
            if (unpack(*slot).is_inherited)
                release(slot);
}
