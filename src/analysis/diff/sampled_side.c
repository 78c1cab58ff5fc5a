#include "analysis/diff/sampled_side.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "analysis/diff/pace.h"
#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"

/* The same work gives the same count of these. */
static const char *const steady_events[] = {"instructions", "branches", "l1d-accesses",
                                            "page-faults"};

bool sampled_side_is_comparable(const recording *old, const recording *new)
{
    return (old->cost_is_time && new->cost_is_time) || strcasecmp(old->event, new->event) == 0;
}

bool sampled_side_lacks_binary(code_names *names)
{
    array_each(location, &names->run->locations) {
        const char *path = names->run->modules.items[location->module].path;
        if (path && *path == '/' &&
            !symbols_module_file(code_names_module(names, location->module)))
            return true;
    }
    return false;
}

static bool has_build(const recording *run, const recording_module *wanted)
{
    array_each(module, &run->modules) {
        if (!wanted->path || !module->path || module->build_id_size != wanted->build_id_size ||
            strcmp(text_base_name(module->path), text_base_name(wanted->path)) != 0)
            continue;
        if (wanted->build_id_size
                ? memcmp(module->build_id, wanted->build_id, wanted->build_id_size) == 0
                : module->size == wanted->size && module->modified_ns == wanted->modified_ns)
            return true;
    }
    return false;
}

typedef struct {
    diff_side *side;
    code_names *names;
    const recording *other;
    bool by_phase;
    selection chosen;
    map rows, location_rows;
} side_builder;

static uint32_t row_named(side_builder *build, const void *identity, const char *name,
                          const char *module)
{
    uint32_t row = map_intern(&build->rows, 0, (uintptr_t)identity, build->side->rows.count);
    if (row == build->side->rows.count)
        array_push(&build->side->rows, (diff_cost){.name = name, .module = module});
    return row;
}

static uint32_t row_of_location(side_builder *build, uint32_t location)
{
    const recording *run = build->names->run;
    const symbols_function *function =
        code_names_location(build->names, location)->frames->function;
    const recording_module *module = &run->modules.items[run->locations.items[location].module];
    if (symbols_is_unnamed(function) && !has_build(build->other, module))
        return row_named(build, NULL, "(unnamed)", NULL);
    return row_named(build, function, function->name, function->module);
}

static uint32_t row_of_phase(side_builder *build, uint32_t index)
{
    const recording_phase *phase = &build->names->run->phases.items[index];
    return row_named(build, phase, phase->path, NULL);
}

static uint32_t row_of(side_builder *build, const recording_sample *sample)
{
    if (build->by_phase)
        return row_of_phase(build, sample->phase);
    uint32_t location = build->names->run->frames.items[sample->stack].location;
    uint32_t row = map_get(&build->location_rows, 0, location);
    if (row == MAP_ABSENT)
        row = map_intern(&build->location_rows, 0, location, row_of_location(build, location));
    return row;
}

/* A sample as one row sees it. One that the filter drops has no row and no cost. */
typedef struct {
    uint32_t row;
    double cost;
} row_sample;

/* Samples come at regular times and not at random, so a row's error comes from where its stretches
 * begin and end. Half the sum of the squared steps between neighbours estimates the variance: about
 * a sample for one long stretch, and the binomial's where rows mix finely. */
static void add_step(diff_side *side, row_sample from, row_sample to)
{
    double step = to.cost - from.cost;
    side->total.variance += step * step / 2;
    if (from.row != MAP_ABSENT)
        side->rows.items[from.row].variance +=
            from.row == to.row ? step * step / 2 : from.cost * from.cost / 2;
    if (to.row != MAP_ABSENT && to.row != from.row)
        side->rows.items[to.row].variance += to.cost * to.cost / 2;
}

static void add_thread(side_builder *build, const recording_thread *thread)
{
    const row_sample nothing = {MAP_ABSENT, 0};
    row_sample last = nothing;
    array_each(sample, &thread->samples) {
        row_sample next = nothing;
        if (selection_takes(&build->chosen, sample)) {
            next = (row_sample){row_of(build, sample), sample->cost};
            build->side->rows.items[next.row].cost += next.cost;
        }
        add_step(build->side, last, next);
        last = next;
    }
    add_step(build->side, last, nothing);
}

/* Start-up and the like are counted, but brief and erratic. They get the variance that they would
 * have if they were sampled. How much is not sampled depends on the machine's other work, so only
 * the total tells whether that grew. */
static void add_counted(side_builder *build, const profile *modules)
{
    diff_side *side = build->side;
    double unit = modules->run->cost_is_time ? NS_PER_MS : 1;
    array_each(counted, &modules->rows) {
        if (!counted->counted)
            continue;
        uint32_t row = build->by_phase ? row_of_phase(build, 0)
                                       : row_named(build, counted->name, counted->name, NULL);
        side->rows.items[row].cost += counted->self.cost;
        bool is_startup = counted->name == unsampled_row_name(UNSAMPLED_STARTUP);
        side->rows.items[row].variance +=
            counted->self.cost *
            MAX(MAX(unit, side->sample_cost), is_startup ? 0 : counted->self.cost);
        side->total.variance += counted->self.cost * unit;
    }
}

/* A row may have had more than its share of what is not sampled, and less than its share of what is
 * inferred. The square root lies between its share and all. Both count as two standard errors. */
static void add_doubt(diff_side *side, const profile *modules)
{
    double sampled = modules->total.cost - modules->total.counted;
    double lacking =
        unsampled_total(&modules->unsampled) - modules->unsampled.of[UNSAMPLED_STARTUP];
    if (!(sampled > 0))
        return;
    array_each(row, &side->rows) {
        double share = MIN(row->cost / sampled, 1);
        double doubt = sqrt(share) * lacking + 2 * modules->inferred * (1 - share) * row->cost;
        row->variance += doubt * doubt / 4;
    }
}

static bool is_steady(const char *event)
{
    for (size_t i = 0; i < COUNT_OF(steady_events); i++)
        if (strcasecmp(event, steady_events[i]) == 0)
            return true;
    return false;
}

static int compare_costs(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

static size_t breadth_of(const recording *run, const selection *chosen, double sampled)
{
    double *costs = memory_allocate(run->locations.count, sizeof *costs);
    selection_each(thread, sample, chosen, run)
        costs[run->frames.items[sample->stack].location] += sample->cost;
    qsort(costs, run->locations.count, sizeof *costs, compare_costs);
    size_t count = 0;
    for (double left = 0.99 * sampled; left > 0 && count < run->locations.count; count++)
        left -= costs[count];
    free(costs);
    return count;
}

static void fill_side(side_builder *build, const profile *modules)
{
    const recording *run = modules->run;
    const selection *chosen = &build->chosen;
    diff_side *side = build->side;
    double sampled = modules->total.cost - modules->total.counted;
    side->total.cost = modules->total.cost;
    side->sample_cost = sampled > 0 ? modules->total.squares / sampled : 0;
    side->drifts = !is_steady(run->event);
    /* The pace is the time that a signal takes, and SIGTRAP takes less. */
    bool is_alike =
        recording_has_note(run, NOTE_USED_TRAP) == recording_has_note(build->other, NOTE_USED_TRAP);
    side->pace = is_alike ? pace_of(run, chosen) : (diff_pace){NAN, NAN};
    side->breadth = breadth_of(run, chosen, sampled);

    array_each(thread, &run->threads)
        if (chosen->threads[thread - run->threads.items])
            add_thread(build, thread);
    /* The total of whole threads is the kernel's count. */
    bool is_counted = !chosen->by_time && !chosen->by_code && !chosen->filter.phase;
    side->total.variance =
        is_counted ? 0 : side->total.variance + side->sample_cost * side->sample_cost;
    add_doubt(side, modules);
    add_counted(build, modules);
}

bool sampled_side_make(diff_side *side, code_names *names, const profile_query *query,
                       const recording *other, failure *why)
{
    *side = (diff_side){0};
    if (names->run->sections_only)
        return fail(why, "it was made with --sections-only, so it has no samples to compare: "
                         "record again without that");
    side_builder build = {
        .side = side, .names = names, .other = other, .by_phase = query->view == VIEW_PHASE};
    profile modules;
    bool made =
        profile_build(&modules, names,
                      &(profile_query){.view = VIEW_MODULE, .filter = query->filter}, why) &&
        selection_make(&build.chosen, names, &query->filter, why);
    if (made)
        fill_side(&build, &modules);
    profile_free(&modules);
    selection_free(&build.chosen);
    map_free(&build.rows);
    map_free(&build.location_rows);
    return made;
}
