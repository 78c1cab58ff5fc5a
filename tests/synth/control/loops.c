/* The pmu meter's control, against a simulated machine whose generators disturb one another. */
#include <criterion/criterion.h>
#include <math.h>

#include "support/random.h"
#include "synth/steering.h"

#define FOR(id) (1U << METRIC_##id)
enum { COUNTED = FOR(IPC) | FOR(D1) | FOR(I1) | FOR(LL) | FOR(BRANCH), SLICES = 60 };

/* Alone: cycles an instruction, and misses in 1,000. */
static const struct {
    double cycles, d1, i1, ll, branch;
} alone[GENERATOR_COUNT] = {
    [DEPENDENT] = {.cycles = 2.8},
    [INDEPENDENT] = {.cycles = 0.25},
    [LOAD_L2] = {0.9, .d1 = 410},
    [LOAD_LL] = {2.5, 440, .ll = 12},
    [LOAD_MEMORY] = {7, 444, .ll = 350},
    [CHASE_MEMORY] = {80, 307, .ll = 270},
    [FETCH_L2] = {5, .i1 = 800, .branch = 9},
    [FETCH_MEMORY] = {150, .i1 = 870, .ll = 800, .branch = 300},
    [BRANCH] = {3, .branch = 155},
};

typedef struct {
    meter base;
    uint64_t seed;
    double noise, coupling;
} machine;

/* In a mix, misses overlap with other work, streams evict each other's lines, and code misses bring
 * wrong branches. None of that shows in a generator alone. */
static metric_values true_ratios(const machine *self, const mix *work)
{
    double share[GENERATOR_COUNT], cycles = 0, d1 = 0, i1 = 0, ll = 0, branch = 0, squares = 0;
    for (int id = 0; id < GENERATOR_COUNT; id++) {
        share[id] = work->steps[id] * generators[id].instructions / mix_instructions(work);
        cycles += share[id] * alone[id].cycles;
        d1 += share[id] * alone[id].d1;
        i1 += share[id] * alone[id].i1;
        ll += share[id] * alone[id].ll;
        branch += share[id] * alone[id].branch;
        squares += share[id] * share[id];
    }
    double mixed = self->coupling * sqrt(fmax(1 - squares, 0));
    metric_values ratios = metrics_absent();
    ratios.of[METRIC_IPC] = cycles * (1 - 0.25 * mixed);
    ratios.of[METRIC_D1] = d1 * (1 + 0.3 * mixed) + 0.1 * i1 * mixed;
    ratios.of[METRIC_I1] = i1 * (1 - 0.35 * mixed);
    ratios.of[METRIC_LL] = ll + 0.3 * mixed * ll * d1 / (d1 + 2 * ll + 1e-9);
    ratios.of[METRIC_BRANCH] = branch + 0.1 * i1 * mixed;
    return ratios;
}

static double uniform(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)random_below(seed, 1 << 20) / (1 << 20);
}

static reading measure(meter *base, const mix *work)
{
    machine *self = (machine *)base;
    reading taken = {mix_instructions(work), true_ratios(self, work)};
    for (metric_id id = METRIC_IPC; id < METRIC_COUNT; id++)
        taken.counts.of[id] *= taken.instructions / (id == METRIC_IPC ? 1 : 1000) *
                               (1 + uniform(&self->seed, -self->noise, self->noise));
    return taken;
}

static machine new_machine(double noise)
{
    return (machine){{METER_PMU, COUNTED, .measure = measure}, 7, noise, 1};
}

static metric_values random_targets(uint64_t *seed)
{
    metric_values targets = metrics_absent();
    targets.of[METRIC_IPC] = uniform(seed, 0.6, 1.4);
    targets.of[METRIC_D1] = uniform(seed, 15, 40);
    targets.of[METRIC_I1] = uniform(seed, 4, 15);
    targets.of[METRIC_LL] = uniform(seed, 1, 5);
    targets.of[METRIC_BRANCH] = uniform(seed, 4, 10);
    return targets;
}

/* Judged without noise, and by the machine rather than by what the fit says. */
static double worst_error(const machine *real, const mix *work, const metric_values *targets)
{
    metric_values cycles = true_ratios(real, work), truth = ratios_invert_ipc(&cycles, COUNTED);
    double worst = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        worst = fmax(worst, fabs(truth.of[id] / targets->of[id] - 1));
    return worst;
}

typedef struct {
    double worst, mean_worst;
    unsigned tries, replaced;
} result;

static result fit_slices(machine *real, unsigned max_tries, case_base *cases)
{
    plant model = ratios_calibrate(&real->base, ratios_generators(COUNTED, METER_PMU));
    const meter_kind *kind = &meter_kinds[METER_PMU];
    ratio_fitter fitter = {
        &real->base, .method = {&model, kind->tolerance, kind->reach, max_tries, .cases = cases}};
    result all = {0};
    for (uint64_t slice = 0, seed = 3; slice < SLICES; slice++) {
        metric_values targets = random_targets(&seed);
        mix work;
        solution found = ratios_fit(&fitter, &targets, 5e7, &work);
        all.worst = fmax(all.worst, worst_error(real, &work, &targets));
        all.mean_worst += worst_error(real, &work, &targets) / SLICES;
        all.tries += found.tries;
        all.replaced += found.replaced_case;
    }
    return all;
}

Test(loops, converge_on_all_five_where_least_squares_alone_is_far_off)
{
    machine real = new_machine(0.015);
    cr_assert_gt(fit_slices(&real, 1, NULL).mean_worst, 0.1);
    result closed = fit_slices(&real, meter_kinds[METER_PMU].max_tries, NULL);
    cr_assert_lt(closed.worst, 0.05, "%g", closed.worst);
}

Test(loops, cases_save_tries_and_save_more_the_second_time)
{
    machine real = new_machine(0.005);
    case_base cases = {0};
    result without = fit_slices(&real, 6, NULL), first = fit_slices(&real, 6, &cases),
           second = fit_slices(&real, 6, &cases);
    cr_assert_lt(first.tries, without.tries * 0.8, "%u against %u", first.tries, without.tries);
    cr_assert_lt(second.tries, SLICES * 1.3, "%u", second.tries);
    cr_assert_lt(second.worst, 0.05);
    cr_assert_eq(cases.cases.count, SLICES);
    cases_free(&cases);
}

Test(loops, stale_cases_are_replaced)
{
    machine real = new_machine(0.005);
    case_base cases = {0};
    fit_slices(&real, 6, &cases);
    real.coupling = 0;
    result changed = fit_slices(&real, 6, &cases), again = fit_slices(&real, 6, &cases);
    cr_assert_eq(changed.replaced, SLICES);
    cr_assert_lt(changed.worst, 0.05);
    cr_assert_lt(again.replaced, SLICES / 10);
    cr_assert_lt(again.tries, SLICES * 1.3);
    cases_free(&cases);
}

/* Gives the mean of the worst errors in the later half of the periods. */
static double steer_for(controller *loops, machine *real, const metric_values *targets, mix *work,
                        unsigned periods)
{
    double sum = 0;
    for (unsigned period = 0; period < periods; period++) {
        reading taken = mix_instructions(work) > 0 ? measure(&real->base, work) : (reading){0};
        controller_steer(loops, &taken, targets, work);
        sum += period >= periods / 2 ? worst_error(real, work, targets) : 0;
    }
    return 2 * sum / periods;
}

Test(loops, steering_follows_slices_and_a_machine_that_changes)
{
    machine real = new_machine(0.04);
    controller loops;
    mix work = {0};
    controller_start(&loops, &real.base, ratios_generators(COUNTED, METER_PMU));
    for (uint64_t slice = 0, seed = 5; slice < SLICES; slice++) {
        metric_values targets = random_targets(&seed);
        real.coupling = slice < SLICES / 2 ? 1 : 0.3;
        double error = steer_for(&loops, &real, &targets, &work, 20);
        cr_assert_lt(error, 0.05, "%g in slice %d", error, (int)slice);
    }
}

Test(loops, a_long_unreachable_target_winds_nothing_up)
{
    machine real = new_machine(0.01);
    controller loops;
    mix work = {0};
    uint64_t seed = 9;
    metric_values usual = random_targets(&seed), absurd = usual;
    absurd.of[METRIC_IPC] = 12;
    controller_start(&loops, &real.base, ratios_generators(COUNTED, METER_PMU));
    cr_assert_gt(steer_for(&loops, &real, &absurd, &work, 1000), 0.5);
    cr_assert(metric_in(regulator_out_of_reach(&loops.loops), METRIC_IPC));
    double error = steer_for(&loops, &real, &usual, &work, 16);
    cr_assert_lt(error, 0.05, "%g", error);
}
