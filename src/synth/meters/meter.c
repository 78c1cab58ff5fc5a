#include "synth/meters/meter.h"

#include <math.h>

#include "base/macros.h"

const meter_kind meter_kinds[METER_COUNT] = {
    [METER_PMU] = {"pmu", "counted", .tolerance = 0.02, .reach = 0.05, .max_tries = 6},
    [METER_MODEL] = {"model", "simulated", .tolerance = 0.005, .reach = 0.02, .max_tries = 6},
    [METER_OS] = {"os", "counted", .tolerance = 0.02, .reach = 0.05, .max_tries = 4},
};

metric_values reading_ratios(const reading *taken)
{
    metric_values ratios = metrics_absent();
    for (metric_id id = METRIC_IPC; id < METRIC_COUNT && taken->instructions > 0; id++)
        ratios.of[id] = taken->counts.of[id] / taken->instructions * (id == METRIC_IPC ? 1 : 1000);
    return ratios;
}

load_caches meter_caches(const cache_setup *caches)
{
    return (load_caches){caches->i1.size, caches->d1.size, caches->ll.size,
                         MAX(caches->d1.line, caches->ll.line)};
}

areas meter_areas(const cache_setup *caches, generator_set used)
{
    mix endless;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        endless.steps[id] = generator_in(used, id) ? INFINITY : 0;
    return areas_plan(meter_caches(caches), endless.steps, 1);
}
