#include "analysis/diff/sampled_run.h"

#include <math.h>
#include <strings.h>

#include "base/macros.h"
#include "base/units.h"

/* The same work gives the same count of these. */
static const char *const steady_events[] = {"instructions", "branches", "l1d-accesses",
                                            "page-faults"};

bool sampled_run_drifts(const recording_cost *cost)
{
    if (!cost_has_stream(cost, STREAM_CPU))
        return cost->unit == UNIT_NANOSECONDS;
    for (size_t i = 0; i < COUNT_OF(steady_events); i++)
        if (strcasecmp(cost->label, steady_events[i]) == 0)
            return false;
    return true;
}

bool sampled_run_has_ticks(const recording_cost *cost)
{
    uint32_t by_timer = NOTE_USED_TIMER | NOTE_SWITCHED_OFTEN | NOTE_NO_FREE_SIGNAL;
    return recording_has_note(cost->run, by_timer) && !cost_has_stream(cost, STREAM_HEAP);
}

bool sampled_run_lacks_module(code_names *names, uint32_t module)
{
    const char *path = names->run->modules.items[module].path;
    return path && *path == '/' && !symbols_module_file(code_names_module(names, module));
}

bool sampled_run_lacks_binary(code_names *names)
{
    array_each(location, &names->run->locations)
        if (sampled_run_lacks_module(names, location->module))
            return true;
    return false;
}

uint64_t sampled_run_build(const recording *run, const symbols_function *function,
                           uint32_t module_index)
{
    if (!symbols_is_unnamed(function))
        return 0;
    const recording_module *module = &run->modules.items[module_index];
    if (!module->path) /* Code in no file is made anew by every run. */
        return run->processes.items[0].start_wall_ns | 1;
    return diff_build_of(module->path, module->build_id, module->build_id_size, module->size,
                         module->modified_ns);
}

/* Start-up and the like are counted, but brief and erratic. They are given the variance that they
 * would have if they were sampled at the usual rate. */
static double variance_of_counted(const profile *costs, double counted)
{
    return counted * (costs->cost->unit == UNIT_NANOSECONDS ? NS_PER_MS : 1);
}

/* A row may have had more than its share of what is not sampled, and less than its share of what is
 * inferred. The square root lies between its share and all. Both count as two standard errors. */
static double variance_of_unsampled(const profile *costs, const profile_cost *self)
{
    double all = costs->total.cost - costs->total.counted, own = self->cost - self->counted;
    if (!(all > 0 && own > 0))
        return 0;
    double share = MIN(own / all, 1);
    double lacking = unsampled_total(&costs->unsampled) - costs->unsampled.of[UNSAMPLED_STARTUP];
    return pow((sqrt(share) * lacking + 2 * costs->inferred * (1 - share) * own) / 2, 2);
}

/* The timer samples at the kernel's ticks. Those meet a thread that is often switched out at
 * random, so even one long stretch has the variance of independent samples. */
static double variance_of_ticks(const profile *costs, const profile_cost *self)
{
    return sampled_run_has_ticks(costs->cost) ? self->squares : 0;
}

static diff_cost cost_of_row(arena *memory, const profile *costs, const profile_row *row)
{
    /* How much is not sampled depends on the machine's other work, so all of it may be noise. */
    bool is_remainder = row->counted && row->name != unsampled_row_name(UNSAMPLED_STARTUP);
    return (diff_cost){
        .name = arena_string(memory, row->name),
        .module = row->module ? arena_string(memory, row->module) : NULL,
        .build = row->function && row->module
                     ? sampled_run_build(costs->run, row->function, row->module_index)
                     : 0,
        .cost = row->self.cost,
        .variance = row->variance,
        .assumed_variance = is_remainder ? pow(row->self.cost, 2)
                                         : variance_of_counted(costs, row->self.counted) +
                                               variance_of_unsampled(costs, &row->self) +
                                               variance_of_ticks(costs, &row->self),
        .is_remainder = is_remainder,
    };
}

diff_run sampled_run_make(arena *memory, const profile *costs)
{
    const profile_cost *total = &costs->total;
    double sampled = total->cost - total->counted;
    diff_run run = {
        .total = {.cost = total->cost,
                  .variance = costs->variance,
                  .assumed_variance = variance_of_counted(costs, total->counted)},
        .sample_cost = MAX(sampled > 0 ? total->squares / sampled : 0, costs->cost->grain),
    };
    array_each(row, &costs->rows)
        if (row->self.cost > 0)
            array_push(&run.rows, cost_of_row(memory, costs, row));
    return run;
}
