#include "analysis/timeline/live/live_profile.h"

#include <string.h>

#include "base/macros.h"

bool live_profile_open(live_profile *live, const char *directory, const symbols_options *options,
                       uint64_t window_ns, failure *why)
{
    *live = (live_profile){.window_ns = window_ns};
    return follower_open(&live->follow, directory, why) &&
           code_names_open(&live->names, live->follow.load.run, directory, options, why);
}

void live_profile_close(live_profile *live)
{
    if (live->names.symbols)
        code_names_close(&live->names);
    follower_close(&live->follow);
    for (size_t i = 0; i < LIVE_LISTS; i++)
        array_free(&live->rows[i]);
    array_free(&live->recent);
    array_free(&live->fresh_costs);
    array_free(&live->fresh);
}

static uint64_t ns_between(int64_t earlier_ns, int64_t later_ns)
{
    return later_ns > earlier_ns ? (uint64_t)later_ns - (uint64_t)earlier_ns : 0;
}

uint64_t live_profile_elapsed_ns(const live_profile *live)
{
    return ns_between(live->follow.start_ns, live->follow.now_ns);
}

uint64_t live_profile_recent_ns(const live_profile *live)
{
    return MIN(live->window_ns, live_profile_elapsed_ns(live));
}

static bool is_recent(const live_profile *live, const followed_sample *sample)
{
    return ns_between(sample->time_ns, live->follow.now_ns) < live->window_ns;
}

static live_row *row_at(live_profile *live, live_list list, size_t index)
{
    while (live->rows[list].count <= index)
        array_push(&live->rows[list], (live_row){0});
    return &live->rows[list].items[index];
}

static void take_sample(void *context, const followed_sample *sample)
{
    live_profile *live = context;
    live->samples++;
    live->cost += sample->cost;
    row_at(live, LIVE_THREADS, sample->thread)->self += sample->cost;
    row_at(live, LIVE_PHASES, sample->phase)->self += sample->cost;
    while (live->fresh_costs.count <= sample->stack)
        array_push(&live->fresh_costs, 0);
    if (live->fresh_costs.items[sample->stack] == 0)
        array_push(&live->fresh, sample->stack);
    live->fresh_costs.items[sample->stack] += sample->cost;
    if (is_recent(live, sample))
        array_push(&live->recent, *sample);
}

/* Makes room in one of the names' tables of pointers for what the recording has gained. */
static void *grow_table(void *pointers, size_t *count, size_t needed)
{
    if (needed > *count) {
        pointers = memory_resize(pointers, needed, sizeof(void *));
        memset((void **)pointers + *count, 0, (needed - *count) * sizeof(void *));
        *count = needed;
    }
    return pointers;
}

static live_row *row_of_function(live_profile *live, const symbols_function *function)
{
    live_row *row = row_at(live, LIVE_FUNCTIONS, function->index);
    row->name = function->name;
    row->module = function->module;
    return row;
}

static live_row *innermost_row(live_profile *live, uint32_t stack)
{
    uint32_t location = live->names.run->frames.items[stack].location;
    return row_of_function(live, code_names_location(&live->names, location)->frames->function);
}

/* The stamp makes a recursion count once. */
static void add_stack(live_profile *live, uint32_t stack, double cost)
{
    const recording_frame *frames = live->names.run->frames.items;
    innermost_row(live, stack)->self += cost;
    live->stamp++;
    for (; stack >= NODE_FIRST; stack = frames[stack].caller) {
        const symbols_location *place = code_names_location(&live->names, frames[stack].location);
        for (uint32_t i = 0; i < place->frame_count; i++) {
            live_row *row = row_of_function(live, place->frames[i].function);
            row->total += row->stamp == live->stamp ? 0 : cost;
            row->stamp = live->stamp;
        }
    }
}

static void describe_owners(live_profile *live)
{
    const recording *run = live->names.run;
    array_each(row, &live->rows[LIVE_THREADS]) {
        const recording_thread *thread = &run->threads.items[row - live->rows[LIVE_THREADS].items];
        *row = (live_row){row->self > 0 ? thread->name : NULL,
                          .pid = run->processes.items[thread->process].pid, .tid = thread->tid,
                          .self = row->self, .total = row->self};
    }
    live_row *phases = live->rows[LIVE_PHASES].items;
    array_each(row, &live->rows[LIVE_PHASES])
        row->total = row->self;
    for (size_t i = live->rows[LIVE_PHASES].count; i-- > 0;) {
        const recording_phase *phase = &run->phases.items[i];
        phases[i].name = phases[i].total > 0 && run->phases.count > 1 ? phase->path : NULL;
        if (phase->parent)
            phases[phase->parent].total += phases[i].total;
    }
}

static void add_up_recent(live_profile *live)
{
    for (size_t i = 0; i < LIVE_LISTS; i++)
        array_each(row, &live->rows[i])
            row->recent = 0;
    live->recent_cost = 0;
    size_t kept = 0;
    array_each(sample, &live->recent) {
        if (!is_recent(live, sample))
            continue;
        live->recent_cost += sample->cost;
        innermost_row(live, sample->stack)->recent += sample->cost;
        row_at(live, LIVE_PHASES, sample->phase)->recent += sample->cost;
        live_row *thread = row_at(live, LIVE_THREADS, sample->thread);
        thread->recent += sample->cost;
        thread->phase = sample->phase ? live->names.run->phases.items[sample->phase].path : NULL;
        live->recent.items[kept++] = *sample;
    }
    live->recent.count = kept;
}

void live_profile_update(live_profile *live)
{
    code_names *names = &live->names;
    follower_look(&live->follow);
    follower_read(&live->follow, take_sample, live);
    names->modules = grow_table(names->modules, &live->named_modules, names->run->modules.count);
    names->locations =
        grow_table(names->locations, &live->named_locations, names->run->locations.count);
    array_each(stack, &live->fresh) {
        add_stack(live, *stack, live->fresh_costs.items[*stack]);
        live->fresh_costs.items[*stack] = 0;
    }
    live->fresh.count = 0;
    describe_owners(live);
    add_up_recent(live);
}
