#include "symbols/spans.h"

#include "base/macros.h"

void spans_add(span_list *spans, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        array_push(spans, (span){.start = start, .end = end, .value = value});
}

/* One stable pass of a radix sort, on the byte of `start` at `shift`. */
static void distribute(const span *from, span *to, size_t count, unsigned shift)
{
    size_t places[257] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].start >> shift & 0xff) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        places[byte] += places[byte - 1];
    for (size_t i = 0; i < count; i++)
        to[places[from[i].start >> shift & 0xff]++] = from[i];
}

/* Sorting a large program's symbols is most of what naming costs at its exit, and addresses differ
 * in only three or four bytes: hence a radix sort. Spans with one start keep their order. */
void spans_sort(span_list *spans)
{
    uint64_t varying = 0, reach = 0;
    array_each(item, spans)
        varying |= item->start ^ spans->items[0].start;

    span *spare = memory_resize(NULL, spans->capacity + 1, sizeof *spare);
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(varying >> shift & 0xff))
            continue;
        span *sorted = spare;
        distribute(spans->items, sorted, spans->count, shift);
        spare = spans->items;
        spans->items = sorted;
    }
    free(spare);

    array_each(item, spans)
        item->reach = reach = MAX(reach, item->end);
}

const span *spans_before(const span_list *spans, uint64_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &spans->items[low - 1] : NULL;
}

uint64_t spans_next_start(const span_list *spans, uint64_t address)
{
    const span *before = spans_before(spans, address);
    size_t next = before ? (size_t)(before - spans->items) + 1 : 0;
    return next < spans->count ? spans->items[next].start : UINT64_MAX;
}

const span *spans_find(const span_list *spans, uint64_t address)
{
    const span *last = spans_before(spans, address);
    return last ? spans_find_next(spans, last + 1, address) : NULL;
}

const span *spans_find_next(const span_list *spans, const span *found, uint64_t address)
{
    while (found > spans->items && (--found)->reach > address)
        if (found->end > address)
            return found;
    return NULL;
}
