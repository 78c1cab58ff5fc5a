/* The heap blocks and anonymous mappings that a recording has, each from its birth to its death.
 * Most are samples, which stand for more bytes than their own. See docs/internals/heap.md. */
#pragma once

#include "analysis/recording/stream_reader.h"

typedef struct {
    uint64_t address, size;
    uint64_t born_ns, died_ns; /* One that was never freed dies with its process. */
    uint64_t serial;           /* The `detail` of its sample, which is unique in its process. */
    float chance;              /* That it had of being sampled. */
    uint32_t stack, phase;     /* As in recording_sample. */
    uint32_t thread;           /* That allocated it. */
    bool is_mapping : 1;
    bool is_freed : 1;
    /* What was left of a mapping when a part was unmapped, and born then. It has the serial and the
     * stack of the whole. */
    bool is_remainder : 1;
} heap_block;

typedef ARRAY(heap_block) heap_block_list;

/* The bytes that it stands for. */
static inline double heap_block_weight(const heap_block *block)
{
    return (double)block->size / block->chance;
}

static inline bool heap_block_lives_at(const heap_block *block, uint64_t time_ns)
{
    return block->born_ns <= time_ns && time_ns < block->died_ns;
}

/* Whether it was still there when the recording ended. */
static inline bool heap_block_outlives(const recording *run, const heap_block *block)
{
    return !block->is_freed && block->died_ns >= run->duration_ns;
}

/* By birth. They are read at the first call, and last as long as the recording. */
const heap_block_list *heap_blocks(const recording *run);

/* For the heap's stream, which hands over every record while the blocks are being read. */
void heap_blocks_take_record(stream_reader *reader, record_cursor *at, uint64_t time_ns);
