#include "analysis/memory/layout/what_if.h"

#include <string.h>

#include "analysis/memory/layout/ideas.h"
#include "analysis/memory/layout/scenario_replay.h"

/* Gains within this share of the total miss cost count as equal, and the simpler change comes
 * first. */
#define TIE 0.002

/* An estimate may fall short, so a change with this much of a gain is replayed. */
#define LEAST_ESTIMATED_GAIN (WHAT_IF_LEAST_GAIN * 3 / 4)

static void add_changes(scenario *plan, const change_list *changes)
{
    array_each(change, changes)
        array_push(&plan->changes, *change);
}

bool what_if_replay(what_if *result, replay_source *source, const cache_setup *caches,
                    const change_list *changes, failure *why)
{
    *result = (what_if){.tried = 1};
    scenario *plan = array_push(&result->scenarios, (scenario){0});
    add_changes(plan, changes);
    survey found;
    bool replayed = survey_take(&found, source, caches, why) &&
                    scenario_resolve(plan, source->data, why) &&
                    scenarios_replay(plan, 1, &found, source, why);
    result->unchanged = found.unchanged;
    survey_free(&found);
    return replayed;
}

static void estimate_from(what_if *result, size_t first, const survey *found)
{
    size_t count = result->scenarios.count - first;
    result->tried += count;
    if (count)
        scenarios_estimate(result->scenarios.items + first, count, found);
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
static void rank(what_if *result, double least_gain)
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
        bool is_kept = beats(result, all[i].misses, result->unchanged, least_gain);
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

/* As a split into an array for each field has, after a split into hot and cold. */
static bool has_better_of_its_kind(const what_if *result, size_t index)
{
    const scenario *all = result->scenarios.items, *plan = &all[index];
    for (const scenario *better = all; better < plan; better++)
        if (better->changes.count == plan->changes.count &&
            better->changes.items->kind == plan->changes.items->kind &&
            share_variable(better, plan))
            return true;
    return false;
}

static void leave_out(what_if *result, size_t index)
{
    scenario *plan = &result->scenarios.items[index];
    scenario_free(plan);
    memmove(plan, plan + 1, (--result->scenarios.count - index) * sizeof *plan);
    result->left_out++;
}

static void choose_scenarios(what_if *result, const survey *found, size_t limit)
{
    ideas_propose(found, found->caches, &result->memory, &result->scenarios);
    estimate_from(result, 0, found);
    rank(result, LEAST_ESTIMATED_GAIN);

    size_t singles = result->scenarios.count;
    combine(result, found->data);
    estimate_from(result, singles, found);
    keep_best_combination(result, singles);
    rank(result, LEAST_ESTIMATED_GAIN);
    for (size_t i = result->scenarios.count; i-- && result->scenarios.count > limit;)
        if (has_better_of_its_kind(result, i))
            leave_out(result, i);
    while (result->scenarios.count > limit)
        leave_out(result, result->scenarios.count - 1);
}

bool what_if_search(what_if *result, replay_source *source, const cache_setup *caches, size_t limit,
                    failure *why)
{
    survey found;
    bool done = survey_take(&found, source, caches, why);
    *result = (what_if){found.unchanged, .unnamed_misses = found.unnamed_misses};
    if (done)
        choose_scenarios(result, &found, limit);
    sample_free(&found.sample);
    if (result->scenarios.count)
        done =
            scenarios_replay(result->scenarios.items, result->scenarios.count, &found, source, why);
    rank(result, WHAT_IF_LEAST_GAIN);
    survey_free(&found);
    return done;
}

void what_if_free(what_if *result)
{
    array_each(plan, &result->scenarios)
        scenario_free(plan);
    array_free(&result->scenarios);
    arena_free(&result->memory);
}
