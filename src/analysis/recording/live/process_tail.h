/* Reads what one process has added to its file. */
#pragma once

#include "analysis/recording/live/follower.h"
#include "analysis/recording/loader.h"

typedef struct process_tail {
    process_loader load;
    int64_t origin_ns; /* When the process started, by the follower's clock. */
    chunk_walk walk;
    unsigned waits; /* How many polls in a row found the next chunk reserved and unwritten. */
    ARRAY(struct open_chunk) chunks;
    /* For each thread, the order of the last chunk of its samples and of its markers. */
    ARRAY(uint64_t) newest_chunks;
    ARRAY(uint64_t) orders; /* Where chunks are used again: of the one last found at each place. */
} process_tail;

process_tail *process_tail_new(loader *all, uint32_t process, int64_t origin_ns);
void process_tail_free(process_tail *tail);

void process_tail_read(process_tail *tail, const recording_cost *cost, sample_taker *take,
                       void *context);
