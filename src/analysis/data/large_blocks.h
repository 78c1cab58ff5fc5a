/* Finds the heap block or the mapping that held an address at a moment, among those that are sure
 * to have been logged. */
#pragma once

#include "analysis/recording/heap/blocks.h"
#include "base/map.h"

/* A block is filed under the aligned cells that it touches, whose size is the power of two at or
 * above its own. So it is in at most two cells, and a cell has at most three at a time. */
typedef struct {
    const recording *run;
    ARRAY(struct block_cell) cells;
    map cell_numbers;
    uint64_t cell_sizes; /* Those in use, or-ed together. */
} large_blocks;

large_blocks large_blocks_open(const recording *run);

/* The smallest that holds the address, or NULL. A forked process also has its parent's. */
const heap_block *large_blocks_find(const large_blocks *all, uint32_t process, uint64_t address,
                                    uint64_t time_ns);

void large_blocks_close(large_blocks *all);
