/* A meter measures a mix of generators: `pmu` with hardware counters, `model` with simulated
 * caches, and `os` with the kernel's accounting. */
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
    double tolerance; /* The relative error at which a regulator stops trying. */
    double reach;     /* The relative error within which a target counts as met. */
    unsigned max_tries;
} meter_kind;

/* What `os` and `model` can tell. What `pmu` can depends on the processor. */
enum {
    OS_METRICS = (1 << METRIC_IPC) - 1,
    MODEL_METRICS =
        (1 << METRIC_LL_ACCESSES) - (1 << METRIC_READS) - (1 << METRIC_L2D) - (1 << METRIC_L2I),
};

extern const meter_kind meter_kinds[METER_COUNT];

/* An interface, so that tests can substitute a simulated machine. */
typedef struct meter {
    meter_id id;
    metric_set metrics;
    /* The totals for all of `work`, extrapolated from as much as one trial has time to run. */
    reading (*measure)(struct meter *self, const mix *work);
    /* Only for a meter whose cache state carries over between slices; otherwise NULL. choose()
     * remembers the state after the last measurement, advance() continues from that state, and
     * restart() resets to a process that has just started. */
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

/* The CPU time and faults needed to make one byte resident, with small or huge pages. */
metric_values meter_cost_of_growth(bool by_huge_pages);

/* The ratios in a reading, with cycles an instruction for `ipc`. */
metric_values reading_ratios(const reading *taken);

load_caches meter_caches(const cache_setup *caches);

/* The areas that these generators need, however long they run. */
areas meter_areas(const cache_setup *caches, generator_set used);
