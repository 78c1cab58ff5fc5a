#include "analysis/data/large_blocks.h"

enum { SMALLEST_BLOCK = 64 << 10, MOST_AT_A_TIME = 3 };
#define LARGEST_BLOCK (1ULL << 56) /* All of an address space. */

/* The blocks that a cell had when one was born, which comes first. */
typedef struct {
    const heap_block *blocks[MOST_AT_A_TIME];
} cell_state;

typedef struct block_cell {
    ARRAY(cell_state) states; /* By time. */
} block_cell;

/* The middle of a cell tells its size as well as its place. */
static uint64_t cell_key(uint64_t address, uint64_t size)
{
    return (address & -size) + size / 2;
}

static void add_to_cell(large_blocks *all, uint64_t key, const heap_block *block)
{
    uint32_t process = all->run->threads.items[block->thread].process;
    block_cell *cell =
        array_slot(&all->cells, map_intern(&all->cell_numbers, process, key, all->cells.count));
    cell_state next = {{block}};
    for (unsigned i = 0, count = 1; cell->states.count && i < MOST_AT_A_TIME; i++) {
        const heap_block *other = cell->states.items[cell->states.count - 1].blocks[i];
        if (other && other->died_ns > block->born_ns && count < MOST_AT_A_TIME)
            next.blocks[count++] = other;
    }
    array_push(&cell->states, next);
}

large_blocks large_blocks_open(const recording *run)
{
    large_blocks all = {.run = run};
    array_each(block, heap_blocks(run)) {
        bool is_sure = block->is_mapping || block->size >= SMALLEST_BLOCK;
        if (!is_sure || block->size < 2 || block->size > LARGEST_BLOCK)
            continue;
        uint64_t size = 2ULL << (63 - __builtin_clzll(block->size - 1));
        uint64_t first = cell_key(block->address, size);
        uint64_t last = cell_key(block->address + block->size - 1, size);
        all.cell_sizes |= size;
        add_to_cell(&all, first, block);
        if (last != first)
            add_to_cell(&all, last, block);
    }
    return all;
}

static const heap_block *find_in_cell(const block_cell *cell, uint64_t address, uint64_t time_ns)
{
    size_t low = 0, high = cell->states.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (cell->states.items[middle].blocks[0]->born_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (unsigned i = 0; low && i < MOST_AT_A_TIME; i++) {
        const heap_block *block = cell->states.items[low - 1].blocks[i];
        if (block && address - block->address < block->size &&
            (time_ns < block->died_ns || !block->is_freed))
            return block;
    }
    return NULL;
}

static uint32_t parent_of(const recording *run, uint32_t process)
{
    const recording_process *child = &run->processes.items[process];
    while (child->flags & PROCESS_FORKED && process--) {
        const recording_process *other = &run->processes.items[process];
        if (other->pid == child->parent_pid && other->host == child->host &&
            other->pid_namespace == child->pid_namespace)
            return process;
    }
    return RECORDING_NONE;
}

const heap_block *large_blocks_find(const large_blocks *all, uint32_t process, uint64_t address,
                                    uint64_t time_ns)
{
    for (; all->cell_sizes && process != RECORDING_NONE; process = parent_of(all->run, process)) {
        for (uint64_t sizes = all->cell_sizes; sizes; sizes &= sizes - 1) {
            uint32_t cell = map_get(&all->cell_numbers, process, cell_key(address, sizes & -sizes));
            const heap_block *block =
                cell == MAP_ABSENT ? NULL : find_in_cell(&all->cells.items[cell], address, time_ns);
            if (block)
                return block;
        }
        time_ns = all->run->processes.items[process].start_ns;
    }
    return NULL;
}

void large_blocks_close(large_blocks *all)
{
    array_each(cell, &all->cells)
        array_free(&cell->states);
    array_free(&all->cells);
    map_free(&all->cell_numbers);
}
