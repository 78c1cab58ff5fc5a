#include "analysis/memory/trace_stacks.h"

#include <string.h>

#include "base/hash.h"
#include "base/macros.h"

enum { PLACE_OTHER };

static const measure usual_columns[] = {MEASURE_INSTRUCTIONS, MEASURE_READS,     MEASURE_WRITES,
                                        MEASURE_D1_MISSES,    MEASURE_LL_MISSES, MEASURE_I1_MISSES};

void trace_stacks_begin(trace_stacks *all)
{
    array_push(&all->costs->nodes, (stack_node){0});
    if (all->query->detail == KEEP_ONE_FUNCTION)
        stack_costs_add_stand_in(all->costs, "(other)");
}

/* A trace's own description of a binary ends with its reader. */
static const stack_module *module_of(trace_stacks *all, const trace_process *process,
                                     const trace_module *module)
{
    symbols_module *names = trace_module_names(all->names, process, module);
    uint32_t index = map_intern(&all->modules, 0, (uintptr_t)names, all->module_list.count);
    if (index < all->module_list.count)
        return all->module_list.items[index];
    arena *memory = &all->costs->memory;
    stack_module *copy = arena_allocate(memory, 1, sizeof *copy);
    copy->names = names;
    if (module)
        copy->binary = symbols_binary_copy(memory, &module->binary);
    return *array_push(&all->module_list, copy);
}

static uint64_t hash_functions(const symbols_location *code)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < code->frame_count; i++)
        hash = hash_mix(hash + code->frames[i].function->index + 1);
    return hash;
}

static const symbols_location *without_lines(arena *memory, const symbols_location *code)
{
    symbols_location *copy =
        arena_allocate(memory, 1, sizeof *copy + code->frame_count * sizeof(symbols_frame));
    copy->frame_count = code->frame_count;
    for (uint32_t i = 0; i < code->frame_count; i++) {
        const symbols_function *function = code->frames[i].function;
        copy->frames[i] = (symbols_frame){function, function->file, 0};
    }
    return copy;
}

static bool is_wanted(trace_stacks *all, const symbols_location *code)
{
    bool holds = symbols_location_holds(code, all->query->function);
    all->has_function |= holds;
    for (uint32_t i = 0; !all->has_function && i < code->frame_count; i++)
        choices_offer_near(&all->known, code->frames[i].function->name, all->query->function);
    return holds;
}

uint32_t trace_stacks_place(trace_stacks *all, const trace_process *process, trace_place place)
{
    stack_costs *costs = all->costs;
    const symbols_location *code = trace_locate(all->names, process, place);
    bool is_other = all->query->detail == KEEP_ONE_FUNCTION && !is_wanted(all, code);
    uint64_t address = trace_elf_address(place);
    if (all->trimmed) {
        const shown_code *shown = trimmed_trace_code(all->trimmed, process, place);
        code = shown->location;
        address = shown->address;
        is_other = all->query->detail == KEEP_ONE_FUNCTION && !shown_code_is_hidden(shown) &&
                   !is_wanted(all, code);
    }
    if (is_other)
        return PLACE_OTHER;
    bool has_lines = all->query->detail != KEEP_FUNCTIONS;
    uint32_t index = map_intern(&all->places, 0, has_lines ? (uintptr_t)code : hash_functions(code),
                                costs->places.count);
    if (index == costs->places.count)
        array_push(&costs->places,
                   (stack_place){has_lines ? code : without_lines(&costs->memory, code),
                                 module_of(all, process, place.module), has_lines ? address : 0});
    return index;
}

static bool calls_itself(const trace_stacks *all, uint32_t site, uint32_t place)
{
    const symbols_location *caller = trace_stacks_code(all, site);
    return site == place ||
           (caller->frame_count == 1 &&
            caller->frames->function == code_names_outermost(trace_stacks_code(all, place)));
}

static uint32_t child_of(trace_stacks *all, uint32_t caller, uint32_t place)
{
    stack_node above = all->costs->nodes.items[caller];
    if (all->query->detail == KEEP_FUNCTIONS && caller && calls_itself(all, above.place, place))
        caller = above.caller;
    uint32_t node = map_intern(&all->nodes, caller, place, all->costs->nodes.count);
    if (node == all->costs->nodes.count)
        array_push(&all->costs->nodes, (stack_node){caller, place});
    return node;
}

/* A set is a stack in the order of its places' numbers. */
static uint32_t add_to_set(trace_stacks *all, uint32_t set, uint32_t place)
{
    stack_node last = all->costs->nodes.items[set];
    if (!set || last.place < place)
        return child_of(all, set, place);
    return last.place == place ? set
                               : child_of(all, add_to_set(all, last.caller, place), last.place);
}

uint32_t trace_stacks_call(trace_stacks *all, uint32_t caller, uint32_t place)
{
    if (all->query->detail == KEEP_ONE_FUNCTION)
        return place == PLACE_OTHER ? caller : add_to_set(all, caller, place);
    return child_of(all, all->query->detail == KEEP_CALLS ? 0 : caller, place);
}

static uint64_t find_repeated(const symbols_location *code, const open_functions *open)
{
    uint64_t repeated = 0;
    for (uint32_t i = 0; i < code->frame_count; i++) {
        const symbols_function *function = code->frames[i].function;
        bool is_repeated = open_functions_has(open, function->index);
        for (uint32_t outer = i + 1; outer < code->frame_count; outer++)
            is_repeated |= code->frames[outer].function == function;
        repeated |= is_repeated ? stack_calls_bit(code->frame_count - 1 - i) : 0;
    }
    return repeated;
}

static uint32_t entry_of(trace_stacks *all, uint32_t node, uint64_t repeated)
{
    stack_costs *costs = all->costs;
    bool has_calls = all->query->detail == KEEP_CALLS;
    uint32_t index = map_intern(&all->entries, node, repeated, costs->entries.count);
    if (index == costs->entries.count) {
        array_push(&costs->entries, (stack_entry){.node = node});
        if (has_calls)
            array_push(&costs->calls, (stack_calls){.repeated = repeated});
    }
    return index;
}

uint32_t trace_stacks_entry(trace_stacks *all, uint32_t caller, uint32_t place,
                            const open_functions *open)
{
    bool has_calls = all->query->detail == KEEP_CALLS;
    return entry_of(all, child_of(all, caller, place),
                    has_calls ? find_repeated(trace_stacks_code(all, place), open) : 0);
}

/* Where calls are counted, the call's own entry has these costs among its callees'. So here every
 * function counts as repeated, which adds them to no caller a second time. */
uint32_t trace_stacks_hidden_entry(trace_stacks *all, uint32_t caller, uint32_t place)
{
    return entry_of(all, child_of(all, caller, place),
                    all->query->detail == KEEP_CALLS ? UINT64_MAX : 0);
}

/* Gives whether any cost is left. */
static bool put_in_columns(cost_values *values, const measure *order, size_t count)
{
    cost_values by_measure = *values;
    by_measure.of[MEASURE_ACCESSES] = by_measure.of[MEASURE_READS] + by_measure.of[MEASURE_WRITES];
    *values = (cost_values){0};
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= values->of[i] = by_measure.of[order[i]];
    return any;
}

void trace_stacks_finish(trace_stacks *all)
{
    stack_costs *costs = all->costs;
    measure order[MEASURE_COUNT] = {all->query->first};
    size_t count = 1, kept = 0;
    for (size_t i = 0; i < COUNT_OF(usual_columns); i++)
        if (usual_columns[i] != order[0])
            order[count++] = usual_columns[i];
    for (size_t i = 0; i < count; i++)
        array_push(&costs->columns, (cost_column){.name = measures[order[i]].key,
                                                  .heading = measures[order[i]].heading,
                                                  .basis = measure_basis(order[i])});

    for (size_t i = 0; i < costs->entries.count; i++) {
        bool has_cost = put_in_columns(&costs->entries.items[i].self, order, count);
        if (costs->calls.count) {
            has_cost |= put_in_columns(&costs->calls.items[i].callees, order, count);
            costs->calls.items[kept] = costs->calls.items[i];
        }
        cost_values_add(&costs->total, &costs->entries.items[i].self);
        costs->entries.items[kept] = costs->entries.items[i];
        kept += has_cost;
    }
    costs->entries.count = kept;
    costs->calls.count = MIN(costs->calls.count, kept);

    map_free(&all->modules);
    map_free(&all->places);
    map_free(&all->nodes);
    map_free(&all->entries);
    array_free(&all->module_list);
}
