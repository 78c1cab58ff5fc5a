#include "analysis/paths/candidates.h"

#include "analysis/paths/path_shape.h"
#include "analysis/paths/suffix_repeats.h"

enum {
    /* Occurrences looked at to estimate a score: a constant cost, and good to about 1/8. */
    SAMPLES = 64,
    /* Repeats kept as candidates. It bounds memory, and is far more than the paths that can be
     * chosen. */
    MOST_KEPT = 1 << 15,
    /* New candidates that one estimate may cut from the parts not yet covered. */
    CUTS_EACH = 3,
    /* Total steps of all such pieces, for each element of the sequence. It keeps the time
     * linear. */
    CUT_BUDGET = 8,
    LEAST_BUDGET = 1 << 22,
};

/* An estimate from SAMPLES occurrences may be this fraction of the truth, so thresholds are lowered
 * by it. */
#define ESTIMATE_MARGIN 0.7

/* A loop by itself is worth as much as a path of two steps. */
#define LOOP_VARIETY 0.5

double candidate_score(const candidate *which, double weight, double count)
{
    if (which->length == 1)
        return weight * LOOP_VARIETY;
    double variety = which->variety > 0 ? which->variety : 1 - 1.0 / which->length;
    return count > 1 ? weight * variety * (1 - 1 / count) : 0;
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return COMPARE(b->score, a->score)
               ?: COMPARE(b->is_exact, a->is_exact)
                      ?: COMPARE(a->length, b->length) ?: COMPARE(a->range.first, b->range.first);
}

void candidates_put_back(candidate_pool *pool, candidate which)
{
    array_push(&pool->heap, which);
    candidate *heap = pool->heap.items;
    size_t at = pool->heap.count - 1;
    for (; at && compare_candidates(&which, &heap[(at - 1) / 2]) < 0; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = which;
}

static candidate pop(candidate_pool *pool)
{
    candidate *heap = pool->heap.items, best = heap[0], moved = heap[--pool->heap.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < pool->heap.count; at = child) {
        child +=
            child + 1 < pool->heap.count && compare_candidates(&heap[child + 1], &heap[child]) < 0;
        if (compare_candidates(&moved, &heap[child]) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return best;
}

static uint32_t sample_at(const candidate_pool *pool, suffix_range range, uint32_t sample,
                          uint32_t samples)
{
    return pool->index
        .suffixes[range.first + (2 * (uint64_t)sample + 1) * range.count / (2 * (uint64_t)samples)];
}

/* Estimates a candidate's score, and keeps it if its uncovered occurrences may weigh enough. */
static void estimate(candidate_pool *pool, candidate which)
{
    uint32_t samples = MIN(which.range.count, SAMPLES), free_samples = 0;
    uint64_t weight = 0;
    for (uint32_t i = 0; i < samples; i++) {
        uint32_t position = sample_at(pool, which.range, i, samples);
        if (candidates_is_free(pool, position, which.length)) {
            weight += sequence_weight(pool->run, position, which.length);
            free_samples++;
        }
    }
    double scale = (double)which.range.count / samples, all = (double)weight * scale;
    which.score = candidate_score(&which, all, free_samples * scale);
    which.round = pool->round;
    which.is_exact = false;
    if (which.score > 0 && all >= pool->least_weight * ESTIMATE_MARGIN)
        candidates_put_back(pool, which);
}

static bool has_allowed_length(const candidate_pool *pool, uint32_t length)
{
    return length >= MAX(pool->query->min_length, 2);
}

/* Adds the steps at a position as a candidate, with all their occurrences. */
static void offer_piece(candidate_pool *pool, uint32_t position, uint32_t length)
{
    if (!has_allowed_length(pool, length) ||
        pool->cut_steps > (uint64_t)CUT_BUDGET * pool->index.length + LEAST_BUDGET)
        return;
    pool->cut_steps += length;
    suffix_range range = suffix_index_find(&pool->index, pool->index.text + position, length);
    uint32_t fresh = (uint32_t)pool->cut_paths.count;
    if (map_intern(&pool->cut_paths, length, range.first, fresh) == fresh)
        estimate(pool, (candidate){.range = range, .length = length});
}

/* Adds the uncovered parts of a candidate. They are often not listed as repeats themselves, because
 * the chosen paths always surround them. */
static void offer_free_pieces(candidate_pool *pool, const candidate *which)
{
    uint32_t samples = MIN(which->range.count, CUTS_EACH);
    for (uint32_t i = 0; i < samples; i++) {
        uint32_t from = sample_at(pool, which->range, i, samples), end = from + which->length;
        for (uint32_t cuts = 0, to; cuts < CUTS_EACH && from < end; from = to) {
            from = position_set_next_absent(&pool->covered, from, end);
            to = position_set_next(&pool->covered, from, end);
            double weight =
                (double)sequence_weight(pool->run, from, to - from) * which->range.count;
            if (to - from < which->length && weight >= pool->least_weight * ESTIMATE_MARGIN) {
                offer_piece(pool, from, to - from);
                cuts++;
            }
        }
    }
}

static void judge_shape(candidate_pool *pool, candidate which)
{
    const uint32_t *steps = candidate_steps(pool, &which);
    uint32_t root = path_shape_root(steps, which.length);
    if (root < which.length) {
        offer_piece(pool, (uint32_t)(steps - pool->index.text), root);
        return;
    }
    which.variety = (float)path_shape_variety(steps, which.length);
    which.score *= which.variety / (1 - 1.0 / which.length);
    candidates_put_back(pool, which);
}

bool candidates_take(candidate_pool *pool, candidate *best)
{
    while (pool->heap.count) {
        *best = pop(pool);
        if (best->length == 1)
            return true;
        if (best->round != pool->round) {
            estimate(pool, *best);
            offer_free_pieces(pool, best);
        } else if (best->variety == 0) {
            judge_shape(pool, *best);
        } else {
            return true;
        }
    }
    return false;
}

static void offer_repeat(candidate_pool *pool, const suffix_repeat *repeat, uint32_t length)
{
    if (!has_allowed_length(pool, length))
        return;
    uint64_t each = MAX(sequence_weight_bound(pool->run, repeat->first_position, length),
                        sequence_weight_bound(pool->run, repeat->last_position, length));
    if ((double)each * repeat->range.count < pool->least_weight * ESTIMATE_MARGIN)
        return;
    estimate(pool, (candidate){.range = repeat->range, .length = length});
    if (pool->heap.count > (size_t)2 * MOST_KEPT) {
        array_sort(&pool->heap, compare_candidates);
        pool->heap.count = MOST_KEPT;
    }
}

/* A repeat that overlaps itself is replaced by its period. Periodic input has as many repeats as
 * elements, and this leaves few. A repeat over the length limit is added as consecutive pieces. */
static void consider(void *context, const suffix_repeat *repeat)
{
    candidate_pool *pool = context;
    bool is_piece =
        repeat->length == pool->query->max_length && repeat->first_position % repeat->length == 0;
    if (!repeat->is_maximal && !is_piece)
        return;
    if (repeat->shared_length < repeat->distance && repeat->distance < repeat->length)
        offer_repeat(pool, repeat, repeat->distance);
    if (repeat->distance > repeat->length / 2)
        offer_repeat(pool, repeat, repeat->length);
}

/* One step is a path if it stands for a loop, or mostly follows itself. */
static void offer_loops(candidate_pool *pool)
{
    const sequence *run = pool->run;
    struct {
        uint64_t weight;
        uint32_t count, again;
    } *sums = memory_allocate(run->symbols.count, sizeof *sums);
    for (uint32_t i = 0; i + 1 < pool->index.length; i++) {
        uint32_t symbol = run->elements.items[i];
        sums[symbol].weight += sequence_weight(run, i, 1);
        sums[symbol].count++;
        sums[symbol].again += symbol == run->elements.items[i + 1];
    }
    for (uint32_t symbol = 1; symbol < run->symbols.count; symbol++) {
        double weight = (double)sums[symbol].weight;
        bool is_loop =
            run->symbols.items[symbol].is_loop || sums[symbol].again >= sums[symbol].count / 2.0;
        if (is_loop && weight > 0 && weight >= pool->least_weight)
            candidates_put_back(pool,
                                (candidate){.range = suffix_index_find(&pool->index, &symbol, 1),
                                            .length = 1,
                                            .score = weight * LOOP_VARIETY});
    }
    free(sums);
}

void candidates_gather(candidate_pool *pool, const sequence *run, const hot_query *query,
                       stage_progress progress)
{
    uint32_t length = (uint32_t)run->elements.count;
    *pool = (candidate_pool){
        .run = run,
        .query = query,
        .index = {run->elements.items, length, memory_allocate(length, sizeof(uint32_t))},
        .covered = position_set_make(length),
        .least_weight = query->min_coverage * (double)run->total_weight};
    suffix_array_sort(pool->index.text, length, (uint32_t)run->symbols.count, pool->index.suffixes,
                      stage_progress_part(progress, 0, 0.5));
    suffix_repeats_visit(&pool->index, (uint32_t)MIN(query->max_length, UINT32_MAX), consider, pool,
                         stage_progress_part(progress, 0.5, 1));
    if (query->min_length <= 1)
        offer_loops(pool);
}

void candidates_free(candidate_pool *pool)
{
    free(pool->index.suffixes);
    position_set_free(&pool->covered);
    array_free(&pool->heap);
    map_free(&pool->cut_paths);
}
