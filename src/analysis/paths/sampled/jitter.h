/* Removes sampling noise from a list of stages, so that each iteration of a cycle gives the same
 * runs. A run is consecutive samples in one stage, and a stray is a very short run that only chance
 * put there. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t leader;    /* Itself, or the heaviest of the stages that it is mixed with. */
    uint32_t companion; /* Of a leader: the heaviest of the others, if it matters; or 0. */
} jitter_stage;

/* Rewrites `stages` in place; each is below `stage_count`, and 0 is a break. Stages that alternate
 * faster than the sampling rate are replaced by their leader, and a stray joins the run before it.
 * Returns a row for each stage, which the caller frees. */
jitter_stage *jitter_remove(uint32_t *stages, size_t count, uint32_t stage_count,
                            uint64_t *stray_count);
