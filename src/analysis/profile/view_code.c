/* The views that follow stacks: functions, lines, modules and the call trees. */
#include <string.h>

#include "analysis/profile/builder.h"
#include "analysis/profile/call_tree.h"
#include "analysis/profile/library_calls.h"
#include "analysis/profile/spread.h"
#include "analysis/profile/stack_fold.h"
#include "analysis/profile/tree_shape.h"
#include "base/hash.h"

/* The chosen stacks, as a tree whose keys are rows. */
typedef struct {
    builder *build;
    call_tree tree;
    uint32_t *nodes; /* For each of the recording's frames, the node of its innermost part. */
    map rows;
} code_tree;

static uint32_t row_of_module(code_tree *code, uint32_t module)
{
    builder *build = code->build;
    /* Every process has its own module for code in no file, and they make one row. */
    const char *path = build->run->modules.items[module].path;
    uint32_t index = map_intern(&code->rows, 0, (uintptr_t)path, build->result->rows.count);
    if (index == build->result->rows.count) {
        const char *name = symbols_module_name(code_names_module(build->names, module));
        profile_row *row = builder_add_row(build, name);
        row->module = name;
        row->file = path;
    }
    return index;
}

static uint32_t row_of_frame(code_tree *code, const symbols_frame *frame, uint32_t location)
{
    profile *result = code->build->result;
    bool by_line = result->view == VIEW_LINE;
    uint64_t line = by_line ? hash_mix((uintptr_t)frame->file) + frame->line : 0;
    uint32_t index = map_intern(&code->rows, frame->function->index + 1, line, result->rows.count);
    if (index == result->rows.count) {
        profile_row *row = builder_add_row(code->build, frame->function->name);
        row->function = frame->function;
        row->module_index = code->build->run->locations.items[location].module;
        bool is_code = code->build->run->locations.items[location].address != ADDRESS_OF_CPU_WAIT;
        row->module = is_code ? frame->function->module : NULL;
        row->file = by_line ? frame->file : frame->function->file;
        row->line = by_line ? frame->line : 0;
    }
    return index;
}

static uint32_t add_step(void *context, uint32_t node, const fold_step *step)
{
    code_tree *code = context;
    uint32_t location = step->location;
    builder *build = code->build;
    if (build->result->view == VIEW_MODULE) {
        const recording_location *place = &build->run->locations.items[location];
        if (node && place->address == ADDRESS_OF_GAP)
            return node;
        uint32_t row =
            place->address == ADDRESS_OF_CPU_WAIT
                ? row_of_frame(code, code_names_location(build->names, location)->frames, location)
                : row_of_module(code, place->module);
        return call_tree_child(&code->tree, node, row, false);
    }
    return call_tree_child(&code->tree, node, row_of_frame(code, step->frame, location),
                           step->inlined);
}

static code_tree grow_tree(builder *build, bool mark_cuts)
{
    const recording *run = build->run;
    fold_detail detail = build->result->view == VIEW_MODULE ? FOLD_ADDRESSES : FOLD_INLINED;
    code_tree code = {.build = build, .tree = call_tree_new()};
    stack_fold fold = stack_fold_new(build->names, detail, add_step, &code);
    code.nodes = fold.nodes;
    if (mark_cuts && build->passes[NODE_CUT] > 0) {
        code.nodes[NODE_CUT] = call_tree_child(&code.tree, 0, build->result->rows.count, false);
        builder_add_row(build, "(cut)");
    }
    for (uint32_t i = NODE_FIRST; i < run->frames.count; i++) {
        if (build->passes[i] == 0)
            continue;
        uint32_t node = stack_fold_one(&fold, i);
        cost_add(&code.tree.nodes.items[node].self, &build->stacks[i]);
    }
    array_each(part, &run->sections) {
        if (!builder_takes_section(build, part) || part->leaf.hits == 0)
            continue;
        uint32_t node =
            call_tree_child(&code.tree, 0, row_of_module(&code, part->leaf.module), false);
        profile_cost cost = cost_of_leaf(&part->leaf);
        cost_add(&code.tree.nodes.items[node].self, &cost);
    }
    call_tree_add_up(&code.tree);
    return code;
}

static void free_tree(code_tree *code)
{
    call_tree_free(&code->tree);
    map_free(&code->rows);
    free(code->nodes);
}

/* A row's total comes from its outermost nodes alone, so that recursion counts once. Flags the
 * others in `is_nested`. */
static void flatten(call_tree *tree, profile *result, bool *is_nested)
{
    uint32_t *on_stack = memory_allocate(result->rows.count, sizeof *on_stack);
    call_tree_link_unsorted(tree);
    for (uint32_t at = 0, next, left; (next = call_tree_next(tree, at, &left)); at = next) {
        for (; left; left--, at = tree->nodes.items[at].parent)
            on_stack[tree->nodes.items[at].key]--;
        const call_node *node = &tree->nodes.items[next];
        cost_add(&result->rows.items[node->key].self, &node->self);
        is_nested[next] = on_stack[node->key]++;
        if (!is_nested[next])
            cost_add(&result->rows.items[node->key].total, &node->total);
    }
    free(on_stack);
}

static uint32_t row_of_sample(const recording_sample *sample, const void *context)
{
    const code_tree *code = context;
    return code->tree.nodes.items[code->nodes[sample->stack]].key;
}

static void add_sample_counters(const code_tree *code)
{
    builder *build = code->build;
    selection_each(thread, sample, &build->chosen, build->run) {
        uint32_t row = row_of_sample(sample, code);
        builder_add_counters(build, &build->result->rows.items[row], sample->counters);
    }
}

static void add_spreads(const code_tree *code, const bool *is_nested, counted_rows counted)
{
    uint32_t count = code->tree.nodes.count;
    spread_tree tree = {.node_of_stack = code->nodes, .unsampled_nodes = count};
    array_push(&tree.nodes, (spread_node){.row = RECORDING_NONE});
    for (uint32_t i = 1; i < count; i++) {
        const call_node *node = &code->tree.nodes.items[i];
        array_push(&tree.nodes, (spread_node){node->parent, node->key, is_nested[i]});
    }
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        array_push(&tree.nodes, (spread_node){.row = counted.of[kind]});
    spread_costs(code->build, &tree);
    array_free(&tree.nodes);
}

/* `row_of_node` is NULL where a node's key is its row. */
static void add_calls(const code_tree *code, const uint32_t *row_of_node)
{
    size_t count = code->build->run->frames.count;
    uint32_t *rows = memory_allocate(count, sizeof *rows);
    for (size_t i = NODE_FIRST; i < count; i++)
        rows[i] =
            row_of_node ? row_of_node[code->nodes[i]] : code->tree.nodes.items[code->nodes[i]].key;
    library_calls_add(code->build, rows);
    free(rows);
}

void view_code(builder *build)
{
    code_tree code = grow_tree(build, false);
    bool *is_nested = memory_allocate(code.tree.nodes.count, sizeof *is_nested);
    flatten(&code.tree, build->result, is_nested);
    if (recording_has_flag(build->run, PROCESS_SAMPLE_COUNTERS))
        add_sample_counters(&code);
    if (build->names->trimmed)
        add_calls(&code, NULL);
    if (build->query->with_variances)
        builder_add_variances(build, row_of_sample, &code);
    counted_rows counted = builder_add_counted_rows(build, &build->result->unsampled, 0);
    if (builder_wants_spreads(build))
        add_spreads(&code, is_nested, counted);
    free(is_nested);
    free_tree(&code);
}

/* Replaces the rows, which were one a function, with one a node. Gives each node's row, or
 * RECORDING_NONE; free that. */
static uint32_t *list_nodes(const call_tree *tree, profile *result)
{
    uint32_t *row_of_node = memory_allocate(tree->nodes.count, sizeof *row_of_node);
    memset(row_of_node, 0xff, tree->nodes.count * sizeof *row_of_node);
    typeof(result->rows) functions = result->rows;
    result->rows = (typeof(result->rows)){0};
    uint32_t depth = 0;
    for (uint32_t at = 0, left; (at = call_tree_next(tree, at, &left)); depth++) {
        const call_node *node = &tree->nodes.items[at];
        row_of_node[at] = result->rows.count;
        profile_row *row = array_push(&result->rows, functions.items[node->key]);
        depth -= left;
        row->depth = depth;
        row->self = node->self;
        row->total = node->total;
        row->inlined = node->inlined;
        row->last_child = !node->next_sibling;
    }
    array_free(&functions);
    return row_of_node;
}

static void reshape(code_tree *code)
{
    const builder *build = code->build;
    uint32_t *moved = tree_shape_apply(&code->tree, build->result, build->query);
    for (size_t i = 0; i < build->run->frames.count; i++)
        code->nodes[i] = moved[code->nodes[i]];
    free(moved);
}

void view_tree(builder *build)
{
    double min_cost = build->query->min_share * build->result->total.cost;
    code_tree code = grow_tree(build, true);
    if (build->query->without_runtime || build->query->collapses_recursion)
        reshape(&code);
    if (build->result->view == VIEW_BOTTOM_UP) {
        call_tree inverse = call_tree_invert(&code.tree, min_cost);
        call_tree_free(&code.tree);
        code.tree = inverse;
    }
    call_tree_link(&code.tree, min_cost);
    uint32_t *row_of_node = list_nodes(&code.tree, build->result);
    if (build->names->trimmed && build->result->view == VIEW_TOP_DOWN)
        add_calls(&code, row_of_node);
    free(row_of_node);
    free_tree(&code);
    builder_add_counted_rows(build, &build->result->unsampled, min_cost);
}
