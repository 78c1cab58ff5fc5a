#include "synth/fit/times.h"

#include <math.h>

#include "synth/runtime/resident.h"

/* The amounts are cores. The first stands for the whole mix in user mode. */
enum { USER = DEPENDENT };

void times_calibrate(time_fitter *self, generator_set used, bool grows)
{
    enum { STEPS = 1000000 };
    for (int id = 0; id < GENERATOR_COUNT; id++) {
        mix alone = {0};
        alone.steps[id] = STEPS;
        if (generator_in(used, id))
            self->step_seconds[id] =
                self->measurer->measure(self->measurer, &alone).counts.of[METRIC_CPU] / STEPS;
    }
    for (int is_huge = 0; grows && is_huge < 2; is_huge++)
        self->growth_costs[is_huge] = meter_cost_of_growth(is_huge);
    self->resident = self->least_resident;
    self->model.effects[USER].of[METRIC_CPU] = 1;
    self->model.effects[SYSTEM] = (metric_values){{[METRIC_CPU] = 1, [METRIC_SYSTEM] = 1}};
    self->model.effects[FAULTS] = self->model.effects[SYSTEM];
    self->model.effects[FAULTS].of[METRIC_FAULTS] = 1 / self->step_seconds[FAULTS];
}

static mix work_for(const time_fitter *self, const double cores[GENERATOR_COUNT])
{
    mix work = mix_scaled(&self->unit, cores[USER] * self->seconds);
    for (int id = SYSTEM; id < GENERATOR_COUNT; id++)
        work.steps[id] = cores[id] * self->seconds / self->step_seconds[id];
    return work;
}

static metric_values try_cores(void *context, const double cores[GENERATOR_COUNT])
{
    time_fitter *self = context;
    mix work = work_for(self, cores);
    metric_values rates = self->model.constant;
    if (mix_instructions(&work) == 0)
        return rates;
    reading taken = self->measurer->measure(self->measurer, &work);
    for (metric_id id = 0; id < METRIC_RSS; id++)
        rates.of[id] += taken.counts.of[id] / self->seconds;
    return rates;
}

static void prepare(time_fitter *self, const metric_values *targets, const mix *proportions)
{
    double seconds = 0;
    for (int id = 0; id < SYSTEM; id++)
        seconds += proportions->steps[id] * self->step_seconds[id];
    self->unit = mix_scaled(proportions, 1 / seconds);

    double before = self->resident;
    self->resident = fmax(targets->of[METRIC_RSS], self->least_resident);
    double growth = fmax(self->resident - before, 0);
    double faults = fmax(targets->of[METRIC_FAULTS], 0) * self->seconds;
    double small = resident_small_part(growth, faults), huge = resident_huge_part(growth, faults);
    for (metric_id id = 0; id < METRIC_RSS; id++)
        self->model.constant.of[id] =
            (self->growth_costs[0].of[id] * small + self->growth_costs[1].of[id] * huge) /
            self->seconds;
    self->model.usable = (targets->of[METRIC_CPU] > 0) << USER |
                         (targets->of[METRIC_SYSTEM] > 0) << SYSTEM |
                         (targets->of[METRIC_FAULTS] > 0) << FAULTS;
    self->method.model = &self->model;
    self->method.try = try_cores;
    self->method.context = self;
}

/* With more threads than cores, they wait for each other the more, the busier the cores are. */
static double sleep_of(const time_fitter *self, const model_slice *slice, double cpu)
{
    double crowding = fmax((double)slice->threads / self->cores - 1, 0);
    double awake = cpu / slice->threads * (1 + crowding * pow(cpu / self->cores, 2));
    return slice->seconds * fmax(1 - awake, 0);
}

solution times_fit(time_fitter *self, const metric_values *targets, const mix *proportions,
                   traffic_cost taken, model_slice *slice)
{
    self->seconds = slice->seconds;
    prepare(self, targets, proportions);
    self->model.constant.of[METRIC_CPU] += taken.cpu;
    self->model.constant.of[METRIC_SYSTEM] += taken.cpu;

    /* Without a target for cpu, the cores are still a limit to the faults. */
    double most = fmin(self->cores, slice->threads);
    metric_values limits = {{[METRIC_CPU] = most,
                             [METRIC_SYSTEM] = most,
                             [METRIC_FAULTS] = most / self->step_seconds[FAULTS]}};
    metric_values aims = metrics_absent();
    metric_set too_high = 0;
    for (metric_id id = 0; id < METRIC_RSS; id++) {
        aims.of[id] = targets->of[id] > limits.of[id] ? limits.of[id] : targets->of[id];
        too_high |= (metric_set)(targets->of[id] > limits.of[id] * (1 + self->method.reach)) << id;
    }
    solution found = metrics_present(&aims) ? search_solve(&self->method, &aims)
                                            : (solution){.measured = self->model.constant};
    found.measured.of[METRIC_RSS] = self->resident;
    found.out_of_reach |= too_high | (self->resident > targets->of[METRIC_RSS]) << METRIC_RSS;

    mix work = work_for(self, found.amounts);
    if (targets->of[METRIC_FAULTS] > 0)
        work.steps[FAULTS] += self->model.constant.of[METRIC_FAULTS] * self->seconds;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        slice->steps[id] = (uint64_t)fmin(round(work.steps[id]), 0x1p53);
    bool is_met = !isnan(aims.of[METRIC_CPU]) && !metric_in(found.out_of_reach, METRIC_CPU);
    double cpu = (is_met ? aims : found.measured).of[METRIC_CPU] + slice->withheld;
    slice->sleep =
        fmax(sleep_of(self, slice, cpu) - taken.blocked / slice->threads * slice->seconds, 0);
    slice->memory = targets->of[METRIC_RSS] > 0 ? (uint64_t)targets->of[METRIC_RSS] : 0;
    return found;
}
