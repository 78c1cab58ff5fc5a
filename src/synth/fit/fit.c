#include "synth/fit/fit.h"

#include <math.h>
#include <sched.h>

#include "perf/counter_plan.h"
#include "synth/fit/ratios.h"
#include "synth/fit/times.h"
#include "synth/playing.h"

/* A slice measured in seconds is fitted as if it had this many instructions. Only the resulting
 * proportions are used. */
static const double TRIAL_INSTRUCTIONS = 5e7;
/* The resident bytes of an emitted load with no work: the C library and the player. */
static const double PLAYER_RESIDENT = 1.5 * (1 << 20);
/* Below this many last-level misses in 1,000 instructions, meeting the rss target matters more than
 * meeting the misses. */
static const double FEW_MISSES = 0.5;

typedef struct {
    load_model *model;
    const fit_options *options;
    fit_report *report;
    metric_set wanted;
    plant ratio_plant;
    ratio_fitter ratios;
    time_fitter times;
    traffic_fitter traffic;
    case_base cases[METER_COUNT];
} fitting;

/* A trace's targets were simulated, and only the same simulation can meet them. */
static meter_id best_meter(const load_model *model, metric_set wanted)
{
    if (model->source != SOURCE_TRACE && wanted & metrics_with_events() &&
        counter_plan_has_pmu(&counter_real_kernel))
        return METER_PMU;
    return wanted & MODEL_METRICS || !model_is_timed(model) ? METER_MODEL : METER_OS;
}

static double highest_target(const load_model *model, metric_id id)
{
    double highest = NAN;
    array_each(slice, &model->slices)
        highest = fmax(highest, model_own_targets(slice).of[id]);
    return highest;
}

/* Leaves out the large areas where they would be most of the memory, for next to no misses. */
static generator_set affordable(const load_model *model, generator_set usable)
{
    double resident = highest_target(model, METRIC_RSS);
    bool misses_matter = highest_target(model, METRIC_LL) > FEW_MISSES;
    for (int id = 0; id < SYSTEM; id++) {
        areas needed = meter_areas(&model->caches, 1U << id);
        bool matters = misses_matter && generators[id].area == AREA_MEMORY;
        if (!matters && areas_bytes(&needed) > HUGE_PAGE && (double)areas_bytes(&needed) > resident)
            usable &= ~(1U << id);
    }
    return usable;
}

static search method_for(fitting *self, meter_id id)
{
    const meter_kind *kind = &meter_kinds[id];
    const fit_options *options = self->options;
    const cache_setup *caches = &self->model->caches;
    arena memory = {0};
    if (options->case_directory)
        cases_open(&self->cases[id], options->case_directory,
                   arena_format(&memory, "%s meter; caches %s %s %s, policy %d", kind->name,
                                cache_shape_text(&memory, caches->i1),
                                cache_shape_text(&memory, caches->d1),
                                cache_shape_text(&memory, caches->ll), caches->policy));
    arena_free(&memory);
    return (search){.tolerance = options->tolerance > 0 ? options->tolerance : kind->tolerance,
                    .reach = kind->reach,
                    .max_tries = options->without_pid ? 1 : kind->max_tries,
                    .cases = options->case_directory ? &self->cases[id] : NULL};
}

static bool prepare_ratios(fitting *self, failure *why)
{
    const load_model *model = self->model;
    if (model->meter == METER_OS)
        return model_is_timed(model) ||
               fail(why, "the os meter cannot fit a trace, which has no times: use --meter model");
    metric_set offered = model->meter == METER_PMU ? metrics_with_events() : MODEL_METRICS;
    generator_set usable =
        affordable(model, ratios_generators(self->wanted & offered, model->meter));
    failure cause;
    self->ratios.measurer = model->meter == METER_PMU
                                ? meter_of_pmu(&model->caches, usable, self->wanted, &cause)
                                : meter_of_model(&model->caches);
    if (!self->ratios.measurer)
        return fail(why, "the pmu meter does not work here (%s): use --meter model", cause.text);
    self->ratio_plant = ratios_calibrate(self->ratios.measurer, usable);
    self->ratios.method = method_for(self, model->meter);
    self->ratios.method.model = &self->ratio_plant;
    return true;
}

static bool prepare_times(fitting *self, failure *why)
{
    generator_set used = 1U << DEPENDENT | 1U << SYSTEM | 1U << FAULTS;
    array_each(slice, &self->model->slices) {
        for (int id = 0; id < SYSTEM; id++)
            used |= (generator_set)(slice->steps[id] > 0) << id;
    }
    self->times.measurer = meter_of_os(&self->model->caches, used, why);
    if (!self->times.measurer)
        return false;
    cpu_set_t allowed;
    self->times.cores =
        sched_getaffinity(0, sizeof allowed, &allowed) ? MAX_THREADS : CPU_COUNT(&allowed);
    self->times.method = method_for(self, METER_OS);
    areas walked = meter_areas(&self->model->caches, used);
    self->times.least_resident = PLAYER_RESIDENT + (double)areas_bytes(&walked);
    times_calibrate(&self->times, used, metric_in(self->wanted, METRIC_RSS));
    traffic_fit_start(&self->traffic, self->model, self->options->scratch);
    return true;
}

static void add_solution(fitting *self, const solution *found, const metric_values *targets,
                         metric_id first, metric_id end, double weight)
{
    fit_report *report = self->report;
    report->searches += found->tries > 0;
    report->tries += found->tries;
    report->reused_cases += found->reused_case;
    report->replaced_cases += found->replaced_case;
    for (metric_id id = first; id < end; id++) {
        report->verdicts[id].meter = metric_is_ratio(id) ? self->model->meter : METER_OS;
        verdict_add(&report->verdicts[id], id, weight, targets->of[id], found->measured.of[id],
                    metric_in(found->out_of_reach, id));
    }
}

/* Leaves the slice's steps as those of its instructions, or as proportions if it lasts a time. */
static void fit_ratios(fitting *self, model_slice *slice)
{
    metric_values targets = model_own_targets(slice);
    double instructions = slice->instructions
                              ? (double)slice->instructions * (1 - slice->background_share)
                              : TRIAL_INSTRUCTIONS;
    mix work = {.steps[DEPENDENT] = round(instructions / generators[DEPENDENT].instructions)};
    double weight =
        slice->instructions ? instructions : slice->seconds * playing_cpu(slice, &targets);
    solution found = {.measured = metrics_absent()};
    if (self->ratios.measurer && self->ratios.measurer->metrics & metrics_present(&targets) &&
        self->ratio_plant.usable && instructions >= 1 && weight > 0)
        found = ratios_fit(&self->ratios, &targets, instructions, &work);
    for (int id = 0; id < GENERATOR_COUNT; id++)
        slice->steps[id] = (uint64_t)work.steps[id];
    slice->sleep = 0;
    slice->memory = 0;
    slice->traffic = (traffic){0};
    if (weight > 0) /* An idle slice has no ratios. */
        add_solution(self, &found, &targets, METRIC_IPC, METRIC_COUNT, weight);
}

static void fit_times(fitting *self, model_slice *slice)
{
    metric_values targets = model_own_targets(slice), aims = targets;
    if (playing_cpu(slice, &targets) > 0)
        aims.of[METRIC_CPU] = fmax(playing_cpu(slice, &targets) - slice->withheld, 0);
    mix proportions = {0};
    for (int id = 0; id < SYSTEM; id++)
        proportions.steps[id] = (double)slice->steps[id];
    proportions.steps[DEPENDENT] += mix_instructions(&proportions) == 0;
    traffic_cost taken = traffic_fit(&self->traffic, &targets, slice);
    solution found = times_fit(&self->times, &aims, &proportions, taken, slice);
    found.measured.of[METRIC_CPU] += slice->withheld;
    for (metric_id id = METRIC_READ_BYTES; id <= METRIC_SWITCHES; id++) {
        found.measured.of[id] = targets.of[id] * taken.reached;
        found.out_of_reach |= (metric_set)(taken.reached < 1) << id;
    }
    add_solution(self, &found, &targets, 0, METRIC_SWITCHES + 1, slice->seconds);
}

typedef struct {
    bool (*prepare)(fitting *self, failure *why);
    void (*fit)(fitting *self, model_slice *slice);
} stage;

static bool run_stage(fitting *self, stage steps, double from, double to, failure *why)
{
    double start = clock_seconds(CLOCK_MONOTONIC);
    if (!steps.prepare(self, why))
        return false;
    double calibrated = clock_seconds(CLOCK_MONOTONIC);
    size_t count = self->model->slices.count;
    stage_progress part = stage_progress_part(self->options->progress, from, to);
    for (size_t i = 0; i < count; i++) {
        stage_progress_report(part, (double)i / (double)count);
        steps.fit(self, &self->model->slices.items[i]);
    }
    self->report->calibration_seconds += calibrated - start;
    self->report->fitting_seconds += clock_seconds(CLOCK_MONOTONIC) - calibrated;
    return true;
}

bool fit_model(load_model *model, const fit_options *options, fit_report *report, failure *why)
{
    *report = (fit_report){0};
    fitting self = {model, options, report, .wanted = model_metrics(model)};
    if (!self.wanted)
        return fail(why, "there are no targets to fit: give a slice some, such as cpu");
    model->meter = options->meter == METER_COUNT ? best_meter(model, self.wanted) : options->meter;
    double part = model->meter == METER_OS ? 0 : model_is_timed(model) ? 0.5 : 1;
    bool done = run_stage(&self, (stage){prepare_ratios, fit_ratios}, 0, part, why);
    if (self.ratios.measurer)
        self.ratios.measurer->free(self.ratios.measurer);
    if (done && model_is_timed(model))
        done = run_stage(&self, (stage){prepare_times, fit_times}, part, 1, why);
    fail(&report->untried, "%s", self.traffic.unavailable.text);
    traffic_fit_stop(&self.traffic);
    if (self.times.measurer)
        self.times.measurer->free(self.times.measurer);
    /* Give it one step at least, or a model of very short slices would look unfitted. */
    if (!playing_has_work(model))
        model->slices.items->steps[INDEPENDENT] = 1;
    for (meter_id id = 0; id < METER_COUNT; id++) {
        if (done)
            cases_save(&self.cases[id], &report->unsaved);
        cases_free(&self.cases[id]);
    }
    return done;
}
