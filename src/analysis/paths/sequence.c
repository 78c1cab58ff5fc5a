#include "analysis/paths/sequence.h"

#include "base/macros.h"

/* A prefix sum of the weights is kept at this spacing: little memory, and a short scan for each
 * query. */
enum { CHECKPOINT_SPACING = 32 };

/* In `weights`: the weight is in `large_weights`. */
#define LARGE UINT16_MAX

sequence sequence_start(void)
{
    sequence run = {0};
    sequence_add_symbol(&run, (sequence_symbol){.label = ""});
    return run;
}

void sequence_free(sequence *run)
{
    array_free(&run->elements);
    array_free(&run->symbols);
    array_free(&run->threads);
    array_free(&run->weights);
    array_free(&run->large_weights);
    array_free(&run->checkpoints);
    map_free(&run->large_by_position);
    arena_free(&run->memory);
}

void sequence_reserve(sequence *run, size_t count)
{
    run->elements.items = memory_allocate(count, sizeof *run->elements.items);
    run->weights.items = memory_allocate(count, sizeof *run->weights.items);
    run->elements.capacity = run->weights.capacity = count;
}

uint32_t sequence_add_symbol(sequence *run, sequence_symbol symbol)
{
    array_push(&run->symbols, symbol);
    return (uint32_t)run->symbols.count - 1;
}

static uint64_t weight_at(const sequence *run, uint32_t position)
{
    uint32_t small = run->weights.items[position];
    return small == LARGE ? run->large_weights.items[map_get(&run->large_by_position, 0, position)]
                          : small;
}

static void start_weighing(sequence *run)
{
    while (run->weights.count < run->elements.count)
        array_push(&run->weights, run->elements.items[run->weights.count] != SEQUENCE_BREAK);
}

static void set_last_weight(sequence *run, uint64_t weight)
{
    size_t last = run->weights.count - 1;
    run->weights.items[last] = (uint16_t)MIN(weight, LARGE);
    if (weight < LARGE)
        return;
    size_t index = map_intern(&run->large_by_position, 0, last, (uint32_t)run->large_weights.count);
    array_extend(&run->large_weights, index + 1);
    run->large_weights.items[index] = weight;
}

static void push(sequence *run, uint32_t symbol, uint64_t weight)
{
    array_push(&run->elements, symbol);
    run->total_weight += weight;
    run->break_count += symbol == SEQUENCE_BREAK;
    if (run->weights.count && weight < LARGE) {
        array_push(&run->weights, (uint16_t)weight);
    } else if (run->weights.count || weight != (symbol != SEQUENCE_BREAK)) {
        start_weighing(run);
        set_last_weight(run, weight);
    }
}

static void end_thread(sequence *run)
{
    if (!run->threads.count)
        return;
    sequence_thread *last = &run->threads.items[run->threads.count - 1];
    last->length = (uint32_t)run->elements.count - last->start;
    push(run, SEQUENCE_BREAK, 0);
}

void sequence_begin_thread(sequence *run, sequence_thread thread)
{
    end_thread(run);
    thread.start = (uint32_t)run->elements.count;
    array_push(&run->threads, thread);
}

bool sequence_append(sequence *run, uint32_t symbol, uint64_t weight)
{
    if (run->elements.count >= SEQUENCE_LIMIT)
        return false;
    push(run, symbol, symbol == SEQUENCE_BREAK ? 0 : weight);
    return true;
}

void sequence_weigh_last(sequence *run, uint64_t more)
{
    start_weighing(run);
    set_last_weight(run, weight_at(run, (uint32_t)run->elements.count - 1) + more);
    run->total_weight += more;
}

/* For at most CHECKPOINT_SPACING elements. It reads that many whatever their number, which compiles
 * to a few vector instructions. */
static uint64_t add_weights(const sequence *run, uint32_t from, uint32_t to)
{
    const uint16_t *weights = run->weights.items + from;
    uint16_t count = (uint16_t)(to - from), large = 0;
    uint32_t small = 0;
    for (uint16_t i = 0; i < (uint16_t)CHECKPOINT_SPACING; i++) {
        uint16_t weight = weights[i] & (i < count ? UINT16_MAX : 0);
        small += weight;
        large |= weight == LARGE ? UINT16_MAX : 0;
    }
    uint64_t sum = 0;
    for (uint32_t position = from; large && position < to; position++)
        sum += weight_at(run, position);
    return large ? sum : small;
}

void sequence_finish(sequence *run)
{
    end_thread(run);
    /* Only breaks at the ends of threads may go unweighed, since no span holds those. */
    if (run->break_count > run->threads.count)
        start_weighing(run);
    uint32_t count = (uint32_t)run->weights.count;
    if (!count)
        return;
    /* For add_weights() to read past the end. */
    array_extend(&run->weights, (size_t)count + CHECKPOINT_SPACING + CHECKPOINT_SPACING);
    uint64_t sum = 0;
    for (uint32_t from = 0; from <= count + CHECKPOINT_SPACING; from += CHECKPOINT_SPACING) {
        array_push(&run->checkpoints, sum);
        sum += add_weights(run, from, from + CHECKPOINT_SPACING);
    }
}

static uint64_t weight_before(const sequence *run, uint32_t position)
{
    return run->checkpoints.items[position / CHECKPOINT_SPACING] +
           add_weights(run, position - position % CHECKPOINT_SPACING, position);
}

uint64_t sequence_weight(const sequence *run, uint32_t position, uint32_t length)
{
    if (!run->weights.count)
        return length;
    if (length == 1)
        return weight_at(run, position);
    if (length <= CHECKPOINT_SPACING)
        return add_weights(run, position, position + length);
    return weight_before(run, position + length) - weight_before(run, position);
}

uint64_t sequence_weight_bound(const sequence *run, uint32_t position, uint32_t length)
{
    if (!run->weights.count)
        return length;
    return run->checkpoints.items[(position + length) / CHECKPOINT_SPACING + 1] -
           run->checkpoints.items[position / CHECKPOINT_SPACING];
}

uint32_t sequence_thread_at(const sequence *run, uint32_t position)
{
    uint32_t low = 0, high = (uint32_t)run->threads.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(run->threads.items[middle].start <= position ? &low : &high) = middle;
    }
    return low;
}
