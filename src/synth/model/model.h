/* A load model: targets over time, and the work that meets them. It holds no name or other text
 * from the program. A zeroed model is empty and ready. */
#pragma once

#include "analysis/cache/shape.h"
#include "base/array.h"
#include "synth/metrics.h"
#include "synth/runtime/load.h"

enum { MODEL_MAX_SLICES = 100000 };

#define MODEL_SOURCE_NAMES "recording|trace|csv"
typedef enum { SOURCE_RECORDING, SOURCE_TRACE, SOURCE_CSV } model_source;

#define METER_NAMES "pmu|model|os"
typedef enum { METER_PMU, METER_MODEL, METER_OS, METER_COUNT } meter_id;

typedef struct {
    /* Its length is one of these, the same one in every slice. The other is 0. */
    double seconds;
    uint64_t instructions;

    bool has_core; /* In every slice or in none: see cores.h. */
    unsigned core;
    unsigned threads; /* 1 to MAX_THREADS. */
    /* `rss` is the mean over the slice. A slice of instructions has only ratios. */
    metric_values targets;
    /* If the model was fitted beside a background command: that command's metrics, and its share of
     * the slice's instructions, from 0 to 1. Otherwise absent, and 0. */
    metric_values background;
    double background_share;
    /* The cores of `cpu` that the program wanted and did not get, since they went to other
     * programs or to the profiler. The work leaves them out, and so does the sleep. */
    double withheld;

    /* The work, as in load_slice. */
    uint64_t steps[GENERATOR_COUNT];
    double sleep;
    uint64_t memory;
    traffic traffic;
} model_slice;

typedef struct {
    model_source source;
    meter_id meter;
    cache_setup caches;
    ARRAY(model_slice) slices;
} load_model;

/* One thread, with no length, targets or work. */
model_slice model_empty_slice(void);

/* What the work must do, so that with the background it meets the targets. Never negative. */
metric_values model_own_targets(const model_slice *slice);

/* Those that any slice has a target for. */
metric_set model_metrics(const load_model *model);

static inline bool model_is_timed(const load_model *model)
{
    return model->slices.count && model->slices.items[0].seconds > 0;
}

void model_free(load_model *model);
