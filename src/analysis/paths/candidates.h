/* The repeats that may become hot paths, in a priority queue for hot.c. A path's score is the
 * weight that it covers, times its variety (see path_shape.h), times the share of its occurrences
 * that repeat an earlier one. So longer paths score higher, until they only go round a loop again
 * or lose occurrences. Scores are estimated from a sample of occurrences. They can only fall as
 * paths are chosen, so each is recomputed only when it reaches the top of the heap (lazy greedy
 * selection). */
#pragma once

#include "analysis/paths/hot.h"
#include "analysis/paths/position_set.h"
#include "analysis/paths/suffix_index.h"

typedef struct {
    suffix_range range;
    uint32_t length;
    uint32_t round; /* The pool's, when it was scored. */
    double score;
    /* Measured when the candidate first reaches the top of the heap; 0 until then. */
    float variety;
    bool is_exact; /* The score is from all its occurrences. */
} candidate;

typedef struct {
    const sequence *run;
    const hot_query *query;
    suffix_index index;
    position_set covered; /* The positions inside paths already chosen. */
    uint32_t round;       /* How often `covered` has grown. */
    double least_weight;

    ARRAY(candidate) heap;
    map cut_paths;
    uint64_t cut_steps;
} candidate_pool;

void candidates_gather(candidate_pool *pool, const sequence *run, const hot_query *query,
                       stage_progress progress);
void candidates_free(candidate_pool *pool);

/* Pops the best candidate. Its score is up to date, and it is not a shorter path repeated. Returns
 * false if none is left. */
bool candidates_take(candidate_pool *pool, candidate *best);
void candidates_put_back(candidate_pool *pool, candidate which);

double candidate_score(const candidate *which, double weight, double count);

static inline const uint32_t *candidate_steps(const candidate_pool *pool, const candidate *which)
{
    return pool->index.text + pool->index.suffixes[which->range.first];
}

static inline bool candidates_is_free(const candidate_pool *pool, uint32_t position,
                                      uint32_t length)
{
    return !pool->round ||
           position_set_next(&pool->covered, position, position + length) == position + length;
}
