/* The view of sections: recounted from the samples, or merged from the processes' trees. */
#include <math.h>

#include "analysis/profile/builder.h"
#include "base/macros.h"

enum { NAMED_FUNCTIONS = 4, MAX_NODES = 1 << 20 };

/* Adds a name to a list of at most NAMED_FUNCTIONS, as its `position`th. */
static const char *list_with(arena *memory, const char *list, size_t position, const char *name)
{
    if (position > NAMED_FUNCTIONS)
        return list;
    return position == 0
               ? name
               : arena_format(memory, "%s, %s", list, position < NAMED_FUNCTIONS ? name : "...");
}

/* The hits that found no root have a module, and no place in it. */
static profile_row *add_section_row(builder *build, const section *leaf, const char *functions)
{
    profile_row *row = builder_add_row(build, "(other sections)");
    if (!leaf->size)
        return row;
    bool has_returns = recording_has_flag(build->run, PROCESS_RETURNS);
    profile_section *place = arena_allocate(&build->result->memory, 1, sizeof *place);
    *place = (profile_section){leaf->start, leaf->size, leaf->min,
                               leaf->max,   functions,  has_returns ? leaf->returns : NAN};
    row->name = functions;
    row->module = symbols_module_name(code_names_module(build->names, leaf->module));
    row->section = place;
    return row;
}

/* From samples */

/* The chosen samples at one address, and the stacks that return to it. */
typedef struct {
    profile_cost cost;
    double returns;
    uint32_t module, node;
    uint64_t address;
    const symbols_function *function;
    double function_cost; /* Of its whole function, inside the section. */
} spot;

typedef struct {
    double hits;
    size_t spots;
    section_tree *tree;
    section *leaves; /* By node. */
} module_tree;

typedef struct {
    builder *build;
    bool with_returns;
    spot *spots;          /* One for each of the recording's locations. */
    module_tree *modules; /* One for each of its modules, since a tree has few roots. */
} recount;

static bool is_used(const spot *place)
{
    return place->cost.samples > 0 || place->returns > 0;
}

static void find_spots(recount *count)
{
    const builder *build = count->build;
    const recording *run = build->run;
    for (size_t i = NODE_FIRST; i < run->frames.count; i++) {
        uint32_t location = run->frames.items[i].location;
        cost_add(&count->spots[location].cost, &build->stacks[i]);
        if (count->with_returns && build->chosen.modules[run->locations.items[location].module])
            count->spots[location].returns += build->passes[i] - build->stacks[i].samples;
    }
    for (size_t i = 0; i < run->locations.count; i++) {
        spot *place = &count->spots[i];
        place->module = run->locations.items[i].module;
        place->address = run->locations.items[i].address;
        count->modules[place->module].hits += place->cost.samples + place->returns;
        count->modules[place->module].spots += is_used(place);
    }
}

/* Each split takes `threshold` hits, and an address can cause at most one for each of its bits. */
static void plant_tree(module_tree *module, section_shape shape)
{
    double splits = MIN(module->hits / shape.threshold, (double)module->spots * shape.root_bits);
    double nodes =
        1 + MIN((double)module->spots, SECTION_ROOTS) + splits * (1 << shape.fanout_bits);
    uint32_t capacity = (uint32_t)MIN(nodes, MAX_NODES);
    module->tree = memory_allocate(1, section_tree_size(capacity));
    module->leaves = memory_allocate(capacity, sizeof(section));
    section_tree_init(module->tree, shape, capacity);
}

static void replay(const recount *count, uint32_t stack)
{
    const recording_frame *frames = count->build->run->frames.items;
    const spot *place = &count->spots[frames[stack].location];
    section_tree_hit(count->modules[place->module].tree, 0, place->address, 0, false);
    while (count->with_returns && (stack = frames[stack].caller) >= NODE_FIRST) {
        place = &count->spots[frames[stack].location];
        if (place->returns > 0)
            section_tree_hit_return(count->modules[place->module].tree, 0, place->address);
    }
}

static void keep_leaf(const section *leaf, void *context)
{
    ((module_tree *)context)->leaves[leaf->node] = *leaf;
}

/* An address that was hit before its section split may lie in a leaf that has had no hit since.
 * So with splitting stopped, each address is hit once more, and then every leaf is visited. */
static void find_leaves(recount *count)
{
    const recording *run = count->build->run;
    for (size_t i = 0; i < run->locations.count; i++) {
        spot *place = &count->spots[i];
        section_tree *tree = count->modules[place->module].tree;
        if (!is_used(place))
            continue;
        tree->capacity = tree->used;
        section_tree_hit(tree, 0, place->address, 0, false);
        place->node = section_tree_find(tree, 0, place->address);
        place->function = code_names_outermost(code_names_location(count->build->names, i));
    }
    for (size_t i = 0; i < run->modules.count; i++)
        if (count->modules[i].tree)
            section_tree_visit(count->modules[i].tree, keep_leaf, &count->modules[i]);
}

static int compare_leaves(const spot *a, const spot *b)
{
    return COMPARE(a->module, b->module) ?: COMPARE(a->node, b->node);
}

static int compare_spots(const void *left, const void *right)
{
    const spot *a = left, *b = right;
    return compare_leaves(a, b)
               ?: COMPARE(b->function_cost, a->function_cost)
                      ?: COMPARE(a->function->index, b->function->index);
}

/* Orders one leaf's spots by function, hottest first. They arrive grouped by function. */
static void rank_functions(spot *spots, size_t count)
{
    for (size_t start = 0, end = 0; start < count; start = end) {
        double cost = 0;
        for (; end < count && spots[end].function == spots[start].function; end++)
            cost += spots[end].cost.cost;
        for (size_t i = start; i < end; i++)
            spots[i].function_cost = cost;
    }
    qsort(spots, count, sizeof *spots, compare_spots);
}

static void add_recounted_row(const recount *count, spot *spots, size_t length)
{
    rank_functions(spots, length);
    section leaf = count->modules[spots->module].leaves[spots->node];
    leaf = (section){
        .module = spots->module, .start = leaf.start, .size = leaf.size, .min = UINT64_MAX};
    profile_cost cost = {0};
    const char *functions = NULL;
    for (size_t i = 0, named = 0; i < length; i++) {
        cost_add(&cost, &spots[i].cost);
        leaf.returns += spots[i].returns;
        leaf.min = MIN(leaf.min, spots[i].address);
        leaf.max = MAX(leaf.max, spots[i].address);
        if (i == 0 || spots[i].function != spots[i - 1].function)
            functions = list_with(&count->build->result->memory, functions, named++,
                                  spots[i].function->name);
    }
    profile_row *row = add_section_row(count->build, &leaf, functions);
    row->name = leaf.size ? spots->function->name : row->name;
    row->self = row->total = cost;
}

static void add_recounted_rows(recount *count)
{
    size_t used = 0;
    for (size_t i = 0; i < count->build->run->locations.count; i++)
        if (is_used(&count->spots[i]))
            count->spots[used++] = count->spots[i];
    qsort(count->spots, used, sizeof(spot), compare_spots);
    for (size_t start = 0, end = 0; start < used; start = end) {
        while (end < used && compare_leaves(&count->spots[start], &count->spots[end]) == 0)
            end++;
        add_recounted_row(count, &count->spots[start], end - start);
    }
}

static void recount_samples(builder *build)
{
    const recording *run = build->run;
    recount count = {build, recording_has_flag(run, PROCESS_RETURNS),
                     memory_allocate(run->locations.count, sizeof(spot)),
                     memory_allocate(run->modules.count, sizeof(module_tree))};
    find_spots(&count);
    for (size_t i = 0; i < run->modules.count; i++)
        if (count.modules[i].spots)
            plant_tree(&count.modules[i], run->processes.items[0].shape);
    selection_each(thread, sample, &build->chosen, run)
        replay(&count, sample->stack);
    find_leaves(&count);
    add_recounted_rows(&count);

    for (size_t i = 0; i < run->modules.count; i++) {
        free(count.modules[i].tree);
        free(count.modules[i].leaves);
    }
    free(count.modules);
    free(count.spots);
}

/* From trees */

static int compare_ranges(const void *left, const void *right)
{
    const section *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->start, b->start) ?: COMPARE(b->size, a->size);
}

static void add_counts(section *sum, const section *part, double share)
{
    sum->hits += part->hits * share;
    sum->cost += part->cost * share;
    sum->system_cost += part->system_cost * share;
    sum->returns += part->returns * share;
}

static double weight_under(const section *outer, const section *inner)
{
    bool overlaps = inner->start <= outer->max && inner->start + inner->size > outer->min;
    return overlaps ? inner->hits + inner->returns : 0;
}

/* Where another process split a leaf further, the leaf is shared among those parts that its hits
 * may have been in, as a tree shares a parent among its children. `end` follows the last leaf. */
static void share_among_parts(section *outer, const section *end)
{
    double all = 0;
    section *last = outer + 1;
    for (; last < end && last->module == outer->module && last->start - outer->start < outer->size;
         last++)
        all += weight_under(outer, last);
    if (all == 0)
        return;
    for (section *inner = outer + 1; inner < last; inner++) {
        double weight = weight_under(outer, inner);
        inner->estimated |= weight > 0;
        add_counts(inner, outer, weight / all);
    }
    outer->hits = outer->returns = 0;
}

/* Sorts the leaves and adds up equal ranges. Gives how many are left. */
static size_t merge_leaves(section *leaves, size_t count)
{
    qsort(leaves, count, sizeof *leaves, compare_ranges);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept || compare_ranges(&leaves[kept - 1], &leaves[i]) != 0) {
            leaves[kept++] = leaves[i];
            continue;
        }
        section *sum = &leaves[kept - 1];
        add_counts(sum, &leaves[i], 1);
        sum->min = MIN(sum->min, leaves[i].min);
        sum->max = MAX(sum->max, leaves[i].max);
        sum->estimated |= leaves[i].estimated;
    }
    for (size_t i = kept; i-- > 0;)
        share_among_parts(&leaves[i], leaves + kept);
    return kept;
}

/* A tree does not say which of them were hit, but for the first and the last. */
static const char *functions_between(builder *build, const section *leaf)
{
    enum { FUNCTION_ALIGNMENT = 16, MAX_STEPS = 64 };
    symbols_module *module = code_names_module(build->names, leaf->module);
    const symbols_function *previous = NULL;
    const char *list = NULL;
    uint64_t at = leaf->min;
    for (size_t step = 0, named = 0; named <= NAMED_FUNCTIONS; step++) {
        const symbols_location *found = symbols_find(module, at);
        const symbols_function *function = code_names_outermost(found);
        if (function != previous && (found->size || at == leaf->min || at == leaf->max)) {
            list = list_with(&build->result->memory, list, named++, function->name);
            previous = function;
        }
        if (at >= leaf->max)
            break;
        uint64_t next =
            found->size ? found->start + found->size : (at | (FUNCTION_ALIGNMENT - 1)) + 1;
        at = step < MAX_STEPS && next > at ? MIN(next, leaf->max) : leaf->max;
    }
    return list;
}

static void merge_trees(builder *build)
{
    section *leaves = memory_allocate(build->run->sections.count, sizeof *leaves);
    size_t count = 0;
    array_each(part, &build->run->sections)
        if (builder_takes_section(build, part))
            leaves[count++] = part->leaf;
    count = merge_leaves(leaves, count);

    for (const section *leaf = leaves; leaf < leaves + count; leaf++) {
        if (leaf->hits + leaf->returns == 0)
            continue;
        profile_row *row =
            add_section_row(build, leaf, leaf->size ? functions_between(build, leaf) : NULL);
        row->self = row->total = cost_of_leaf(leaf);
        row->estimated = leaf->estimated;
    }
    free(leaves);
}

void view_sections(builder *build)
{
    if (build->run->sections_only)
        merge_trees(build);
    else
        recount_samples(build);
    builder_add_counted_rows(build, build->startup_cost, build->unsampled_cost);
}
