#include "synth/model/quantity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

const quantity quantity_of_threads = {IN_WHOLE_NUMBER, 1, MAX_THREADS};
const quantity quantity_of_core = {IN_WHOLE_NUMBER, 0, MAX_THREADS - 1};
const quantity quantity_of_seconds = {IN_SECONDS, 1e-9, MAX_SECONDS};

quantity quantity_of_metric(metric_id id)
{
    quantity_kind kind = id == METRIC_CPU || id == METRIC_SYSTEM ? IN_CORES
                         : metric_is_bytes(id)                   ? IN_BYTES
                                                                 : IN_NUMBER;
    return (quantity){kind, 0, metrics[id].largest};
}

double quantity_unit(quantity_kind kind, const char *unit)
{
    if (!*unit)
        return 1;
    /* An "m" is a thousandth of a core, as in Kubernetes. Of a count, it could be either. */
    if (kind == IN_CORES)
        return !strcmp(unit, "%") ? 0.01 : !strcmp(unit, "m") ? 0.001 : NAN;
    char one[16];
    uint64_t factor;
    if (snprintf(one, sizeof one, "1 %s", unit) >= (int)sizeof one)
        return NAN;
    if (kind == IN_SECONDS)
        return units_parse_duration(one, &factor) ? (double)factor / NS_PER_SECOND : NAN;
    if (kind == IN_BYTES)
        return units_parse_size(one, &factor) ? (double)factor : NAN;
    return strcmp(unit, "m") != 0 && units_parse_count(one, &factor) ? (double)factor : NAN;
}

bool quantity_allows(quantity range, double value)
{
    return value >= range.least && value <= range.most &&
           (range.kind != IN_WHOLE_NUMBER || value == floor(value));
}

const char *quantity_describe(arena *memory, quantity range)
{
    static const struct {
        const char *before, *after;
    } words[] = {
        [IN_NUMBER] = {"a number", ""},
        [IN_WHOLE_NUMBER] = {"a whole number", ""},
        [IN_CORES] = {"cores", ", such as 0.5 or 50%"},
        [IN_SECONDS] = {"seconds", ", such as 0.1 or 100ms"},
        [IN_BYTES] = {"bytes", ", such as 4096 or 32M"},
    };
    return arena_format(memory, "%s from %g to %g%s", words[range.kind].before, range.least,
                        range.most, words[range.kind].after);
}

unsigned quantity_default_threads(const model_slice *slice)
{
    const double *target = slice->targets.of;
    double busy = fmax(fmax(target[METRIC_CPU], target[METRIC_SYSTEM]), 0);
    busy += slice->has_core ? 0 : fmax(target[METRIC_FILE_WAIT], 0);
    return (unsigned)fmin(fmax(1, ceil(busy)), MAX_THREADS);
}

metric_id quantity_find_conflict(const model_slice *slice, failure *why)
{
    /* Measured times come from different clocks, so they may exceed their bounds a little. */
    const double *target = slice->targets.of, slack = 1.02;
    if (target[METRIC_SYSTEM] > target[METRIC_CPU] * slack) {
        fail(why, "system is %g, above cpu, %g, which includes it: raise cpu or lower system",
             target[METRIC_SYSTEM], target[METRIC_CPU]);
        return METRIC_SYSTEM;
    }
    for (metric_id id = METRIC_CPU; id <= METRIC_SYSTEM; id++) {
        if (target[id] - fmax(slice->background.of[id], 0) > slice->threads * slack) {
            fail(why, "%s is %g cores, but threads is %u: raise threads to %u or leave it out",
                 metrics[id].name, target[id], slice->threads, quantity_default_threads(slice));
            return id;
        }
    }
    return METRIC_COUNT;
}
