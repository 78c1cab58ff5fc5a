/* Finds the address range, among many that may overlap, that holds an address. */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef struct {
    uint64_t start, end;
    uint64_t value;
    uint64_t reach; /* The highest end among this span and those before it. */
} span;

/* A zeroed list is empty and ready. Release it with array_free(). */
typedef ARRAY(span) span_list;

/* Leaves out a range that is empty or runs backwards. */
void spans_add(span_list *spans, uint64_t start, uint64_t end, uint64_t value);

/* Call this between adding and searching. */
void spans_sort(span_list *spans);

/* The last span that starts at or before the address, whether or not it holds it; or NULL. */
const span *spans_before(const span_list *spans, uint64_t address);

/* The lowest start above the address, or UINT64_MAX. */
uint64_t spans_next_start(const span_list *spans, uint64_t address);

/* The span that holds the address and starts last, or NULL. */
const span *spans_find(const span_list *spans, uint64_t address);

/* The next span that holds the address, going back from `found`; or NULL. */
const span *spans_find_next(const span_list *spans, const span *found, uint64_t address);
