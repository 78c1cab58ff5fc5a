#include "analysis/timeline/change_points.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/arena.h"
#include "base/macros.h"

enum {
    FEWEST_SAMPLES = 4, /* In each of the pieces that the search starts from. */
    MOST_PIECES = 2048, /* Joining them takes time by the square of their number. */
    ROUNDS = 3,         /* Of moving boundaries and joining again. Later ones seldom move any. */
};

/* Two mixes differ when this part of the samples moved, and up to `brief_margin` more between
 * brief ones, which a loop with several steps can give by where it happens to be cut. */
static const double least_distance = 0.25, brief_margin = 0.45;
/* Chance gives a G statistic near the number of classes; the best of many cuts gives more. */
static const double chance_for_a_class = 1.5, chance_for_the_search = 30;

typedef struct {
    double *counts; /* By class. */
    double samples, length_ns;
} mix;

typedef struct {
    double statistic; /* Twice the log-likelihood that is lost by joining them. */
    double distance;  /* Total variation, less what chance would give. */
    bool differ;
} contrast;

typedef struct {
    change_segment range;
    mix content;
    contrast with_next;
} piece;

typedef struct {
    const classed_sample *samples;
    uint32_t class_count;
    uint64_t shortest_ns;
    ARRAY(piece) pieces;
    arena memory;
} search;

static mix empty_mix(search *state)
{
    return (mix){.counts = arena_allocate(&state->memory, state->class_count, sizeof(double))};
}

static void add_mix(const search *state, mix *sum, const mix *part)
{
    for (uint32_t i = 0; i < state->class_count; i++)
        sum->counts[i] += part->counts[i];
    sum->samples += part->samples;
    sum->length_ns += part->length_ns;
}

/* A long wait is no evidence of what the program does, so it adds little to the length. */
static void count_piece(const search *state, piece *part)
{
    mix *content = &part->content;
    memset(content->counts, 0, state->class_count * sizeof *content->counts);
    content->samples = (double)(part->range.end - part->range.start);
    content->length_ns = 0;
    for (size_t i = part->range.start; i < part->range.end; i++) {
        const classed_sample *sample = &state->samples[i];
        content->counts[sample->class]++;
        if (i)
            content->length_ns +=
                (double)MIN(sample->time_ns - sample[-1].time_ns, state->shortest_ns / 4);
    }
}

static double log_likelihood(double count, double total)
{
    return count > 0 ? count * log(count / total) : 0;
}

static contrast compare(const search *state, const mix *a, const mix *b)
{
    double all = a->samples + b->samples, spread = 1 / a->samples + 1 / b->samples;
    double statistic = 0, distance = 0, noise = 0, classes = 0;
    for (uint32_t i = 0; i < state->class_count; i++) {
        double both = a->counts[i] + b->counts[i], share = both / all;
        if (both == 0)
            continue;
        classes++;
        statistic += 2 * (log_likelihood(a->counts[i], a->samples) +
                          log_likelihood(b->counts[i], b->samples) - log_likelihood(both, all));
        distance += fabs(a->counts[i] / a->samples - b->counts[i] / b->samples) / 2;
        noise += fmin(share, sqrt(share * (1 - share) * spread / (2 * M_PI)));
    }
    distance = noise < 1 ? (distance - noise) / (1 - noise) : 0;
    double brevity = (double)state->shortest_ns / fmax(fmin(a->length_ns, b->length_ns), 1);
    return (contrast){statistic, distance,
                      .differ = brevity <= 1 &&
                                distance > least_distance + brief_margin * brevity &&
                                statistic > chance_for_a_class * classes + chance_for_the_search};
}

static void compare_with_next(search *state, size_t index)
{
    piece *part = &state->pieces.items[index];
    if (index + 1 < state->pieces.count)
        part->with_next = compare(state, &part->content, &part[1].content);
}

/* Returns the left one of the two neighbours that are most alike, or NULL if all differ. */
static piece *closest_pair(const search *state)
{
    piece *best = NULL;
    for (size_t i = 0; i + 1 < state->pieces.count; i++) {
        piece *part = &state->pieces.items[i];
        if (!part->with_next.differ &&
            (!best || part->with_next.statistic < best->with_next.statistic))
            best = part;
    }
    return best;
}

static void join_alike(search *state)
{
    for (size_t i = 0; i < state->pieces.count; i++)
        compare_with_next(state, i);
    for (piece *part; (part = closest_pair(state));) {
        size_t index = part - state->pieces.items;
        add_mix(state, &part->content, &part[1].content);
        part->range.end = part[1].range.end;
        memmove(part + 1, part + 2, (--state->pieces.count - index - 1) * sizeof *part);
        compare_with_next(state, index);
        if (index)
            compare_with_next(state, index - 1);
    }
}

/* Moves the cut after `left` to the sample where the two mixes explain their sides best. */
static void refine_cut(search *state, piece *left)
{
    piece *right = left + 1;
    double *favour = empty_mix(state).counts, all = left->content.samples + right->content.samples;
    for (uint32_t i = 0; i < state->class_count; i++) {
        double prior = (left->content.counts[i] + right->content.counts[i] + 1) / all;
        favour[i] = log((left->content.counts[i] + prior) / (left->content.samples + 1)) -
                    log((right->content.counts[i] + prior) / (right->content.samples + 1));
    }
    double sum = 0, best = -INFINITY;
    for (size_t i = left->range.start; i + 1 < right->range.end; i++) {
        sum += favour[state->samples[i].class];
        if (sum > best) {
            best = sum;
            left->range.end = right->range.start = i + 1;
        }
    }
    count_piece(state, left);
    count_piece(state, right);
}

static int compare_sizes(const void *left, const void *right)
{
    const piece *a = left, *b = right;
    return COMPARE(b->content.samples, a->content.samples)
               ?: COMPARE(a->range.start, b->range.start);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const piece *)left)->range.start, ((const piece *)right)->range.start);
}

/* Groups pieces that are alike. The largest come first, since their mixes are known best. */
static void sort_into_kinds(search *state)
{
    ARRAY(mix) kinds = {0};
    array_sort(&state->pieces, compare_sizes);
    array_each(part, &state->pieces) {
        mix *nearest = NULL;
        double least = INFINITY;
        array_each(kind, &kinds) {
            contrast gap = compare(state, kind, &part->content);
            if (!gap.differ && gap.distance < least) {
                least = gap.distance;
                nearest = kind;
            }
        }
        nearest = nearest ?: array_push(&kinds, empty_mix(state));
        add_mix(state, nearest, &part->content);
        part->range.kind = nearest - kinds.items;
    }
    array_sort(&state->pieces, compare_starts);
    array_free(&kinds);
}

static change_segments list_segments(search *state)
{
    change_segments segments = {0};
    uint32_t *numbers = arena_allocate(&state->memory, state->pieces.count, sizeof *numbers);
    uint32_t seen = 0;
    array_each(part, &state->pieces) {
        uint32_t *number = &numbers[part->range.kind];
        *number = *number ?: ++seen;
        part->range.kind = *number - 1;
        if (segments.count && segments.items[segments.count - 1].kind == part->range.kind)
            segments.items[segments.count - 1].end = part->range.end;
        else
            array_push(&segments, part->range);
    }
    return segments;
}

change_segments change_points_find(const classed_sample *samples, size_t count,
                                   uint32_t class_count, uint64_t shortest_ns)
{
    search state = {samples, class_count, .shortest_ns = MAX(shortest_ns, 4)};
    size_t size = MAX(FEWEST_SAMPLES, count / MOST_PIECES + 1);
    for (size_t start = 0; start < count; start += size) {
        piece part = {{start, MIN(start + size, count), 0}, .content = empty_mix(&state)};
        count_piece(&state, array_push(&state.pieces, part));
    }
    join_alike(&state);
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i + 1 < state.pieces.count; i++)
            refine_cut(&state, &state.pieces.items[i]);
        join_alike(&state);
    }
    sort_into_kinds(&state);
    change_segments segments = list_segments(&state);
    array_free(&state.pieces);
    arena_free(&state.memory);
    return segments;
}
