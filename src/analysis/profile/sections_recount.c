/* Grows the section tree again from the chosen samples, and then counts each leaf exactly. */
#include "analysis/profile/sections.h"
#include "base/macros.h"

/* Of one module's tree: 48 MB, and far more sections than any report lists. */
enum { MAX_NODES = 1 << 20 };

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
static void make_tree(module_tree *module, section_shape shape)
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
            functions = sections_list_with(&count->build->result->memory, functions, named++,
                                           spots[i].function->name);
    }
    profile_row *row = sections_add_row(count->build, &leaf, functions);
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

void sections_recount(builder *build)
{
    const recording *run = build->run;
    recount count = {build, recording_has_flag(run, PROCESS_RETURNS),
                     memory_allocate(run->locations.count, sizeof(spot)),
                     memory_allocate(run->modules.count, sizeof(module_tree))};
    find_spots(&count);
    for (size_t i = 0; i < run->modules.count; i++)
        if (count.modules[i].spots)
            make_tree(&count.modules[i], run->processes.items[0].shape);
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
