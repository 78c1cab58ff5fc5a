#include "analysis/paths/suffix_repeats.h"

#include "base/array.h"
#include "base/macros.h"
#include "base/worker.h"

/* The LCP (longest common prefix) of a suffix is the length that it shares with the one before it
 * in the array. From one text position to the next it falls by at most one. So storing it for one
 * position in 16 saves memory, and gives a lower bound from which to compute the others. */
enum { LCP_SPACING = 16 };

static uint32_t *sample_lcp(const suffix_index *index, uint32_t max_length)
{
    uint32_t count = (index->length + LCP_SPACING - 1) / LCP_SPACING;
    uint32_t *samples = memory_allocate(count + 1, sizeof *samples);
    for (uint32_t i = 1; i < index->length; i++) {
        uint32_t position = index->suffixes[i];
        samples[position % LCP_SPACING ? count : position / LCP_SPACING] = index->suffixes[i - 1];
    }
    for (uint32_t i = 0, same = 0; i < count; i++) {
        same = suffix_match(index->text + (size_t)i * LCP_SPACING, index->text + samples[i],
                            same - MIN(same, LCP_SPACING), max_length);
        samples[i] = same;
    }
    return samples;
}

/* CHUNK entries make the hand-over between threads cheap. AHEAD is the prefetch distance. */
enum { CHUNK = 1 << 16, AHEAD = 16 };

typedef struct {
    uint32_t lcp;
    uint32_t before; /* The symbol before the suffix. */
} neighbour;

/* A part of the array, which one thread compares while another visits the last. */
typedef struct {
    const suffix_index *index;
    const uint32_t *samples;
    uint32_t max_length, first, count;
    neighbour *neighbours;
} chunk;

static inline uint32_t least_lcp(const chunk *part, uint32_t position)
{
    uint32_t sample = part->samples[position / LCP_SPACING];
    return sample - MIN(sample, position % LCP_SPACING);
}

static void compare_neighbours(void *argument)
{
    const chunk part = *(const chunk *)argument;
    const uint32_t *text = part.index->text, *suffixes = part.index->suffixes;
    for (size_t i = part.first, length = part.index->length; i < part.first + part.count; i++) {
        if (i + AHEAD + AHEAD < length) {
            __builtin_prefetch(&part.samples[suffixes[i + AHEAD + AHEAD] / LCP_SPACING]);
            uint32_t coming = suffixes[i + AHEAD], same = least_lcp(&part, coming);
            __builtin_prefetch(&text[coming - (coming > 0)]);
            __builtin_prefetch(&text[coming + same]);
            __builtin_prefetch(&text[suffixes[i + AHEAD - 1] + same]);
        }
        uint32_t position = suffixes[i];
        part.neighbours[i - part.first] =
            (neighbour){i ? suffix_match(text + position, text + suffixes[i - 1],
                                         least_lcp(&part, position), part.max_length)
                          : 0,
                        position ? text[position - 1] : SEQUENCE_BREAK};
    }
}

/* A repeat whose range has not ended yet, or a single suffix. */
typedef struct {
    uint32_t first, length;
    uint32_t first_position, last_position, distance;
    uint32_t before; /* SEQUENCE_BREAK if it varies. */
} open_repeat;

typedef struct {
    ARRAY(open_repeat) open; /* Each is a prefix of the next. The first is empty. */
    open_repeat last;        /* The last suffix, which none of them has taken yet. */
    void (*visit)(void *context, const suffix_repeat *repeat);
    void *context;
} repeat_stack;

static inline uint32_t apart(uint32_t a, uint32_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static inline void take_in(open_repeat *outer, const open_repeat *inner)
{
    uint32_t distance = MIN(apart(outer->first_position, inner->first_position),
                            apart(outer->last_position, inner->last_position));
    distance = MIN(distance, inner->distance);
    outer->distance = MIN(outer->distance, distance);
    outer->first_position = MIN(outer->first_position, inner->first_position);
    outer->last_position = MAX(outer->last_position, inner->last_position);
    outer->before = outer->before == inner->before ? outer->before : SEQUENCE_BREAK;
}

/* Visits the repeats that end before `entry`, and opens the one that reaches it. */
static inline void advance(repeat_stack *stack, uint32_t entry, uint32_t lcp)
{
    open_repeat inner = stack->last, *top = &stack->open.items[stack->open.count - 1];
    for (; top->length > lcp; top--, stack->open.count--) {
        take_in(top, &inner);
        inner = *top;
        stack->visit(stack->context, &(suffix_repeat){{inner.first, entry - inner.first},
                                                      inner.length,
                                                      MAX(lcp, top[-1].length),
                                                      inner.first_position,
                                                      inner.last_position,
                                                      inner.distance,
                                                      inner.before == SEQUENCE_BREAK});
    }
    inner.length = lcp;
    if (top->length == lcp)
        take_in(top, &inner);
    else
        array_push(&stack->open, inner);
}

static void visit_chunk(repeat_stack *stack, const chunk *part)
{
    for (uint32_t i = 0; i < part->count; i++) {
        uint32_t entry = part->first + i, position = part->index->suffixes[entry];
        advance(stack, entry, part->neighbours[i].lcp);
        stack->last =
            (open_repeat){entry, 0, position, position, UINT32_MAX, part->neighbours[i].before};
    }
}

void suffix_repeats_visit(const suffix_index *index, uint32_t max_length,
                          void (*visit)(void *context, const suffix_repeat *repeat), void *context,
                          stage_progress progress)
{
    uint32_t *samples = sample_lcp(index, max_length), size = MIN(index->length, CHUNK);
    neighbour *buffers = memory_allocate(size, 2 * sizeof *buffers);
    repeat_stack stack = {.visit = visit, .context = context};
    array_push(&stack.open, (open_repeat){0});

    chunk next = {index, samples, max_length, 0, size, buffers};
    compare_neighbours(&next);
    worker *helper = index->length > size ? worker_new(compare_neighbours, &next) : NULL;
    while (next.count) {
        chunk now = next;
        next.first += now.count;
        next.count = MIN(size, index->length - next.first);
        next.neighbours = now.neighbours == buffers ? buffers + size : buffers;
        if (helper)
            worker_start(helper);
        visit_chunk(&stack, &now);
        if (helper)
            worker_wait(helper);
        stage_progress_report(progress, (double)next.first / index->length);
    }
    if (helper)
        worker_free(helper);
    advance(&stack, index->length, 0);
    array_free(&stack.open);
    free(buffers);
    free(samples);
}
