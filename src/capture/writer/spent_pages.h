/* The pages of a file whose chunks are finished, each with its part of time (format/parts.h), so
 * that they can be used again once that part is old. A zeroed table is empty. Async-signal-safe and
 * lock-free. */
#pragma once

#include "capture/writer/mappings.h"

/* Enough for a file of 64 GiB. Pages past that are not used again. */
enum { SPENT_BLOCKS = 256, SPENT_BLOCK_PAGES = 1 << 16 };

typedef struct {
    _Atomic uint32_t *_Atomic blocks[SPENT_BLOCKS]; /* For each page, its part plus 1; or 0. */
    _Atomic uint64_t cursor;                        /* No earlier page is old enough. */
} spent_pages;

void spent_pages_add(spent_pages *table, uint64_t page, uint32_t part, page_allocator *allocate);

/* Takes out a page below `page_count` whose part is before `first_kept`, or gives 0. It goes on
 * from the last, so call the second whenever `first_kept` grows. */
uint64_t spent_pages_take(spent_pages *table, uint64_t page_count, uint32_t first_kept);
void spent_pages_rewind(spent_pages *table);

/* In a forked child. */
void spent_pages_forget(spent_pages *table);
