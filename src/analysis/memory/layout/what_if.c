#include "analysis/memory/layout/what_if.h"

#include "analysis/memory/layout/ideas.h"

/* Gains within this share of the total miss cost count as equal, and the simpler change comes
 * first. */
#define TIE 0.002

static void skip_step(void *context, const replay_step *step)
{
    (void)context;
    (void)step;
}

static void add_changes(scenario *plan, const change_list *changes)
{
    array_each(change, changes)
        array_push(&plan->changes, *change);
}

static bool replay_from(what_if *result, size_t first, replay_source *source,
                        const cache_setup *caches, failure *why)
{
    size_t count = result->scenarios.count - first;
    result->tried += count;
    return scenarios_replay(count ? result->scenarios.items + first : NULL, count, source, caches,
                            &result->unchanged, why);
}

bool what_if_replay(what_if *result, replay_source *source, const cache_setup *caches,
                    const change_list *changes, failure *why)
{
    *result = (what_if){0};
    scenario *plan = array_push(&result->scenarios, (scenario){0});
    add_changes(plan, changes);
    return replay_run(source, &(replay_visitor){.step = skip_step}, NULL, why) &&
           scenario_resolve(plan, source->data, why) && replay_from(result, 0, source, caches, why);
}

static bool beats(const what_if *result, miss_totals these, miss_totals those, double margin)
{
    return miss_totals_cost(those) - miss_totals_cost(these) >
           margin * miss_totals_cost(result->unchanged);
}

static bool share_variable(const scenario *a, const scenario *b)
{
    array_each(left, &a->layouts)
        array_each(right, &b->layouts)
            if (left->variable == right->variable)
                return true;
    return false;
}

static bool only_moves(const scenario *plan)
{
    array_each(change, &plan->changes)
        if (change->kind != CHANGE_MOVE)
            return false;
    return true;
}

/* The same sort of change to the same data, with other numbers or fields. */
static bool is_variant(const scenario *a, const scenario *b)
{
    const layout_change *left = a->changes.items, *right = b->changes.items;
    bool is_alike = a->changes.count == b->changes.count && left->kind == right->kind &&
                    !left->fields == !right->fields;
    return (is_alike || (only_moves(a) && only_moves(b))) && share_variable(a, b);
}

/* Sorts by gain, and keeps the best variant of each change that helps. */
static void rank(what_if *result)
{
    scenario *all = result->scenarios.items;
    for (size_t i = 1; i < result->scenarios.count; i++) {
        scenario moved = all[i];
        size_t to = i;
        for (; to && beats(result, moved.misses, all[to - 1].misses, TIE); to--)
            all[to] = all[to - 1];
        all[to] = moved;
    }
    size_t kept = 0;
    for (size_t i = 0; i < result->scenarios.count; i++) {
        bool is_kept = beats(result, all[i].misses, result->unchanged, WHAT_IF_LEAST_GAIN);
        for (size_t j = 0; j < kept; j++)
            is_kept &= !is_variant(&all[i], &all[j]);
        if (is_kept)
            all[kept++] = all[i];
        else
            scenario_free(&all[i]);
    }
    result->scenarios.count = kept;
}

/* Adds the best with the next that changes other variables, then those with a third, and so on. */
static void combine(what_if *result, const variables *data)
{
    for (size_t i = 1, singles = result->scenarios.count, last = 0; i < singles; i++) {
        const scenario *base = &result->scenarios.items[last], *next = &result->scenarios.items[i];
        if (share_variable(base, next))
            continue;
        scenario both = {0};
        add_changes(&both, &base->changes);
        add_changes(&both, &next->changes);
        failure why;
        if (scenario_resolve(&both, data, &why)) {
            last = result->scenarios.count;
            array_push(&result->scenarios, both);
        } else {
            scenario_free(&both);
        }
    }
}

/* Keeps only the best combination, and only if each of its changes adds a worthwhile gain. */
static void keep_best_combination(what_if *result, size_t singles)
{
    scenario *all = result->scenarios.items;
    size_t best = 0;
    for (size_t i = singles; i < result->scenarios.count; i++)
        best = beats(result, all[i].misses, all[best].misses, WHAT_IF_LEAST_GAIN) ? i : best;
    for (size_t i = singles; i < result->scenarios.count; i++)
        if (i != best)
            scenario_free(&all[i]);
    result->scenarios.count = singles;
    if (best)
        all[result->scenarios.count++] = all[best];
}

bool what_if_search(what_if *result, replay_source *source, const cache_setup *caches, failure *why)
{
    *result = (what_if){0};
    survey found;
    bool surveyed = survey_take(&found, source, caches, why);
    if (surveyed)
        ideas_propose(&found, caches, &result->memory, &result->scenarios);
    result->unnamed_misses = found.unnamed_misses;
    survey_free(&found);
    if (!surveyed || !replay_from(result, 0, source, caches, why))
        return false;
    rank(result);

    size_t singles = result->scenarios.count;
    combine(result, source->data);
    if (result->scenarios.count == singles)
        return true;
    if (!replay_from(result, singles, source, caches, why))
        return false;
    keep_best_combination(result, singles);
    rank(result);
    return true;
}

void what_if_free(what_if *result)
{
    array_each(plan, &result->scenarios)
        scenario_free(plan);
    array_free(&result->scenarios);
    arena_free(&result->memory);
}
