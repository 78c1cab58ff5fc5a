/* A meter tells what a mix of generators does: `pmu` by the processor's counters, `model` by
 * simulated caches, and `os` by the kernel's accounts. */
#pragma once

#include "base/failure.h"
#include "synth/model/model.h"
#include "synth/runtime/mixer.h"

/* Totals, rather than rates: seconds for `cpu` and `system`, cycles for `ipc`, and events. */
typedef struct {
    double instructions;
    metric_values counts;
} reading;

typedef struct {
    const char *name, *basis;
    double tolerance; /* A regulator stops within this part of a target, */
    double reach;     /* and within this part the target counts as met. */
    unsigned max_tries;
} meter_kind;

/* What `os` and `model` can tell. What `pmu` can depends on the processor. */
enum {
    OS_METRICS = (1 << METRIC_IPC) - 1,
    MODEL_METRICS = (1 << METRIC_LL_ACCESSES) - (1 << METRIC_READS),
};

extern const meter_kind meter_kinds[METER_COUNT];

/* Tests put simulated machines in its place. */
typedef struct meter {
    meter_id id;
    metric_set metrics;
    /* Of all the work, from as much of it as a try has time for. */
    reading (*measure)(struct meter *self, const mix *work);
    /* For a meter whose caches carry over; otherwise NULL. Marks the last work measured as chosen;
     * goes on from the end of that; and goes back to a process that has only just started. */
    void (*choose)(struct meter *self);
    void (*advance)(struct meter *self);
    void (*restart)(struct meter *self);
    void (*free)(struct meter *self);
} meter;

/* Bit N stands for generator N. */
typedef uint32_t generator_set;

static inline bool generator_in(generator_set set, int id)
{
    return set >> id & 1;
}

meter *meter_of_model(const cache_setup *caches);

/* These two play the generators of `used` on the calling thread. NULL on failure. */
meter *meter_of_os(const cache_setup *caches, generator_set used, failure *why);
meter *meter_of_pmu(const cache_setup *caches, generator_set used, metric_set wanted, failure *why);

/* What it takes to make a byte resident, by small pages or by huge ones. */
metric_values meter_cost_of_growth(bool by_huge_pages);

/* The ratios in a reading, with cycles an instruction for `ipc`. */
metric_values reading_ratios(const reading *taken);

load_caches meter_caches(const cache_setup *caches);

/* The areas that these generators need, however long they run. */
areas meter_areas(const cache_setup *caches, generator_set used);
