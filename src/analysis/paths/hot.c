/* Greedy selection: takes the best candidate, marks its occurrences as covered, and repeats on what
 * is left. */
#include "analysis/paths/hot.h"

#include <string.h>

#include "analysis/paths/candidates.h"
#include "analysis/paths/path_shape.h"

enum {
    MOST_PATHS = 1000,
    /* Occurrences that may be counted, for each element. It keeps the time linear. */
    COUNT_BUDGET = 24,
    LEAST_BUDGET = 1 << 20,
};

typedef struct {
    candidate_pool pool;
    path_list chosen;
    uint64_t counted; /* Occurrences and steps, against the budget. */
} hot_search;

/* Adds a candidate to the chosen paths, with those occurrences that are uncovered and do not
 * overlap an earlier one. Returns NULL if there are none. */
static const path *add_free_occurrences(hot_search *search, const candidate *which)
{
    const candidate_pool *pool = &search->pool;
    uint32_t *positions = memory_allocate(which->range.count, sizeof *positions), count = 0;
    suffix_index_positions(&pool->index, which->range, positions);
    for (uint32_t i = 0, end = 0; i < which->range.count; i++)
        if (positions[i] >= end && candidates_is_free(pool, positions[i], which->length))
            end = (positions[count++] = positions[i]) + which->length;
    search->counted += which->range.count;
    if (!count) {
        free(positions);
        return NULL;
    }
    path_list_adopt(&search->chosen, pool->run, which->length, positions, count);
    return &search->chosen.paths.items[search->chosen.paths.count - 1];
}

static void drop_last(hot_search *search)
{
    path_list_keep(&search->chosen, search->chosen.paths.count - 1);
    search->chosen.left_out = 0;
}

static bool is_related_to_chosen(hot_search *search, const candidate *which)
{
    array_each(listed, &search->chosen.paths)
        if (path_shape_is_related(listed->steps, listed->length,
                                  candidate_steps(&search->pool, which), which->length))
            return true;
    return false;
}

static bool passes(const candidate_pool *pool, const path *found)
{
    const hot_query *query = pool->query;
    double weight = (double)found->weight, total = (double)pool->run->total_weight;
    return weight / total >= query->min_coverage &&
           weight / total / (double)path_total(found).times >= query->min_local_coverage &&
           !(path_reuse_distance(found->parts, found->part_count) >
             (double)query->max_reuse_distance);
}

/* Replaces a candidate's estimate by its exact score, which is 0 if it cannot be chosen. */
static void count_exactly(hot_search *search, candidate *which)
{
    which->score = 0;
    which->round = search->pool.round;
    which->is_exact = true;
    search->counted += which->length;
    if (is_related_to_chosen(search, which))
        return;
    const path *found = add_free_occurrences(search, which);
    if (!found)
        return;
    if (passes(&search->pool, found))
        which->score = candidate_score(which, (double)found->weight, found->count);
    drop_last(search);
}

/* Scores candidates exactly until one stays at the top. Once the budget is spent, it settles for
 * any that qualifies. */
static bool find_best(hot_search *search, candidate *best)
{
    candidate_pool *pool = &search->pool;
    uint64_t budget = (uint64_t)COUNT_BUDGET * pool->index.length + 16ULL * LEAST_BUDGET;
    uint64_t patience = search->counted + pool->index.length / 4 + LEAST_BUDGET;
    *best = (candidate){0};
    for (candidate next;
         search->counted < (best->score > 0 ? patience : budget) && candidates_take(pool, &next);) {
        if (next.score <= best->score) {
            candidates_put_back(pool, next);
            break;
        }
        if (!next.is_exact || next.round != pool->round)
            count_exactly(search, &next);
        candidate loser = next.score > best->score ? *best : next;
        *best = next.score > best->score ? next : *best;
        if (loser.score > 0)
            candidates_put_back(pool, loser);
    }
    return best->score > 0;
}

/* Returns the weight that the chosen path covers. */
static uint64_t choose(hot_search *search, const candidate *best)
{
    const path *chosen = add_free_occurrences(search, best);
    if (!chosen)
        return 0;
    for (uint32_t i = 0; i < chosen->count; i++)
        position_set_add_range(&search->pool.covered, chosen->positions[i],
                               chosen->positions[i] + chosen->length);
    search->pool.round++;
    return chosen->weight;
}

static uint32_t loop_length(const sequence *run, const sequence_thread *thread)
{
    uint32_t length = 0;
    while (thread->turns && run->elements.items[thread->start + length] != SEQUENCE_BREAK)
        length++;
    return length;
}

/* Takes the event loop of this thread, with those of the later threads that have the same. */
static void choose_loop(hot_search *search, const sequence_thread *first)
{
    candidate_pool *pool = &search->pool;
    const sequence *run = pool->run;
    uint32_t length = loop_length(run, first);
    ARRAY(uint32_t) positions = {0};
    for (const sequence_thread *other = first; other < run->threads.items + run->threads.count;
         other++) {
        if (loop_length(run, other) != length ||
            memcmp(&run->elements.items[first->start], &run->elements.items[other->start],
                   length * sizeof(uint32_t)) != 0)
            continue;
        array_push(&positions, other->start);
        position_set_add_range(&pool->covered, other->start, other->start + other->length);
    }
    path_list_adopt(&search->chosen, run, length, positions.items, (uint32_t)positions.count);
    if (length < pool->query->min_length || length > pool->query->max_length ||
        !passes(pool, &search->chosen.paths.items[search->chosen.paths.count - 1]))
        drop_last(search);
    pool->round++;
}

static int compare_paths(const void *left, const void *right)
{
    const path *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->positions[0], b->positions[0]);
}

path_list hot_find(const sequence *run, const hot_query *query)
{
    hot_search search = {0};
    if (!run->total_weight)
        return search.chosen;
    stage_progress progress = query->progress;
    candidates_gather(&search.pool, run, query, stage_progress_part(progress, 0, 0.7));
    array_each(thread, &run->threads)
        if (thread->turns && candidates_is_free(&search.pool, thread->start, 1))
            choose_loop(&search, thread);
    double covered = 0;
    for (candidate best; search.chosen.paths.count < MOST_PATHS && find_best(&search, &best);) {
        covered += (double)choose(&search, &best) / (double)run->total_weight;
        stage_progress_report(stage_progress_part(progress, 0.7, 1), covered);
    }
    candidates_free(&search.pool);
    array_sort(&search.chosen.paths, compare_paths);
    path_list_keep(&search.chosen, query->limit);
    return search.chosen;
}
