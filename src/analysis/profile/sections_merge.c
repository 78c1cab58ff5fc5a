/* Merges the section trees of a --sections-only recording's processes. */
#include "analysis/profile/sections.h"
#include "base/macros.h"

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
            list = sections_list_with(&build->result->memory, list, named++, function->name);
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

void sections_merge(builder *build)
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
            sections_add_row(build, leaf, leaf->size ? functions_between(build, leaf) : NULL);
        row->self = row->total = cost_of_leaf(leaf);
        row->estimated = leaf->estimated;
    }
    free(leaves);
}
