/* Finds when the heap was largest. The highest point of a noisy curve is too high, since it is
 * where the noise was highest too; docs/internals/heap.md says how that bias is taken out. */
#pragma once

#include "analysis/recording/heap/blocks.h"

typedef struct {
    uint64_t time_ns;
    uint64_t half_times_ns[2]; /* When each half of the samples has its peak. */
    double scale;              /* Of the sampled blocks that do not live through all three. */
} heap_peak;

heap_peak heap_peak_find(const heap_block_list *blocks);

/* The block's part of the peak, in bytes. */
double heap_peak_part(const heap_peak *peak, const heap_block *block);
