#include "capture/writer/spent_pages.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "base/system_call.h"

#define BLOCK_BYTES (SPENT_BLOCK_PAGES * sizeof(uint32_t))

void spent_pages_add(spent_pages *table, uint64_t page, uint32_t part, page_allocator *allocate)
{
    if (page / SPENT_BLOCK_PAGES >= SPENT_BLOCKS)
        return;
    _Atomic uint32_t *_Atomic *block = &table->blocks[page / SPENT_BLOCK_PAGES];
    _Atomic uint32_t *none = NULL;
    if (!*block)
        atomic_compare_exchange_strong(block, &none, allocate(BLOCK_BYTES));
    if (*block)
        (*block)[page % SPENT_BLOCK_PAGES] = part + 1;
}

uint64_t spent_pages_take(spent_pages *table, uint64_t page_count, uint32_t first_kept)
{
    uint64_t start = table->cursor, page = start, found = 0;
    page_count = MIN(page_count, (uint64_t)SPENT_BLOCKS * SPENT_BLOCK_PAGES);
    for (; page < page_count && !found; page++) {
        _Atomic uint32_t *block = table->blocks[page / SPENT_BLOCK_PAGES];
        uint32_t entry = block ? block[page % SPENT_BLOCK_PAGES] : 0;
        if (entry && entry <= first_kept &&
            atomic_compare_exchange_strong(&block[page % SPENT_BLOCK_PAGES], &entry, 0))
            found = page;
    }
    atomic_compare_exchange_strong(&table->cursor, &start, page); /* Unless it was rewound. */
    return found;
}

void spent_pages_rewind(spent_pages *table)
{
    table->cursor = 0;
}

void spent_pages_forget(spent_pages *table)
{
    for (size_t i = 0; i < SPENT_BLOCKS; i++)
        if (table->blocks[i])
            sys(madvise, table->blocks[i], BLOCK_BYTES, MADV_DONTNEED);
    table->cursor = 0;
}
