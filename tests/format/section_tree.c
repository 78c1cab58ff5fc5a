#include "format/section_tree.h"

#include <math.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/macros.h"
#include "support/command.h"
#include "support/random.h"

enum { MODULE = 1, COST = 10, ROOMY = 4096, K = 1024, M = K * K };

static const section_shape eager = {
    .root_bits = 20, .leaf_bits = 10, .fanout_bits = 2, .threshold = 4};

static arena memory;
static section_tree *tree;
static ARRAY(section) leaves;

static void plant(section_shape shape, uint32_t capacity)
{
    cr_assert(section_shape_is_valid(shape));
    arena_free(&memory);
    tree = arena_allocate(&memory, 1, section_tree_size(capacity));
    section_tree_init(tree, shape, capacity);
}

static void hit(uint64_t address, int times)
{
    while (times--)
        section_tree_hit(tree, MODULE, address, COST, false);
}

static bool is_valid(void)
{
    return section_tree_is_valid(tree, section_tree_size(tree->capacity));
}

static void keep_leaf(const section *leaf, void *context)
{
    section *total = context;
    total->hits += leaf->hits;
    total->cost += leaf->cost;
    total->system_cost += leaf->system_cost;
    total->returns += leaf->returns;
    array_push(&leaves, *leaf);
}

/* Fills `leaves`, and gives their sums. */
static section read_tree(void)
{
    cr_assert(is_valid());
    section total = {0};
    leaves.count = 0;
    section_tree_visit(tree, keep_leaf, &total);
    return total;
}

static section leaf_at(uint64_t address)
{
    read_tree();
    array_each(leaf, &leaves)
        if (leaf->module == MODULE && address - leaf->start < leaf->size)
            return *leaf;
    return (section){0};
}

Test(section_tree, empty_tree_has_no_sections)
{
    plant(eager, ROOMY);
    read_tree();
    cr_assert_eq(leaves.count, 0);
    cr_assert_eq(section_tree_find(tree, MODULE, 0), 0);
}

Test(section_tree, section_splits_at_the_threshold_down_to_the_leaf_size)
{
    enum { ADDRESS = 3 * M + 0x54321 };
    plant(eager, ROOMY);
    for (uint64_t size = M; size >= K; size /= 4) {
        for (int i = 0; i < 4; i++) {
            hit(ADDRESS, 1);
            cr_assert_eq(leaf_at(ADDRESS).size, size);
            cr_assert_eq(leaf_at(ADDRESS).start, ADDRESS / size * size);
            cr_assert_eq(leaf_at(ADDRESS).estimated, size < M);
        }
    }
    hit(ADDRESS, 100);
    section leaf = leaf_at(ADDRESS);
    cr_assert(leaf.size == K && leaf.hits == 124 && leaf.cost == 124 * COST);
    cr_assert_eq(section_tree_find(tree, MODULE, ADDRESS), leaf.node);
}

Test(section_tree, min_and_max_reach_both_ends)
{
    plant(eager, ROOMY);
    hit(M + 500, 1);
    cr_assert(leaf_at(M).min == M + 500 && leaf_at(M).max == M + 500);
    hit(M, 1);
    hit(2 * M - 1, 1);
    cr_assert(leaf_at(M).min == M && leaf_at(M).max == 2 * M - 1);
}

Test(section_tree, parents_hits_go_to_children_in_proportion)
{
    plant(eager, ROOMY);
    hit(0, 3);
    hit(M - 1, 1);
    hit(0, 3);
    hit(M - 1, 1);
    cr_assert(leaf_at(0).hits == 6 && leaf_at(0).cost == 6 * COST);
    cr_assert(leaf_at(M - 1).hits == 2 && leaf_at(M - 1).estimated);
    cr_assert_eq(leaves.count, 2);
}

Test(section_tree, code_that_ran_before_a_split_keeps_its_hits)
{
    enum { EARLY = 0x100, NEAR = 0x200, FAR = M - 1 };
    plant(eager, ROOMY);
    hit(EARLY, 4);
    hit(FAR, 50);
    cr_assert(leaf_at(EARLY).hits == 4 && leaf_at(FAR).hits == 50);
    cr_assert(leaf_at(EARLY).min == EARLY && leaf_at(EARLY).max == EARLY);
    hit(NEAR, 50);
    cr_assert(leaf_at(EARLY).hits == 54 && leaf_at(EARLY).size == K);
    cr_assert(leaf_at(EARLY).min == EARLY && leaf_at(EARLY).max == NEAR);
}

Test(section_tree, returns_split_sections_and_cost_nothing)
{
    plant(eager, ROOMY);
    for (int i = 0; i < 5; i++)
        section_tree_hit_return(tree, MODULE, 0);
    section leaf = leaf_at(0);
    cr_assert(leaf.size == M / 4 && leaf.returns == 5 && leaf.hits == 0 && leaf.cost == 0);
}

Test(section_tree, last_split_narrows_to_the_leaf_size)
{
    plant((section_shape){.root_bits = 12, .leaf_bits = 7, .fanout_bits = 3, .threshold = 1},
          ROOMY);
    const uint64_t sizes[] = {4096, 512, 128, 128};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        hit(4095, 1);
        cr_assert_eq(leaf_at(4095).size, sizes[i]);
    }
    cr_assert_eq(tree->used, 1 + 1 + 8 + 4);
}

Test(section_tree, empty_pool_keeps_hits_on_the_deepest_node)
{
    plant(eager, 1 + 1 + 4);
    hit(0, 100);
    cr_assert(leaf_at(0).size == M / 4 && leaf_at(0).hits == 100);
    hit(M, 7);
    cr_assert_eq(read_tree().hits, 107);
    cr_assert(leaves.items[0].size == 0 && leaves.items[0].hits == 7);
}

Test(section_tree, hits_past_the_last_root_form_one_section)
{
    plant(eager, ROOMY);
    for (uint64_t root = 0; root < 2 * SECTION_ROOTS; root++)
        hit(root * M, 1);
    cr_assert_eq(read_tree().hits, 2 * SECTION_ROOTS);
    cr_assert(leaves.count > SECTION_ROOTS * 0.9 && leaves.count <= SECTION_ROOTS + 1);
    cr_assert_eq(leaves.items[0].size, 0);
}

/* Code outside any file has run-time addresses, such as the vsyscall page's. */
Test(section_tree, extreme_addresses_and_modules_are_never_taken_for_others)
{
    const uint64_t high = 0xffffffffff600000;
    plant((section_shape){.root_bits = 12, .leaf_bits = 12, .fanout_bits = 1, .threshold = 1},
          ROOMY);
    section_tree_hit(tree, 0, high, COST, false);
    section_tree_hit(tree, 0x10001, 0, COST, false);
    cr_assert_eq(read_tree().hits, 2);
    array_each(leaf, &leaves)
        cr_assert(!leaf->size || (leaf->module == 0 && leaf->start == high) ||
                  (leaf->module == 0x10001 && leaf->start == 0));
}

Test(section_tree, damaged_trees_are_invalid)
{
    plant(eager, 64);
    hit(0, 30);
    cr_assert(is_valid());
    cr_assert_not(section_tree_is_valid(tree, section_tree_size(64) - 1));
    cr_assert_not(section_tree_is_valid(tree, 8));

    enum { ROOT = 1 };
    const uint32_t leaf = section_tree_find(tree, MODULE, 0);
    const uint32_t links[][2] = {{ROOT, ROOT}, {ROOT, 62}, {ROOT, UINT32_MAX}, {0, 2}, {leaf, 40}};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        uint32_t kept = atomic_exchange(&tree->nodes[links[i][0]].children, links[i][1]);
        cr_assert_not(is_valid(), "link %zu", i);
        tree->nodes[links[i][0]].children = kept;
    }
    tree->shape.fanout_bits = 0;
    cr_assert_not(is_valid());
}

Test(section_tree, random_damage_is_refused_or_safe_to_visit)
{
    uint64_t state = 1;
    int survivors = 0;
    for (int round = 0; round < 300; round++) {
        plant(eager, 64);
        hit(random_below(&state, M), 30);
        tree->nodes[random_below(&state, 30)].children = random_below(&state, 70);
        if (is_valid()) {
            survivors++;
            cr_assert(isfinite(read_tree().hits));
        }
    }
    cr_assert(survivors > 0 && survivors < 300);
}

typedef struct {
    uint32_t module;
    uint64_t address;
} landing;

/* Replays the hits for one range alone: each ancestor takes the first `threshold` that fall in it,
 * and the rest that fall in the leaf are its own. */
static void check_against_replay(const section *leaf, const landing *hits, size_t count)
{
    section_shape shape = tree->shape;
    unsigned bits = shape.root_bits;
    uint64_t min = UINT64_MAX, max = 0, own = 0, inside = 0, in_ancestor = 0;
    bool hit_min = false, hit_max = false;
    for (const landing *at = hits; at < hits + count; at++) {
        if (at->module != leaf->module || at->address >> bits != leaf->start >> bits)
            continue;
        inside += at->address - leaf->start < leaf->size;
        hit_min |= at->address == leaf->min;
        hit_max |= at->address == leaf->max;
        if (1ULL << bits == leaf->size) {
            own++;
            min = MIN(min, at->address);
            max = MAX(max, at->address);
        } else if (++in_ancestor == shape.threshold) {
            in_ancestor = 0;
            bits = MAX((int)bits - shape.fanout_bits, shape.leaf_bits);
        }
    }
    cr_assert(own == tree->nodes[leaf->node].hits && leaf->min <= min && leaf->max >= max);
    cr_assert(hit_min && hit_max && leaf->min >= leaf->start);
    cr_assert(leaf->max - leaf->start < leaf->size);
    cr_assert(own <= shape.threshold || bits == shape.leaf_bits, "a full section did not split");
    cr_assert(leaf->estimated ? leaf->hits > (double)own : leaf->hits == (double)inside);
}

Test(section_tree, agrees_with_brute_force_for_random_shapes)
{
    enum { HITS = 600 };
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t state = seed, cost = 0, system_cost = 0;
        section_shape shape = {.root_bits = 12 + random_below(&state, 19),
                               .leaf_bits = random_below(&state, 13),
                               .fanout_bits = 1 + random_below(&state, 6),
                               .threshold = 1 + random_below(&state, 40)};
        plant(shape, HITS * 65);
        landing hits[HITS];
        for (uint64_t i = 0; i < HITS; i++) {
            uint64_t spread = 2ULL << random_below(&state, shape.root_bits + 1);
            hits[i] =
                (landing){random_below(&state, 3), 0x7f0012345 + random_below(&state, spread)};
            section_tree_hit(tree, hits[i].module, hits[i].address, i, i % 3 == 0);
            cost += i;
            system_cost += i % 3 ? 0 : i;
        }
        section total = read_tree();
        cr_assert_float_eq(total.hits, HITS, 1e-6);
        cr_assert_float_eq(total.cost, (double)cost, 1e-6);
        cr_assert_float_eq(total.system_cost, (double)system_cost, 1e-6);
        array_each(leaf, &leaves)
            check_against_replay(leaf, hits, HITS);
    }
}

Test(section_tree, concurrent_hits_are_conserved_under_tsan)
{
    /* Older runtimes cannot start under the widest address randomisation. */
    outcome result =
        run_ok("$(setarch -R true && echo setarch -R) $BUILD/tests/races/section_tree");
    cr_assert_str_eq(result.out, "20 trees of 8000 hits each\n");
}
