/* The `os` and `pmu` meters. Both play a few milliseconds of the mix on the calling thread. */
#include <math.h>

#include "synth/meters/counters.h"
#include "synth/runtime/resident.h"

/* In seconds of CPU time. */
static const double WARM_UP = 0.002, TRIAL = 0.008;
/* Bytes. Enough for several huge pages. */
enum { GROWTH_TRIAL = 16 << 20 };

typedef struct {
    meter base;
    areas walked;
    mixer playing;
    thread_counters counters;
} played_meter;

/* The kernel's split of user and system time is too coarse for a trial, so the generators that run
 * in the kernel are timed apart. Gives how many rounds it played. */
static double play_for(played_meter *self, const mix *round, double seconds, metric_values *counts)
{
    mix user = *round, kernel = {0};
    for (int id = SYSTEM; id < GENERATOR_COUNT; id++) {
        kernel.steps[id] = round->steps[id];
        user.steps[id] = 0;
    }
    double faults = thread_faults(), start = clock_seconds(CLOCK_THREAD_CPUTIME_ID), now,
           system = 0;
    bool uses_kernel = mix_instructions(&kernel) > 0;
    unsigned rounds = 0;
    do {
        mixer_play(&self->playing, &user);
        now = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
        if (uses_kernel) {
            mixer_play(&self->playing, &kernel);
            system -= now;
            system += now = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
        }
        rounds++;
    } while (now - start < seconds);
    counts->of[METRIC_CPU] = now - start;
    counts->of[METRIC_SYSTEM] = system;
    counts->of[METRIC_FAULTS] = thread_faults() - faults;
    return rounds;
}

static reading measure(meter *base, const mix *work)
{
    played_meter *self = (played_meter *)base;
    reading taken = {.counts = metrics_absent()};
    double rounds = mix_instructions(work) / ROUND_INSTRUCTIONS;
    mix round = mix_scaled(work, rounds > 0 ? 1 / rounds : 0);
    metric_values usage = taken.counts;
    play_for(self, &round, WARM_UP, &usage);
    if (base->id == METER_PMU)
        thread_counters_take(&self->counters);
    double factor = rounds / play_for(self, &round, TRIAL, &usage);
    if (base->id == METER_PMU)
        taken = thread_counters_take(&self->counters);
    else
        taken.counts = usage;
    taken.instructions *= factor;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        taken.counts.of[id] *= factor;
    /* A trial is too short for a rare step to be a fair share of it, and each is one fault. */
    if (base->id == METER_OS && work->steps[FAULTS] / factor < 1000)
        taken.counts.of[METRIC_FAULTS] = work->steps[FAULTS];
    return taken;
}

static void free_meter(meter *base)
{
    played_meter *self = (played_meter *)base;
    thread_counters_close(&self->counters);
    areas_unmap(&self->walked);
    free(self);
}

meter *meter_of_os(const cache_setup *caches, generator_set used, failure *why)
{
    played_meter *self = memory_allocate(1, sizeof *self);
    self->base = (meter){METER_OS, OS_METRICS, measure, .free = free_meter};
    self->walked = meter_areas(caches, used);
    load_error error;
    if (!resident_check(areas_bytes(&self->walked), &error) || !areas_map(&self->walked, &error)) {
        free_meter(&self->base);
        fail(why, "%s", error.text);
        return NULL;
    }
    self->playing = mixer_start(&self->walked, 0);
    return &self->base;
}

meter *meter_of_pmu(const cache_setup *caches, generator_set used, metric_set wanted, failure *why)
{
    played_meter *self = (played_meter *)meter_of_os(caches, used, why);
    if (!self)
        return NULL;
    if (!thread_counters_open(&self->counters, wanted, why)) {
        free_meter(&self->base);
        return NULL;
    }
    self->base.id = METER_PMU;
    self->base.metrics = self->counters.metrics;
    return &self->base;
}

metric_values meter_cost_of_growth(bool by_huge_pages)
{
    metric_values cost = {0};
    resident memory;
    load_error error;
    if (!resident_reserve(&memory, GROWTH_TRIAL, &error)) {
        resident_release(&memory);
        return cost;
    }
    double faults = thread_faults(), start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    resident_set(&memory, 0x1p46, by_huge_pages ? 0 : INFINITY);
    cost.of[METRIC_CPU] = (clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start) / GROWTH_TRIAL;
    cost.of[METRIC_SYSTEM] = cost.of[METRIC_CPU];
    cost.of[METRIC_FAULTS] = (thread_faults() - faults) / GROWTH_TRIAL;
    resident_release(&memory);
    return cost;
}
