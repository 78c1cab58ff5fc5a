#include "cli/common/either_input.h"

#include <fnmatch.h>

#include "analysis/run_directory.h"
#include "cli/common/message.h"
#include "output/json.h"

/* The first that was given, or NULL. */
static const char *find_trace_flag(const either_options *options)
{
    const cache_options *caches = &options->caches;
    return options->cost < MEASURE_COUNT ? "cost"
           : options->trace.window       ? "window"
           : options->trace.variable     ? "variable"
           : options->trace.types.count  ? "type"
           : caches->i1                  ? "i1"
           : caches->d1                  ? "d1"
           : caches->ll                  ? "ll"
           : caches->policy              ? "policy"
                                         : NULL;
}

static const char *find_recording_flag(const profile_filter *filter)
{
    profile_filter unset = PROFILE_EVERYTHING;
    return filter->module                 ? "module"
           : filter->rank                 ? "rank"
           : filter->cpu != unset.cpu     ? "cpu"
           : filter->from_ns              ? "from"
           : filter->to_ns != unset.to_ns ? "to"
                                          : NULL;
}

bool either_is_trace(const char *operand, const either_options *options)
{
    if (!operand && find_trace_flag(options))
        return true;
    failure ignored;
    char *newest = operand ? NULL : run_directory_find_newest(NULL, &ignored);
    const run_kind *kind = operand || newest ? run_directory_kind(operand ?: newest) : NULL;
    free(newest);
    if (kind || !operand)
        return kind == &run_trace;
    return find_trace_flag(options) || fnmatch("*.trace", operand, 0) == 0;
}

void either_check(either_options *options, bool is_trace, profile_filter *filter,
                  const lookup_options *lookup)
{
    bool has_recording_cost = options->cost >= MEASURE_COUNT && options->cost != NOT_CHOSEN;
    if (has_recording_cost && is_trace)
        usage_error("that --cost is for recordings: a trace has " MEASURE_NAMES);
    if (options->cost < MEASURE_COUNT && !is_trace)
        usage_error("that --cost is for traces: leave it out, or make one with 'sect trace'");
    if (has_recording_cost)
        filter->cost = options->cost - MEASURE_COUNT;
    const char *misfit = is_trace ? find_recording_flag(filter) : find_trace_flag(options);
    if (misfit && is_trace)
        usage_error("--%s is for recordings: filter a trace with --phase, --thread, --process, "
                    "--function or --window",
                    misfit);
    if (misfit)
        usage_error("--%s is for traces: leave it out, or make one with 'sect trace'", misfit);
    input_check_filter(filter);
    if (!is_trace)
        return;

    trace_options *taken = &options->trace;
    taken->phase = filter->phase;
    taken->thread = filter->thread;
    taken->process = filter->process;
    taken->function = filter->function;
    taken->lookup = *lookup;
    options->cost = options->cost == NOT_CHOSEN ? MEASURE_INSTRUCTIONS : options->cost;
    options->simulation.with_branches = options->cost == MEASURE_BRANCH_MISSES;
    trace_input_check(taken);
    options->simulation.caches = cache_flags_read(&options->caches);
}

bool either_trace_costs(stack_costs *costs, trace_input *opened, const either_options *options,
                        trace_stack_detail detail, const char *function, failure *why)
{
    trace_costs_query query = {detail, function, options->cost, options->simulation};
    bool done = stack_costs_of_trace(costs, &opened->source, &query, why);
    costs->caches = cache_flags_describe(&costs->memory, &options->simulation.caches);
    costs->part = trace_input_part(&costs->memory, opened);
    return done;
}

void either_add_json(json_t *head, const either_options *options)
{
    json_put_text(head, "cost", measures[options->cost].key);
    json_put_text(head, "unit", cost_unit_name(UNIT_COUNT));
    json_put_text(head, "basis", measure_basis(options->cost));
    json_object_set_new(head, "caches", cache_flags_json(&options->simulation.caches));
}
