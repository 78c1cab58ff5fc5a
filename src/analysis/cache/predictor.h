/* A simple branch predictor. A conditional branch goes by a two-bit counter, chosen by its address
 * and the outcomes before it (gshare); an indirect one goes where it went last. Returns always
 * count as predicted. A zeroed predictor is ready. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PREDICTOR_COUNTER_BITS = 14, PREDICTOR_HISTORY_BITS = 8, PREDICTOR_TARGETS = 512 };

typedef struct {
    uint8_t history;
    uint8_t counters[1 << PREDICTOR_COUNTER_BITS];
    uint64_t targets[PREDICTOR_TARGETS];
} branch_predictor;

/* These two learn from the branch, and give whether it was mispredicted. */
static inline bool predictor_conditional(branch_predictor *self, uint64_t address, bool taken)
{
    uint64_t pattern = (uint64_t)self->history << (PREDICTOR_COUNTER_BITS - PREDICTOR_HISTORY_BITS);
    uint8_t *counter = &self->counters[(address ^ pattern) % sizeof self->counters];
    bool missed = (*counter >= 2) != taken;
    *counter += (taken && *counter < 3) - (!taken && *counter > 0);
    self->history = (uint8_t)(self->history << 1 | taken);
    return missed;
}

static inline bool predictor_indirect(branch_predictor *self, uint64_t address, uint64_t target)
{
    uint64_t *last = &self->targets[address % PREDICTOR_TARGETS];
    bool missed = *last != target;
    *last = target;
    return missed;
}
