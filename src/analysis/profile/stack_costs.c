#include "analysis/profile/stack_costs.h"

#include <math.h>

#include "analysis/profile/builder.h"
#include "base/macros.h"

void stack_costs_walk(const stack_costs *costs, uint32_t node, stack_steps *steps)
{
    steps->count = 0;
    for (; node; node = costs->nodes.items[node].caller) {
        const stack_place *place = &costs->places.items[costs->nodes.items[node].place];
        for (uint32_t i = 0; i < place->code->frame_count; i++)
            array_push(steps, (stack_step){place, &place->code->frames[i]});
    }
    for (size_t i = 0; i < steps->count / 2; i++) {
        stack_step inner = steps->items[i];
        steps->items[i] = steps->items[steps->count - 1 - i];
        steps->items[steps->count - 1 - i] = inner;
    }
}

void stack_costs_free(stack_costs *costs)
{
    array_free(&costs->columns);
    array_free(&costs->places);
    array_free(&costs->nodes);
    array_free(&costs->entries);
    array_free(&costs->calls);
    arena_free(&costs->memory);
}

typedef struct {
    stack_costs *costs;
    code_names *names;
    const recording *run;
    stack_module *modules; /* One for each of the recording's. */
    uint32_t *frame_nodes;
    map places, entries;
    double exact[MAX_COST_COLUMNS]; /* The total so far, before rounding. */
} gatherer;

static uint32_t add_node(stack_costs *costs, uint32_t caller, uint32_t place)
{
    array_push(&costs->nodes, (stack_node){caller, place});
    return costs->nodes.count - 1;
}

uint32_t stack_costs_add_stand_in(stack_costs *costs, const char *name)
{
    symbols_function *function = arena_allocate(&costs->memory, 1, sizeof *function);
    *function = (symbols_function){.index = UINT32_MAX, .name = name};
    symbols_location *code =
        arena_allocate(&costs->memory, 1, sizeof *code + sizeof(symbols_frame));
    code->frames[code->frame_count++].function = function;
    array_push(&costs->places, (stack_place){.code = code});
    return add_node(costs, 0, costs->places.count - 1);
}

static const stack_module *module_of(gatherer *all, uint32_t index)
{
    const recording_module *module = &all->run->modules.items[index];
    all->modules[index] = (stack_module){
        {module->path, module->build_id, module->build_id_size, module->size, module->modified_ns},
        code_names_module(all->names, index)};
    return &all->modules[index];
}

static uint32_t place_of(gatherer *all, uint32_t location)
{
    const recording_location *at = &all->run->locations.items[location];
    uint32_t place = map_intern(&all->places, 0, location, all->costs->places.count);
    if (place == all->costs->places.count)
        array_push(&all->costs->places, (stack_place){code_names_location(all->names, location),
                                                      module_of(all, at->module), at->address});
    return place;
}

static void add_nodes(gatherer *all, const selection *chosen)
{
    const recording *run = all->run;
    bool *needed = memory_allocate(run->frames.count, sizeof *needed);
    selection_each(thread, sample, chosen, run)
        needed[sample->stack] = true;
    for (size_t i = run->frames.count; i-- > NODE_FIRST;)
        needed[run->frames.items[i].caller] |= needed[i];

    array_push(&all->costs->nodes, (stack_node){0});
    if (needed[NODE_CUT] && recording_has_flag(run, PROCESS_STACKS))
        all->frame_nodes[NODE_CUT] = stack_costs_add_stand_in(all->costs, "(cut)");
    for (size_t i = NODE_FIRST; i < run->frames.count; i++) {
        const recording_frame *frame = &run->frames.items[i];
        if (needed[i])
            all->frame_nodes[i] = add_node(all->costs, all->frame_nodes[frame->caller],
                                           place_of(all, frame->location));
    }
    free(needed);
}

/* It rounds the running total and not each part, so that the errors do not add up. */
static void add_to_column(gatherer *all, stack_entry *entry, size_t column, double cost)
{
    uint64_t *total = &all->costs->total.of[column];
    all->exact[column] += MAX(cost, 0);
    uint64_t part = (uint64_t)round(MIN(all->exact[column], (double)INT64_MAX)) - *total;
    entry->self.of[column] += part;
    *total += part;
}

static void add_cost(gatherer *all, stack_entry *entry, const profile_cost *cost)
{
    size_t column = 0;
    add_to_column(all, entry, column++, cost->cost);
    if (all->run->cost_is_time)
        add_to_column(all, entry, column++, cost->system);
    add_to_column(all, entry, column, cost->samples);
}

static stack_entry *entry_of(gatherer *all, const recording_thread *thread,
                             const recording_sample *sample)
{
    stack_costs *costs = all->costs;
    const recording *run = all->run;
    uint32_t index =
        map_intern(&all->entries, thread - run->threads.items,
                   (uint64_t)sample->phase << 32 | sample->stack, costs->entries.count);
    if (index == costs->entries.count) {
        const char *phase = sample->phase ? run->phases.items[sample->phase].path : NULL;
        array_push(&costs->entries,
                   (stack_entry){
                       .node = all->frame_nodes[sample->stack],
                       .labels = {[LABEL_PROCESS] = run->processes.items[thread->process].program,
                                  [LABEL_THREAD] = thread->name,
                                  [LABEL_TID] = arena_format(&costs->memory, "%d", thread->tid),
                                  [LABEL_PHASE] = phase},
                   });
    }
    return &costs->entries.items[index];
}

/* The cheapest view tells what no sample stands for. */
static bool add_counted(gatherer *all, const profile_filter *filter, failure *why)
{
    profile modules;
    profile_query query = {.view = VIEW_MODULE, .filter = *filter};
    bool built = profile_build(&modules, all->names, &query, why);
    array_each(row, &modules.rows) {
        if (!row->counted)
            continue;
        stack_entry counted = {.node = stack_costs_add_stand_in(all->costs, row->name)};
        add_cost(all, array_push(&all->costs->entries, counted), &row->self);
    }
    profile_free(&modules);
    return built;
}

static void describe(stack_costs *costs, const recording *run, const profile_filter *filter)
{
    const recording_process *first = run->processes.items;
    costs->command = *first->command ? first->command : first->program;
    costs->start_wall_ns = first->start_wall_ns + filter->from_ns;
    costs->duration_ns = MIN(run->duration_ns, filter->to_ns) - filter->from_ns;
    array_push(&costs->columns, (cost_column){.name = run->cost_is_time ? "cpu-time" : run->event,
                                              .is_time = run->cost_is_time});
    if (run->cost_is_time)
        array_push(&costs->columns, (cost_column){.name = "system", .is_time = true});
    array_push(&costs->columns, (cost_column){.name = "samples"});
}

bool stack_costs_of_recording(stack_costs *costs, code_names *names, const selection *chosen,
                              failure *why)
{
    const recording *run = names->run;
    *costs = (stack_costs){0};
    if (run->sections_only)
        return fail(why, "this recording was made with --sections-only, so it has no samples: use "
                         "'sect report', or record again without it");
    gatherer all = {
        .costs = costs,
        .names = names,
        .run = run,
        .modules = arena_allocate(&costs->memory, run->modules.count, sizeof *all.modules),
        .frame_nodes = arena_allocate(&costs->memory, run->frames.count, sizeof *all.frame_nodes),
    };
    costs->frame_nodes = all.frame_nodes;
    describe(costs, run, &chosen->filter);
    add_nodes(&all, chosen);
    selection_each(thread, sample, chosen, run) {
        profile_cost cost = {0};
        cost_add_sample(&cost, sample);
        add_cost(&all, entry_of(&all, thread, sample), &cost);
    }
    map_free(&all.places);
    map_free(&all.entries);
    return add_counted(&all, &chosen->filter, why);
}
