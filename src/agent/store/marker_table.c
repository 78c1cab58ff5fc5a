#include "agent/store/marker_table.h"

#include "agent/guest/system.h"
#include "agent/store/modules.h"
#include "agent/store/store.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"

enum { TABLE_SIZE = 2 * MARKER_LIMIT };

static struct {
    marker_block *_Atomic slots[TABLE_SIZE];
    chunk_header *chunks[MARKER_LIMIT];
    _Atomic uint32_t count;
    _Atomic bool adding;
    chunk_header *forgotten[MARKER_LIMIT];
    uint32_t forgotten_count;
} table;

static bool matches(const marker_block *marker, const marker_key *key)
{
    if (marker->parent != key->parent || marker->kind != key->kind)
        return false;
    size_t i = 0;
    while (marker->name[i] && marker->name[i] == key->name[i])
        i++;
    return marker->name[i] == key->name[i] || i == MARKER_NAME_SIZE - 1;
}

/* The slot that has the marker, or else the one for it. */
static inline marker_block *_Atomic *slot_for(const marker_key *key, marker_block **found)
{
    uint64_t at = hash_string(key->name, MARKER_NAME_SIZE - 1) + key->parent * 0x9e37ULL;
    for (;; at++) {
        *found = atomic_load_explicit(&table.slots[at % TABLE_SIZE], memory_order_acquire);
        if (!*found || matches(*found, key))
            return &table.slots[at % TABLE_SIZE];
    }
}

static marker_block *create(const marker_key *key, uint64_t site, record_log *log)
{
    chunk_header *chunk =
        table.count < MARKER_LIMIT ? store_add_chunk(CHUNK_MARKER, sizeof(marker_block)) : NULL;
    if (!chunk)
        return NULL;
    table.chunks[table.count] = chunk;
    marker_block *marker = (marker_block *)chunk->payload;
    marker->id = ++table.count;
    marker->kind = key->kind;
    marker->parent = key->parent;
    module in;
    if (site && log && modules_find(site, log, &in)) {
        marker->module = in.id;
        marker->address = frame_address(frame_in(&in, site));
    }
    text name = TEXT_IN(marker->name);
    text_add(&name, key->name);
    store_commit_fixed(chunk, offsetof(marker_block, total_ns));
    return marker;
}

/* Signals are blocked so that a handler of the program's cannot meet the lock held. */
__attribute__((noinline)) static marker_block *add(const marker_key *key, uint64_t site,
                                                   record_log *log)
{
    signal_mask mask = system_block_signals();
    while (atomic_exchange(&table.adding, true))
        sys(nanosleep, &(struct timespec){.tv_nsec = 20 * NS_PER_US}, NULL);
    marker_block *marker, *_Atomic *slot = slot_for(key, &marker);
    if (!marker)
        *slot = marker = create(key, site, log);
    table.adding = false;
    system_restore_signals(mask);
    return marker;
}

marker_block *marker_table_find(const marker_key *key, uint64_t site, record_log *log)
{
    bool is_full = table.count == MARKER_LIMIT && !table.adding;
    marker_block *marker;
    slot_for(key, &marker);
    return marker || is_full ? marker : add(key, site, log);
}

void marker_table_forget(void)
{
    table.forgotten_count = table.count;
    for (uint32_t i = 0; i < table.count; i++)
        table.forgotten[i] = table.chunks[i];
    for (size_t i = 0; table.count && i < TABLE_SIZE; i++)
        table.slots[i] = NULL;
    table.count = 0;
    table.adding = false;
}

void marker_table_release_forgotten(void)
{
    while (table.forgotten_count)
        store_release_chunk(table.forgotten[--table.forgotten_count]);
}
