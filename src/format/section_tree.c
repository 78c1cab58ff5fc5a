#include "format/section_tree.h"

#include <alloca.h>

#include "base/hash.h"
#include "base/macros.h"

enum { MODULE_SHIFT = 48, MAX_ROOT_BITS = 30, MAX_FANOUT_BITS = 6, MAX_ROOT_PROBES = 64 };

#define load(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define add(field, amount) atomic_fetch_add_explicit(&(field), amount, memory_order_relaxed)

/* Nodes start zeroed and are never reused, so publishing one orders nothing: relaxed will do. */
#define replace(field, expected, desired)                                                          \
    atomic_compare_exchange_strong_explicit(&(field), expected, desired, memory_order_relaxed,     \
                                            memory_order_relaxed)

/* A node and the log2 of its size. */
typedef struct {
    uint32_t index;
    unsigned bits;
} place;

bool section_shape_is_valid(section_shape shape)
{
    return shape.root_bits <= MAX_ROOT_BITS && shape.leaf_bits <= shape.root_bits &&
           shape.fanout_bits >= 1 && shape.fanout_bits <= MAX_FANOUT_BITS && shape.threshold >= 1;
}

size_t section_tree_size(uint32_t capacity)
{
    return sizeof(section_tree) + capacity * sizeof(section_node);
}

void section_tree_init(section_tree *tree, section_shape shape, uint32_t capacity)
{
    tree->shape = shape;
    tree->capacity = capacity;
    replace(tree->used, &(uint32_t){0}, 1);
}

/* The last split is narrower when the sizes are no whole number of splits apart. */
static unsigned child_bits(const section_tree *tree, unsigned bits)
{
    return MAX((int)bits - tree->shape.fanout_bits, tree->shape.leaf_bits);
}

static uint32_t child_count(const section_tree *tree, unsigned bits)
{
    return 1U << (bits - child_bits(tree, bits));
}

/* Points `link` at `count` fresh nodes, unless another thread does first. Returns its value. */
static uint32_t attach_nodes(section_tree *tree, _Atomic uint32_t *link, uint32_t count)
{
    uint32_t first = load(tree->used);
    do {
        if (count > tree->capacity - first)
            return load(*link);
    } while (!replace(tree->used, &first, first + count));

    uint32_t winner = 0;
    return replace(*link, &winner, first) ? first : winner;
}

/* 0 when the pair does not fit in a key, and so can have no root. */
static uint64_t root_key(const section_tree *tree, uint32_t module, uint64_t address)
{
    if (module >> (64 - MODULE_SHIFT) || address >> tree->shape.root_bits >> MODULE_SHIFT)
        return 0;
    return ((uint64_t)module << MODULE_SHIFT | address >> tree->shape.root_bits) + 1;
}

/* The slot that has `key` or is free for it, or -1. */
static int root_slot(const section_tree *tree, uint64_t key)
{
    uint64_t start = hash_mix(key);
    for (unsigned probe = 0; key && probe < MAX_ROOT_PROBES; probe++) {
        int slot = (int)((start + probe) % SECTION_ROOTS);
        uint64_t found = load(tree->root_keys[slot]);
        if (found == key || !found)
            return slot;
    }
    return -1;
}

static uint32_t obtain_root(section_tree *tree, uint64_t key)
{
    for (int slot; (slot = root_slot(tree, key)) >= 0;) {
        uint64_t found = load(tree->root_keys[slot]);
        if (!found && replace(tree->root_keys[slot], &found, key))
            found = key;
        if (found == key) {
            uint32_t root = load(tree->root_nodes[slot]);
            return root ? root : attach_nodes(tree, &tree->root_nodes[slot], 1);
        }
    }
    return 0;
}

static place descend(const section_tree *tree, uint32_t root, uint64_t address)
{
    place at = {root, tree->shape.root_bits};
    for (uint32_t first; (first = load(tree->nodes[at.index].children));) {
        unsigned bits = child_bits(tree, at.bits);
        at = (place){first + (uint32_t)((address & ((1ULL << at.bits) - 1)) >> bits), bits};
    }
    return at;
}

static void raise_to(_Atomic uint32_t *field, uint32_t value)
{
    uint32_t seen = load(*field);
    while (seen < value && !replace(*field, &seen, value))
        continue;
}

/* The leaf that takes this hit. It splits if the hit is the one that fills it. */
static section_node *land(section_tree *tree, uint32_t module, uint64_t address)
{
    place at = descend(tree, obtain_root(tree, root_key(tree, module, address)), address);
    section_node *node = &tree->nodes[at.index];
    uint32_t offset = (uint32_t)(address & ((1ULL << at.bits) - 1));
    raise_to(&node->above_max, offset + 1);
    raise_to(&node->below_min, ~offset);

    bool full = load(node->hits) + load(node->returns) + 1 >= tree->shape.threshold;
    if (full && at.index && at.bits > tree->shape.leaf_bits)
        attach_nodes(tree, &node->children, child_count(tree, at.bits));
    return node;
}

void section_tree_hit(section_tree *tree, uint32_t module, uint64_t address, uint64_t cost,
                      bool in_kernel)
{
    section_node *node = land(tree, module, address);
    add(node->hits, 1);
    add(node->cost, cost);
    if (in_kernel)
        add(node->system_cost, cost);
}

void section_tree_hit_return(section_tree *tree, uint32_t module, uint64_t address)
{
    add(land(tree, module, address)->returns, 1);
}

uint32_t section_tree_find(const section_tree *tree, uint32_t module, uint64_t address)
{
    int slot = root_slot(tree, root_key(tree, module, address));
    return slot < 0 ? 0 : descend(tree, load(tree->root_nodes[slot]), address).index;
}

/* `budget` is how many more nodes may be met: a file that shares subtrees runs out of it. */
static bool subtree_is_valid(const section_tree *tree, place at, uint32_t *budget)
{
    if (at.index >= tree->capacity || (*budget)-- == 0)
        return false;
    uint32_t first = load(tree->nodes[at.index].children);
    if (first && (at.bits == tree->shape.leaf_bits || first >= tree->capacity))
        return false;
    for (uint32_t i = 0; first && i < child_count(tree, at.bits); i++)
        if (!subtree_is_valid(tree, (place){first + i, child_bits(tree, at.bits)}, budget))
            return false;
    return true;
}

bool section_tree_is_valid(const section_tree *tree, size_t size)
{
    if (size < sizeof *tree || !section_shape_is_valid(tree->shape) || !tree->capacity ||
        size < section_tree_size(tree->capacity) || load(tree->nodes[0].children))
        return false;
    uint32_t budget = tree->capacity;
    for (unsigned slot = 0; slot < SECTION_ROOTS; slot++) {
        place root = {load(tree->root_nodes[slot]), tree->shape.root_bits};
        if (root.index && !subtree_is_valid(tree, root, &budget))
            return false;
    }
    return true;
}

typedef struct {
    const section_tree *tree;
    section_visitor *visit;
    void *context;
    uint32_t module;
} walk;

typedef struct {
    double hits, returns;
} weight;

static weight subtree_weight(const section_tree *tree, place at)
{
    const section_node *node = &tree->nodes[at.index];
    weight sum = {(double)load(node->hits), (double)load(node->returns)};
    uint32_t first = load(node->children);
    for (uint32_t i = 0; first && i < child_count(tree, at.bits); i++) {
        weight child = subtree_weight(tree, (place){first + i, child_bits(tree, at.bits)});
        sum.hits += child.hits;
        sum.returns += child.returns;
    }
    return sum;
}

/* What one section counted itself, or a descendant's part of that. It all fell from min to max. */
typedef struct {
    double hits, returns, cost, system_cost;
    uint64_t min, max;
} deposit;

static deposit deposit_of(const section_node *node, uint64_t start, unsigned bits)
{
    uint64_t last = (1ULL << bits) - 1, min = MIN((uint32_t)~load(node->below_min), last);
    return (deposit){(double)load(node->hits),
                     (double)load(node->returns),
                     (double)load(node->cost),
                     (double)load(node->system_cost),
                     start + min,
                     start + MAX(MIN(load(node->above_max) - 1, last), min)};
}

/* The part of `whole` that goes to one of the children, which begin at `start`. Those that it can
 * have fallen in share it by their own counts; if they have none, those that hold its ends do. */
static deposit share_of(const deposit *whole, const weight *children, uint32_t count,
                        uint32_t child, uint64_t start, unsigned bits)
{
    uint64_t first = whole->min < start ? 0 : (whole->min - start) >> bits;
    uint64_t last = MIN((whole->max - start) >> bits, count - 1);
    if (whole->hits + whole->returns == 0 || child < first || child > last)
        return (deposit){0};
    weight all = {0}, own = children[child];
    for (uint64_t i = first; i <= last; i++) {
        all.hits += children[i].hits;
        all.returns += children[i].returns;
    }
    bool has_min = whole->min >= start, has_max = (whole->max - start) >> bits == last;
    double ends = (has_min && child == first) + (has_max && child == last);
    double either = all.hits + all.returns > 0 ? (own.hits + own.returns) / (all.hits + all.returns)
                                               : ends / MAX(has_min + has_max, 1);
    double of_hits = all.hits > 0 ? own.hits / all.hits : either;
    double of_returns = all.returns > 0 ? own.returns / all.returns : either;
    return (deposit){whole->hits * of_hits,
                     whole->returns * of_returns,
                     whole->cost * of_hits,
                     whole->system_cost * of_hits,
                     whole->min,
                     whole->max};
}

/* The last of the deposits is the leaf's own. */
static void visit_leaf(const walk *through, place at, uint64_t start, const deposit *deposits,
                       unsigned count)
{
    section leaf = {.module = through->module, .node = at.index, .start = start, .min = UINT64_MAX};
    leaf.size = at.index ? 1ULL << at.bits : 0;
    for (const deposit *part = deposits; part < deposits + count; part++) {
        if (part->hits + part->returns == 0)
            continue;
        leaf.hits += part->hits;
        leaf.returns += part->returns;
        leaf.cost += part->cost;
        leaf.system_cost += part->system_cost;
        leaf.estimated |= part < deposits + count - 1;
        const uint64_t ends[] = {part->min, part->max};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            if (ends[i] - start < leaf.size) {
                leaf.min = MIN(leaf.min, ends[i]);
                leaf.max = MAX(leaf.max, ends[i]);
            }
        }
    }
    leaf.min = MIN(leaf.min, leaf.max);
    if (leaf.hits + leaf.returns > 0)
        through->visit(&leaf, through->context);
}

/* `deposits` has a part of each of `depth` ancestors', and room for one more. */
static void visit_subtree(const walk *through, place at, uint64_t start, deposit *deposits,
                          unsigned depth)
{
    const section_tree *tree = through->tree;
    deposits[depth] = deposit_of(&tree->nodes[at.index], start, at.bits);
    uint32_t first = load(tree->nodes[at.index].children);
    uint32_t count = first ? child_count(tree, at.bits) : 0;
    unsigned bits = child_bits(tree, at.bits);
    weight *children = alloca((count + 1) * sizeof *children);
    double below = 0;
    for (uint32_t i = 0; i < count; i++) {
        children[i] = subtree_weight(tree, (place){first + i, bits});
        below += children[i].hits + children[i].returns;
    }
    if (below == 0) {
        visit_leaf(through, at, start, deposits, depth + 1);
        return;
    }
    deposit *parts = alloca((depth + 2) * sizeof *parts);
    for (uint32_t i = 0; i < count; i++) {
        for (unsigned level = 0; level <= depth; level++)
            parts[level] = share_of(&deposits[level], children, count, i, start, bits);
        visit_subtree(through, (place){first + i, bits}, start + ((uint64_t)i << bits), parts,
                      depth + 1);
    }
}

void section_tree_visit(const section_tree *tree, section_visitor *visit, void *context)
{
    walk through = {tree, visit, context, 0};
    visit_subtree(&through, (place){0, 0}, 0, &(deposit){0}, 0);
    for (unsigned slot = 0; slot < SECTION_ROOTS; slot++) {
        place root = {load(tree->root_nodes[slot]), tree->shape.root_bits};
        uint64_t key = load(tree->root_keys[slot]) - 1;
        through.module = (uint32_t)(key >> MODULE_SHIFT);
        if (root.index)
            visit_subtree(&through, root, (key & ((1ULL << MODULE_SHIFT) - 1)) << root.bits,
                          &(deposit){0}, 0);
    }
}
