#include "format/section_tree.h"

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
    tree->used = 1;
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

/* The part of `parent` that goes to a child of weight `own` among siblings of weight `all`. */
static section share_of(const section *parent, weight own, weight all)
{
    double either = (own.hits + own.returns) / (all.hits + all.returns);
    double of_hits = all.hits > 0 ? own.hits / all.hits : either;
    double of_returns = all.returns > 0 ? own.returns / all.returns : either;
    return (section){
        .module = parent->module,
        .hits = parent->hits * of_hits,
        .cost = parent->cost * of_hits,
        .system_cost = parent->system_cost * of_hits,
        .returns = parent->returns * of_returns,
        .estimated = true,
    };
}

/* `range` arrives with its module, its start and what it inherits. */
static void visit_subtree(const walk *through, place at, section range)
{
    const section_tree *tree = through->tree;
    const section_node *node = &tree->nodes[at.index];
    weight all = subtree_weight(tree, at);
    range.hits += (double)load(node->hits);
    range.cost += (double)load(node->cost);
    range.system_cost += (double)load(node->system_cost);
    range.returns += (double)load(node->returns);
    all.hits -= (double)load(node->hits);
    all.returns -= (double)load(node->returns);

    uint32_t first = load(node->children);
    if (first && all.hits + all.returns > 0) {
        for (uint32_t i = 0; i < child_count(tree, at.bits); i++) {
            place child = {first + i, child_bits(tree, at.bits)};
            section part = share_of(&range, subtree_weight(tree, child), all);
            part.start = range.start + ((uint64_t)i << child.bits);
            visit_subtree(through, child, part);
        }
    } else if (range.hits + range.returns > 0) {
        if (at.index) {
            range.node = at.index;
            range.size = 1ULL << at.bits;
            range.min = range.start + (uint32_t)~load(node->below_min);
            range.max = range.start + load(node->above_max) - 1;
        }
        through->visit(&range, through->context);
    }
}

void section_tree_visit(const section_tree *tree, section_visitor *visit, void *context)
{
    const walk through = {tree, visit, context};
    visit_subtree(&through, (place){0, 0}, (section){0});
    for (unsigned slot = 0; slot < SECTION_ROOTS; slot++) {
        place root = {load(tree->root_nodes[slot]), tree->shape.root_bits};
        uint64_t key = load(tree->root_keys[slot]) - 1;
        if (root.index)
            visit_subtree(&through, root,
                          (section){.module = (uint32_t)(key >> MODULE_SHIFT),
                                    .start = (key & ((1ULL << MODULE_SHIFT) - 1)) << root.bits});
    }
}
