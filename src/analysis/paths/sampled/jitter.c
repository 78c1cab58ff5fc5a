#include "analysis/paths/sampled/jitter.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/macros.h"
#include "base/map.h"

/* A stage with shorter runs than this, on average, is often missed altogether. */
#define LEAST_MEAN_RUN 1.5
/* Samples of such a stage count as strays, unless it has this share of the samples around them. */
#define STRAY_SHARE 0.05

enum {
    LONGEST_STRAY = 3,
    USUAL_TO_STRAY = 8, /* A run this many times shorter than its stage's mean is a stray. */
    /* Stages count as mixed below these odds of staying to changing; random sampling gives 1. */
    MIXED_ODDS = 4,
};

typedef struct {
    uint32_t samples, runs;
    uint32_t partner, swaps; /* The heavier stage that most often both leads to it and follows. */
} run_sums;

static size_t run_end(const uint32_t *stages, size_t count, size_t start)
{
    size_t end = start;
    while (end < count && stages[end] == stages[start])
        end++;
    return end;
}

static run_sums *sum_runs(const uint32_t *stages, size_t count, uint32_t stage_count)
{
    run_sums *sums = memory_allocate(stage_count, sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        sums[stages[i]].samples++;
        sums[stages[i]].runs += !i || stages[i] != stages[i - 1];
    }
    return sums;
}

/* Whether a run that `after` follows belongs with the run of `before`. */
typedef bool stray_test(const run_sums *own, size_t length, const run_sums *before,
                        const run_sums *after);

static bool is_seldom_seen(const run_sums *own, size_t length, const run_sums *before,
                           const run_sums *after)
{
    return length <= LONGEST_STRAY && own->samples < LEAST_MEAN_RUN * own->runs &&
           own->samples < STRAY_SHARE * (before->samples + after->samples);
}

static bool is_out_of_place(const run_sums *own, size_t length, const run_sums *before,
                            const run_sums *after)
{
    bool is_brief = own->samples < LEAST_MEAN_RUN * own->runs &&
                    before->samples >= (uint64_t)LONGEST_STRAY * before->runs;
    bool is_too_short = before == after && own->samples >= length * USUAL_TO_STRAY * own->runs;
    return length <= LONGEST_STRAY && (is_brief || is_too_short);
}

static uint64_t absorb(uint32_t *stages, size_t count, uint32_t stage_count, stray_test *is_stray)
{
    run_sums *sums = sum_runs(stages, count, stage_count);
    sums[0] = (run_sums){0};
    uint64_t absorbed = 0;
    for (size_t start = 1, end; start < count; start = end) {
        end = run_end(stages, count, start);
        uint32_t own = stages[start], before = stages[start - 1],
                 after = end < count ? stages[end] : 0;
        if (!own || !before || own == before ||
            !is_stray(&sums[own], end - start, &sums[before], &sums[after]))
            continue;
        absorbed += end - start;
        for (size_t i = start; i < end; i++)
            stages[i] = before;
    }
    free(sums);
    return absorbed;
}

static void find_partners(const uint32_t *stages, size_t count, run_sums *sums)
{
    map numbers = {0};
    ARRAY(uint32_t) moves = {0};
    for (size_t i = 1; i < count; i++) {
        uint32_t from = stages[i - 1], to = stages[i];
        if (from == to || !from || !to)
            continue;
        size_t forth = map_intern(&numbers, from, to, (uint32_t)moves.count);
        size_t back = map_get(&numbers, to, from);
        array_extend(&moves, forth + 1);
        moves.items[forth]++;
        uint32_t swaps = back == MAP_ABSENT ? 0 : MIN(moves.items[forth], moves.items[back]);
        bool is_lighter = (COMPARE(sums[from].samples, sums[to].samples) ?: COMPARE(from, to)) < 0;
        run_sums *lighter = &sums[is_lighter ? from : to];
        if (swaps > lighter->swaps) {
            lighter->swaps = swaps;
            lighter->partner = is_lighter ? to : from;
        }
    }
    array_free(&moves);
    map_free(&numbers);
}

static bool is_mixed(const run_sums *own, const run_sums *partner)
{
    double stays = (double)(own->samples - own->runs) * (partner->samples - partner->runs);
    return own->swaps > LONGEST_STRAY && own->swaps >= own->runs / 5.0 &&
           stays < (double)MIXED_ODDS * own->swaps * own->swaps;
}

static jitter_stage *merge_mixed(uint32_t *stages, size_t count, uint32_t stage_count)
{
    run_sums *sums = sum_runs(stages, count, stage_count);
    find_partners(stages, count, sums);
    jitter_stage *rows = memory_allocate(stage_count, sizeof *rows);
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        uint32_t leader = stage;
        while (is_mixed(&sums[leader], &sums[sums[leader].partner]))
            leader = sums[leader].partner;
        rows[stage].leader = leader;
        uint32_t companion = rows[leader].companion;
        if (leader != stage && sums[stage].samples >= sums[leader].samples / 5.0 &&
            (!companion || sums[stage].samples > sums[companion].samples))
            rows[leader].companion = stage;
    }
    for (size_t i = 0; i < count; i++)
        stages[i] = rows[stages[i]].leader;
    free(sums);
    return rows;
}

jitter_stage *jitter_remove(uint32_t *stages, size_t count, uint32_t stage_count,
                            uint64_t *stray_count)
{
    *stray_count = absorb(stages, count, stage_count, is_seldom_seen);
    jitter_stage *rows = merge_mixed(stages, count, stage_count);
    *stray_count += absorb(stages, count, stage_count, is_out_of_place);
    return rows;
}
