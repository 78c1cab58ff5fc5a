#include "capture/writer/marker_table.h"

#include "base/hash.h"
#include "base/macros.h"
#include "base/text.h"

static bool matches(const marker_block *marker, const marker_key *key)
{
    if (marker->parent != key->parent || marker->kind != key->kind)
        return false;
    size_t i = 0;
    while (marker->name[i] && marker->name[i] == key->name[i])
        i++;
    return marker->name[i] == key->name[i] || i == MARKER_NAME_SIZE - 1;
}

/* The slot that has the marker, or else the empty one where it belongs. */
static inline marker_block *_Atomic *slot_for(marker_table *table, const marker_key *key,
                                              marker_block **found)
{
    uint64_t at = hash_string(key->name, MARKER_NAME_SIZE - 1) + key->parent * 0x9e37ULL;
    for (;; at++) {
        marker_block *_Atomic *slot = &table->slots[at % COUNT_OF(table->slots)];
        *found = atomic_load_explicit(slot, memory_order_acquire);
        if (!*found || matches(*found, key))
            return slot;
    }
}

marker_block *marker_table_find(marker_table *table, const marker_key *key)
{
    marker_block *marker;
    slot_for(table, key, &marker);
    return marker;
}

marker_block *marker_table_add(marker_table *table, process_file *file, const marker_key *key,
                               frame site)
{
    marker_block *marker, *_Atomic *slot = slot_for(table, key, &marker);
    if (marker || marker_table_is_full(table))
        return marker;
    chunk_header *chunk = process_file_add_chunk(file, CHUNK_MARKER, sizeof *marker);
    if (!chunk)
        return NULL;
    marker = (marker_block *)chunk->payload;
    marker->id = table->count + 1;
    marker->kind = key->kind;
    marker->parent = key->parent;
    marker->module = frame_module(site);
    marker->address = frame_address(site);
    text name = TEXT_IN(marker->name);
    text_add(&name, key->name);
    chunk_commit_fixed(chunk, offsetof(marker_block, total_ns));
    table->is_used = true;
    *slot = marker;
    table->count++;
    return marker;
}

void marker_table_clear(marker_table *table)
{
    if (!table->is_used)
        return; /* A forked child would otherwise have to copy the table's pages. */
    for (size_t i = 0; i < COUNT_OF(table->slots); i++)
        table->slots[i] = NULL;
    table->count = 0;
    table->is_used = false;
}
