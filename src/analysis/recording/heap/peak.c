#include "analysis/recording/heap/peak.h"

#include "base/hash.h"

/* A block that is this sure to be sampled adds little noise, and belongs to both halves. */
static const float sure_chance = 0.9F;

/* The curve of all samples follows those of the halves. */
enum { WHOLE = 2, CURVES };

static bool is_sure(const heap_block *block)
{
    return block->chance >= sure_chance;
}

static double weight_in(unsigned curve, const heap_block *block)
{
    double weight = heap_block_weight(block);
    if (curve == WHOLE || is_sure(block))
        return weight;
    return (hash_mix(block->serial) & 1) == curve ? 2 * weight : 0;
}

typedef struct {
    uint64_t time_ns;
    const heap_block *block;
} death;

static int compare_deaths(const void *left, const void *right)
{
    return COMPARE(((const death *)left)->time_ns, ((const death *)right)->time_ns);
}

/* A curve stays at its highest from a birth to the next death. Blocks that it lacks come and go
 * near both ends, so this gives the middle. */
static uint64_t highest_moment(const heap_block_list *blocks, const death *deaths, unsigned curve)
{
    double live = 0, most = 0;
    uint64_t risen_ns = 0, moment_ns = 0;
    size_t born = 0;
    for (const death *next = deaths; next < deaths + blocks->count; next++) {
        for (; born < blocks->count && blocks->items[born].born_ns < next->time_ns; born++) {
            double weight = weight_in(curve, &blocks->items[born]);
            live += weight;
            risen_ns = weight > 0 ? blocks->items[born].born_ns : risen_ns;
        }
        double weight = weight_in(curve, next->block);
        if (weight > 0 && live > most + 0.5) {
            most = live;
            moment_ns = risen_ns + (next->time_ns - risen_ns) / 2;
        }
        live -= weight;
    }
    return moment_ns;
}

static bool is_steady(const heap_peak *peak, const heap_block *block)
{
    return is_sure(block) || (heap_block_lives_at(block, peak->half_times_ns[0]) &&
                              heap_block_lives_at(block, peak->half_times_ns[1]));
}

heap_peak heap_peak_find(const heap_block_list *blocks)
{
    death *deaths = memory_allocate(blocks->count + 1, sizeof *deaths);
    array_each(block, blocks)
        deaths[block - blocks->items] = (death){block->died_ns, block};
    memory_sort(deaths, blocks->count, sizeof *deaths, compare_deaths);
    heap_peak peak = {.time_ns = highest_moment(blocks, deaths, WHOLE)};
    for (unsigned half = 0; half < WHOLE; half++)
        peak.half_times_ns[half] = highest_moment(blocks, deaths, half);
    free(deaths);

    /* Each half is measured at the moment that the other chose, and so has no say in it. */
    double fair = 0, steady = 0, rest = 0;
    array_each(block, blocks) {
        for (unsigned half = 0; half < WHOLE; half++)
            if (heap_block_lives_at(block, peak.half_times_ns[!half]))
                fair += weight_in(half, block) / 2;
        if (heap_block_lives_at(block, peak.time_ns))
            *(is_steady(&peak, block) ? &steady : &rest) += heap_block_weight(block);
    }
    peak.scale = rest > 0 ? MIN(MAX(fair - steady, 0) / rest, 1) : 1;
    return peak;
}

double heap_peak_part(const heap_peak *peak, const heap_block *block)
{
    if (!heap_block_lives_at(block, peak->time_ns))
        return 0;
    return heap_block_weight(block) * (is_steady(peak, block) ? 1 : peak->scale);
}
