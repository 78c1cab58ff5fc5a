#include "analysis/profile/stack_costs.h"

#include "analysis/profile/builder.h"
#include "analysis/profile/stack_fold.h"
#include "analysis/profile/trimmed_stacks.h"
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
    free(costs->frame_nodes);
    arena_free(&costs->memory);
}

/* Makes whole numbers of costs. It rounds the running total and not each part, so that the errors
 * do not add up. */
typedef struct {
    bool has_system;
    double exact[MAX_COST_COLUMNS];
    cost_values total;
} rounder;

typedef struct {
    stack_costs *costs;
    code_names *names;
    const recording *run;
    stack_module *modules; /* One for each of the recording's. */
    uint32_t *places;      /* For each of its locations: the place plus one, or 0 so far. */
    rounder rounding;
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

static uint32_t add_frame(void *context, uint32_t caller, const fold_step *step)
{
    gatherer *all = context;
    const recording_location *at = &all->run->locations.items[step->location];
    if (!all->places[step->location]) {
        array_push(&all->costs->places,
                   (stack_place){code_names_location(all->names, step->location),
                                 module_of(all, at->module), at->address});
        all->places[step->location] = all->costs->places.count;
    }
    return add_node(all->costs, caller, all->places[step->location] - 1);
}

/* Until this is done, an entry's `node` is a frame of the recording. */
static void add_nodes(gatherer *all)
{
    stack_costs *costs = all->costs;
    bool *needed = memory_allocate(all->run->frames.count, sizeof *needed);
    array_each(entry, &costs->entries)
        needed[entry->node] = true;
    stack_fold_mark_callers(all->run, needed);

    stack_fold fold = stack_fold_new(all->names, FOLD_ADDRESSES, add_frame, all);
    array_push(&costs->nodes, (stack_node){0});
    if (needed[NODE_CUT] && recording_has_flag(all->run, PROCESS_STACKS))
        fold.nodes[NODE_CUT] = stack_costs_add_stand_in(costs, "(cut)");
    stack_fold_all(&fold, needed);
    costs->frame_nodes = fold.nodes;
    array_each(entry, &costs->entries)
        entry->node = fold.nodes[entry->node];
    free(needed);
}

static inline void add_to_column(rounder *sums, stack_entry *entry, size_t column, double cost)
{
    sums->exact[column] += MAX(cost, 0);
    int64_t rounded = (int64_t)MIN(sums->exact[column] + 0.5, 0x1p62);
    entry->self.of[column] += (uint64_t)rounded - sums->total.of[column];
    sums->total.of[column] = (uint64_t)rounded;
}

static inline void add_cost(rounder *sums, stack_entry *entry, const profile_cost *cost)
{
    size_t column = 0;
    add_to_column(sums, entry, column++, cost->cost);
    if (sums->has_system)
        add_to_column(sums, entry, column++, cost->system);
    add_to_column(sums, entry, column, cost->samples);
    entry->self.variance += cost->squares;
}

static void add_sample(rounder *sums, stack_entry *entry, const recording_sample *sample)
{
    profile_cost cost = {0};
    cost_add_sample(&cost, sample);
    add_cost(sums, entry, &cost);
}

static void add_samples(gatherer *all)
{
    stack_costs *costs = all->costs;
    uint32_t *entries = memory_allocate(all->run->frames.count, sizeof *entries); /* From 1. */
    selection_each(thread, sample, costs->chosen, all->run) {
        if (!entries[sample->stack]) {
            array_push(&costs->entries,
                       (stack_entry){.node = sample->stack,
                                     .call = trimmed_stacks_call(all->names, sample->stack)});
            entries[sample->stack] = costs->entries.count;
        }
        add_sample(&all->rounding, &costs->entries.items[entries[sample->stack] - 1], sample);
    }
    costs->sampled_entries = costs->entries.count;
    free(entries);
}

/* One thread's samples, by stack and phase. */
typedef struct {
    const stack_costs *costs;
    stack_entry_taker *take;
    void *context;
    arena *memory;
    const recording_thread *thread;
    map numbers;
    ARRAY(stack_entry) entries;
    ARRAY(uint32_t) phases; /* One for each entry. */
} thread_entries;

static void hand_over(thread_entries *parts)
{
    if (!parts->thread)
        return;
    const recording *run = parts->costs->chosen->run;
    const char *labels[LABEL_COUNT] = {
        [LABEL_PROCESS] = run->processes.items[parts->thread->process].program,
        [LABEL_THREAD] = parts->thread->name,
        [LABEL_TID] = arena_format(parts->memory, "%d", parts->thread->tid)};
    for (size_t i = 0; i < parts->entries.count; i++) {
        uint32_t phase = parts->phases.items[i];
        labels[LABEL_PHASE] = phase ? run->phases.items[phase].path : NULL;
        parts->take(parts->context, &parts->entries.items[i], labels);
    }
    map_free(&parts->numbers);
    array_free(&parts->entries);
    array_free(&parts->phases);
}

static void split_samples(thread_entries parts)
{
    const stack_costs *costs = parts.costs;
    rounder sums = {.has_system = costs->chosen->cost->has_system};
    selection_each(thread, sample, costs->chosen, costs->chosen->run) {
        if (thread != parts.thread)
            hand_over(&parts);
        parts.thread = thread;
        uint32_t index =
            map_intern(&parts.numbers, sample->phase, sample->stack, parts.entries.count);
        if (index == parts.entries.count) {
            array_push(&parts.entries, (stack_entry){.node = costs->frame_nodes[sample->stack]});
            array_push(&parts.phases, sample->phase);
        }
        add_sample(&sums, &parts.entries.items[index], sample);
    }
    hand_over(&parts);
}

void stack_costs_each_labelled(const stack_costs *costs, arena *memory, stack_entry_taker *take,
                               void *context)
{
    if (costs->chosen)
        split_samples((thread_entries){costs, take, context, .memory = memory});
    for (size_t i = costs->sampled_entries; i < costs->entries.count; i++)
        take(context, &costs->entries.items[i], (const char *[LABEL_COUNT]){NULL});
}

/* Adds a stand-in for each kind of cost that no sample stands for, unless it rounds to 0. */
static void add_unsampled(gatherer *all)
{
    unsampled_costs lacking = selection_unsampled(all->costs->chosen);
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++) {
        if (lacking.of[kind] < 0.5)
            continue;
        stack_entry entry = {.node =
                                 stack_costs_add_stand_in(all->costs, unsampled_row_name(kind))};
        profile_cost cost = {.cost = lacking.of[kind],
                             .system = unsampled_is_in_kernel(kind) ? lacking.of[kind] : 0};
        add_cost(&all->rounding, array_push(&all->costs->entries, entry), &cost);
    }
}

static void describe(stack_costs *costs, const recording *run, const profile_filter *filter)
{
    const recording_process *first = run->processes.items;
    costs->command = *first->command ? first->command : first->program;
    costs->start_wall_ns = run->start_wall_ns + filter->from_ns;
    costs->duration_ns = MIN(run->duration_ns, filter->to_ns) - filter->from_ns;
    const recording_cost *cost = costs->chosen->cost;
    array_push(&costs->columns, (cost_column){.name = cost->label, .unit = cost->unit});
    if (cost->has_system)
        array_push(&costs->columns, (cost_column){.name = "system", .unit = cost->unit});
    array_push(&costs->columns, (cost_column){.name = "samples"});
}

bool stack_costs_of_recording(stack_costs *costs, code_names *names, const selection *chosen,
                              failure *why)
{
    const recording *run = names->run;
    *costs = (stack_costs){.chosen = chosen};
    if (run->sections_only)
        return fail(why, "this recording was made with --sections-only, so it has no samples: use "
                         "'sect report', or record again without it");
    gatherer all = {
        .costs = costs,
        .names = names,
        .run = run,
        .modules = arena_allocate(&costs->memory, run->modules.count, sizeof *all.modules),
        .places = arena_allocate(&costs->memory, run->locations.count, sizeof *all.places),
        .rounding.has_system = chosen->cost->has_system,
    };
    describe(costs, run, &chosen->filter);
    add_samples(&all);
    add_nodes(&all);
    add_unsampled(&all);
    costs->total = all.rounding.total;
    return true;
}
