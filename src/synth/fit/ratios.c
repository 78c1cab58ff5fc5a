#include "synth/fit/ratios.h"

#include <math.h>

/* A calibration is thousands of steps of any generator, so the player's overhead is lost in it. The
 * first slice gets more tries, since the calibration does not cover cold caches. */
enum { CALIBRATION_INSTRUCTIONS = 200000, MORE_TRIES_WHEN_COLD = 3 };

#define FOR(id) (1U << METRIC_##id)

/* When each generator is used: if some metric of `any` and every metric of `all` has a target. The
 * penalty grows with the memory that the generator needs. */
static const struct {
    metric_set any, all;
    double penalty;
    bool needs_pmu; /* The simulated caches cannot tell it from another. */
} uses[SYSTEM] = {
    [DEPENDENT] = {FOR(IPC), .needs_pmu = true},
    [INDEPENDENT] = {.any = UINT32_MAX},
    [LOAD_L1] = {.any = FOR(READS)},
    [STORE_L1] = {.any = FOR(WRITES)},
    [LOAD_L2] = {FOR(D1), .penalty = 0.1},
    [STORE_L2] = {FOR(WRITES) | FOR(D1_WRITE), FOR(D1), .penalty = 0.2},
    [LOAD_LL] = {FOR(L2D) | FOR(LL) | FOR(LL_ACCESSES), 0, 0.5, .needs_pmu = true},
    [STORE_LL] = {FOR(LL_ACCESSES), 0, 0.6, .needs_pmu = true},
    [LOAD_MEMORY] = {FOR(LL), .penalty = 1},
    [STORE_MEMORY] = {FOR(WRITES) | FOR(LL_WRITE), FOR(LL), .penalty = 1.2},
    [CHASE_MEMORY] = {FOR(IPC), FOR(LL), 1, .needs_pmu = true},
    [FETCH_L2] = {FOR(I1), .penalty = 0.1},
    [FETCH_MEMORY] = {FOR(I1), FOR(LL), .penalty = 4},
    [BRANCH] = {.any = FOR(BRANCH)},
};

generator_set ratios_generators(metric_set wanted, meter_id measured_by)
{
    generator_set set = 0;
    for (int id = 0; id < SYSTEM; id++)
        if (wanted & uses[id].any && (wanted & uses[id].all) == uses[id].all &&
            (measured_by == METER_PMU || !uses[id].needs_pmu))
            set |= 1U << id;
    if (wanted & FOR(L2I) && measured_by == METER_PMU)
        set |= 1U << FETCH_MEMORY;
    return set;
}

mix ratios_work(const double shares[GENERATOR_COUNT], double instructions)
{
    mix work;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        work.steps[id] = shares[id] * instructions / generators[id].instructions;
    return work;
}

static void carry_caches_over(meter *measurer)
{
    if (measurer->choose) {
        measurer->choose(measurer);
        measurer->advance(measurer);
    }
}

plant ratios_calibrate(meter *measurer, generator_set usable)
{
    plant model = {.are_shares = true};
    for (int id = 0; id < SYSTEM; id++) {
        if (!generator_in(usable, id))
            continue;
        double alone[GENERATOR_COUNT] = {0};
        alone[id] = 1;
        mix work = ratios_work(alone, CALIBRATION_INSTRUCTIONS);
        measurer->measure(measurer, &work);
        carry_caches_over(measurer);
        reading taken = measurer->measure(measurer, &work);
        model.effects[id] = reading_ratios(&taken);
        model.penalty[id] = uses[id].penalty;
        metric_set lacking = measurer->metrics & ~metrics_present(&model.effects[id]);
        model.usable |= (generator_set)(!lacking && taken.instructions > 0) << id;
    }
    if (measurer->restart)
        measurer->restart(measurer);
    return model;
}

metric_values ratios_invert_ipc(const metric_values *values, metric_set set)
{
    metric_values ratios = metrics_absent();
    for (metric_id id = METRIC_IPC; id < METRIC_COUNT; id++)
        if (metric_in(set, id))
            ratios.of[id] = values->of[id];
    if (!isnan(ratios.of[METRIC_IPC]))
        ratios.of[METRIC_IPC] = 1 / fmax(ratios.of[METRIC_IPC], 0.001);
    return ratios;
}

/* Each try also corrects the length, for the instructions that are not the generators'. */
static metric_values try_shares(void *context, const double shares[GENERATOR_COUNT])
{
    ratio_fitter *self = context;
    self->tried = ratios_work(shares, self->tried_instructions);
    for (int id = 0; id < GENERATOR_COUNT; id++)
        self->tried.steps[id] = round(self->tried.steps[id]);
    reading taken = self->measurer->measure(self->measurer, &self->tried);
    if (taken.instructions > 0)
        self->tried_instructions =
            fmax(self->tried_instructions + self->instructions - taken.instructions,
                 self->instructions / 10);
    return reading_ratios(&taken);
}

static void prefer_last(void *context)
{
    ratio_fitter *self = context;
    self->chosen = self->tried;
    if (self->measurer->choose)
        self->measurer->choose(self->measurer);
}

/* The targets, shifted to cancel the error left by earlier slices, but by at most half the error
 * that still counts as met. */
static metric_values compensated(const ratio_fitter *self, const metric_values *targets)
{
    metric_values aims = *targets;
    for (metric_id id = METRIC_READS; id < METRIC_COUNT && self->measurer->id == METER_MODEL;
         id++) {
        double most = fmax(aims.of[id] * self->method.reach, metrics[id].negligible) / 2;
        double owed = fmax(-most, fmin(self->surplus.of[id] / self->instructions, most));
        aims.of[id] -= owed < aims.of[id] ? owed : aims.of[id];
    }
    return aims;
}

solution ratios_fit(ratio_fitter *self, const metric_values *targets, double instructions,
                    mix *work)
{
    /* The calibration knows nothing of the process's start, or of empty caches. */
    bool is_cold = !self->instructions && self->measurer->restart && self->method.max_tries > 1;
    double overhead = self->instructions ? self->instructions - self->tried_instructions : 0;
    self->tried_instructions = instructions - fmin(fabs(overhead), instructions / 200);
    self->instructions = instructions;
    search method = self->method;
    method.max_tries *= is_cold ? MORE_TRIES_WHEN_COLD : 1;
    method.try = try_shares;
    method.prefer = prefer_last;
    method.context = self;
    metric_values wanted = ratios_invert_ipc(targets, self->measurer->metrics);
    metric_values aims = compensated(self, &wanted);
    solution found = search_solve(&method, &aims);
    if (self->measurer->advance)
        self->measurer->advance(self->measurer);
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (!isnan(found.measured.of[id] - wanted.of[id]))
            self->surplus.of[id] += (found.measured.of[id] - wanted.of[id]) * instructions;
    found.measured = ratios_invert_ipc(&found.measured, self->measurer->metrics);
    *work = self->chosen;
    return found;
}
