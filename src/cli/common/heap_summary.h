/* What a recording with --heap says first: the heap's totals, and the user's lines that allocate.
 */
#pragma once

#include "cli/common/own_lines.h"

/* A zeroed one is empty and ready. */
typedef struct {
    bool is_recorded;
    const char *totals; /* A sentence; or why there are none. */
    const char *live;   /* Another, or NULL. */
    profile functions;  /* By bytes allocated. It has no rows if there are no totals. */
    own_lines own;
    arena memory;
} heap_summary;

void heap_summary_find(heap_summary *heap, input *opened, const lookup_options *lookup);
void heap_summary_free(heap_summary *heap);

/* Prints nothing for a recording without --heap. */
void heap_summary_print(const heap_summary *heap, size_t limit, printer to);

/* The flags of 'sect report' that go further, or NULL. */
const char *heap_summary_next(const heap_summary *heap);
