#include "analysis/paths/suffix_index.h"

#include <string.h>

#include "analysis/paths/position_set.h"
#include "base/order.h"

/* The first entry from `low` on that is past the pattern, or not before it. */
static uint32_t search(const suffix_index *index, const uint32_t *pattern, uint32_t length,
                       uint32_t low, bool past)
{
    uint32_t high = index->length, low_same = 0, high_same = 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const uint32_t *suffix = index->text + index->suffixes[middle];
        uint32_t same = suffix_match(suffix, pattern, MIN(low_same, high_same), length);
        if (same == length ? past : suffix[same] < pattern[same]) {
            low = middle + 1;
            low_same = same;
        } else {
            high = middle;
            high_same = same;
        }
    }
    return low;
}

suffix_range suffix_index_find(const suffix_index *index, const uint32_t *pattern, uint32_t length)
{
    uint32_t first = search(index, pattern, length, 0, false);
    return (suffix_range){first, search(index, pattern, length, first, true) - first};
}

void suffix_index_positions(const suffix_index *index, suffix_range range, uint32_t *positions)
{
    /* With fewer than one position in this many, sorting them beats scanning a bitmap of the whole
     * text. */
    enum { SPARSE = 2048 };
    const uint32_t *unsorted = index->suffixes + range.first;
    if (range.count <= index->length / SPARSE) {
        memcpy(positions, unsorted, range.count * sizeof *positions);
        qsort(positions, range.count, sizeof *positions, order_uint32);
        return;
    }
    position_set marked = position_set_make(index->length);
    for (uint32_t i = 0; i < range.count; i++)
        position_set_add(&marked, unsorted[i]);
    for (uint32_t i = 0, from = 0; i < range.count; from++)
        from = positions[i++] = position_set_next(&marked, from, index->length);
    position_set_free(&marked);
}
