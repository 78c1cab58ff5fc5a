#include "cli/synth/load_input.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/run_directory.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "synth/model/cores.h"
#include "synth/model/csv.h"
#include "synth/model/model_file.h"
#include "synth/targets/from_recording.h"
#include "synth/targets/from_trace.h"
#include "synth/targets/phases.h"

/* What --slice aims for by itself. */
enum { FEWEST_TIMED_SLICES = 10, MOST_TIMED_SLICES = 1000, TRACE_SLICES = 50 };
/* A slice is at least two of a recording's usual 10 ms intervals, or a million instructions: in
 * less, the player's own work would show. */
static const double USUAL_SECONDS = 0.1, LEAST_SECONDS = 0.02, LEAST_INSTRUCTIONS = 1e6;

static bool read_recording(metric_series *run, const char *operand,
                           const load_input_options *options, failure *why)
{
    input opened;
    selection chosen = {0};
    bool done = input_open(&opened, operand, &(lookup_options){0}, SYMBOLS_TABLES, why) &&
                selection_make(&chosen, &opened.names, &options->filter, why) &&
                series_of_recording(run, opened.run, &chosen, options->as_demand, why);
    if (done)
        input_print_warnings(&opened);
    selection_free(&chosen);
    input_close(&opened);
    return done;
}

static bool read_trace(metric_series *run, const char *operand, const trace_options *options,
                       const cache_setup *caches, failure *why)
{
    trace_input opened;
    bool done = trace_input_open(&opened, operand, options, NAME_CODE, why) &&
                series_of_trace(run, &opened.source, caches, why);
    if (done)
        trace_input_print_warnings(&opened);
    trace_input_close(&opened);
    return done;
}

static bool read_file(load_model *steps, const char *path, bool *has_caches, failure *why)
{
    failure warning = {0};
    if ((*has_caches = model_file_is_at(path)))
        return model_file_read(steps, path, why);
    if (!csv_read_targets(steps, path, &warning, why))
        return false;
    if (*warning.text)
        message_print("warning: %s", warning.text);
    return true;
}

static bool is_file(const char *operand)
{
    struct stat status;
    const char *dot = operand ? strrchr(operand, '.') : NULL;
    if (operand && stat(operand, &status) == 0)
        return !S_ISDIR(status.st_mode);
    return dot && (strcasecmp(dot, ".csv") == 0 || strcasecmp(dot, ".json") == 0);
}

static bool is_filtered(const load_input_options *options)
{
    const profile_filter *filter = &options->filter;
    return filter->phase || filter->thread || filter->process || filter->from_ns ||
           filter->to_ns != PROFILE_EVERYTHING.to_ns || options->either.trace.window;
}

static void keep_unless_given(cache_setup *read, const cache_setup *kept,
                              const cache_options *given)
{
    *read =
        (cache_setup){given->i1 ? read->i1 : kept->i1, given->d1 ? read->d1 : kept->d1,
                      given->ll ? read->ll : kept->ll, given->policy ? read->policy : kept->policy};
}

bool load_input_read(load_input *result, const char *operand, const load_input_options *options,
                     const cache_setup *caches, failure *why)
{
    either_options either = options->either;
    result->is_file = is_file(operand);
    if (result->is_file && is_filtered(options))
        usage_error("filters are for recordings and traces: edit %s instead", operand);
    either.caches = (cache_options){0}; /* Here they serve every kind of input. */
    bool is_trace = !result->is_file && either_is_trace(operand, &either), has_caches = false;
    if (is_trace)
        either.caches = options->either.caches;
    profile_filter filter = options->filter;
    either_check(&either, is_trace, &filter, &(lookup_options){0});
    cache_setup shapes =
        is_trace ? either.simulation.caches : cache_flags_read(&options->either.caches);
    if (caches)
        keep_unless_given(&shapes, caches, &options->either.caches);
    if (!(is_trace          ? read_trace(&result->run, operand, &either.trace, &shapes, why)
          : result->is_file ? read_file(&result->run.steps, operand, &has_caches, why)
                            : read_recording(&result->run, operand, options, why)))
        return false;
    if (has_caches)
        keep_unless_given(&shapes, &result->run.steps.caches, &options->either.caches);
    result->run.steps.caches = shapes;
    return true;
}

/* Rounds up to 1, 2 or 5 times a power of ten. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value))), digit = value / power;
    return power * (digit <= 1.001 ? 1 : digit <= 2.001 ? 2 : digit <= 5.001 ? 5 : 10);
}

static double usual_length(double whole, bool is_timed)
{
    if (!is_timed)
        return round_up(fmax(whole / TRACE_SLICES / 1.5, LEAST_INSTRUCTIONS));
    double for_short_runs = fmax(whole / FEWEST_TIMED_SLICES / 2, LEAST_SECONDS);
    return round_up(fmax(fmin(USUAL_SECONDS, for_short_runs), whole / MOST_TIMED_SLICES));
}

static positions own_ends(const load_model *steps)
{
    positions ends = {0};
    double end = 0;
    array_each(step, &steps->slices)
        if (!step->has_core || step->core == steps->slices.items->core)
            array_push(&ends, end += slice_length(step));
    return ends;
}

/* Cuts the slices off at `length`. A last slice that loses over half of its length is dropped. */
static void end_by(positions *ends, double length)
{
    if (!ends->count)
        return;
    size_t kept = 0;
    while (kept + 1 < ends->count && ends->items[kept] < length)
        kept++;
    double start = kept ? ends->items[kept - 1] : 0;
    ends->count = kept + (!kept || length - start >= (ends->items[kept] - start) / 2);
    if (ends->count > kept)
        ends->items[kept] = fmin(ends->items[kept], length);
}

positions load_input_ends(const load_input *from, double length, const load_input_options *options)
{
    bool is_timed = model_is_timed(&from->run.steps);
    const char *typed = options->slice;
    if (typed ? strcmp(typed, "phases") == 0 : from->is_file) {
        positions ends =
            typed ? phases_ends(&from->run, is_timed ? LEAST_SECONDS : LEAST_INSTRUCTIONS / 4)
                  : own_ends(&from->run.steps);
        end_by(&ends, length);
        return ends;
    }
    uint64_t units = 0;
    if (typed && (!(is_timed ? units_parse_duration : units_parse_count)(typed, &units) || !units))
        usage_error("--slice cannot be '%s' for this input: give %s, or 'phases'", typed,
                    is_timed ? "a time such as 100ms" : "instructions such as 10M");
    double each =
        typed ? (double)units / (is_timed ? NS_PER_SECOND : 1) : usual_length(length, is_timed);
    double count = length / each * fmax(cores_count(&from->run.steps), 1);
    if (count > MODEL_MAX_SLICES)
        usage_error("that makes %.0f slices, and the limit is %d: give a longer --slice", count,
                    MODEL_MAX_SLICES);
    return series_even_ends(length, each);
}
