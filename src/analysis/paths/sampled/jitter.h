/* Removes from a list of sampled stages what only the moment of sampling decided, so that each turn
 * of a cycle becomes the same runs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t leader;    /* Itself, or the heaviest of the stages that it is mixed with. */
    uint32_t companion; /* Of a leader: the heaviest of the others, if it matters; or 0. */
} jitter_stage;

/* Stages are below `stage_count`, and 0 is a break. Those that take turns faster than the samples
 * become their leader, and a stray sample joins the run before it. Gives a row for each stage,
 * which the caller frees. */
jitter_stage *jitter_remove(uint32_t *stages, size_t count, uint32_t stage_count,
                            uint64_t *stray_count);
