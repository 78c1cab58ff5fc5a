#include "analysis/page/blocks.h"

#include <math.h>

#include "analysis/recording/heap/blocks.h"
#include "analysis/recording/heap/costs.h"
#include "base/hash.h"

/* Each redraw of the live heap goes through them all. */
enum { MAX_BLOCKS = 300 * 1000 };

typedef struct {
    const heap_block *block;
    uint64_t sampled_ns; /* For what is left of a mapping, when the whole was made. */
    double chance;       /* Of being sampled, and then kept. */
} kept_block;

typedef ARRAY(kept_block) kept_list;

/* A block matters by its area in the graph of the live heap. One of less than `sure_area` is kept
 * by chance, and then stands for more, so that no moment and no site is favoured. */
static double chance_of(const heap_block *block, double sure_area)
{
    double area = heap_block_weight(block) * (double)(block->died_ns - block->born_ns + 1);
    return area < sure_area ? area / sure_area : 1;
}

static double choose_sure_area(page_content *content, const heap_block_list *blocks)
{
    if (blocks->count <= MAX_BLOCKS)
        return 0;
    content_warn(content,
                 "thinned the live heap to at most %d of %zu blocks: small and brief ones are "
                 "noisier than in 'sect report'",
                 MAX_BLOCKS, blocks->count);
    for (int power = 0;; power += 2) {
        double area = ldexp(1, power), expected = 0;
        array_each(block, blocks)
            expected += chance_of(block, area);
        if (expected <= MAX_BLOCKS)
            return area;
    }
}

static int compare_kept(const void *left, const void *right)
{
    const kept_block *a = left, *b = right;
    return COMPARE(a->block->thread, b->block->thread)
               ?: COMPARE(a->sampled_ns, b->sampled_ns) ?: COMPARE(a->block, b->block);
}

/* By thread, and then by time. */
static kept_list keep_blocks(page_content *content)
{
    const heap_block_list *blocks = heap_blocks(content->run);
    double sure_area = choose_sure_area(content, blocks);
    kept_list kept = {0};
    map mappings = {0};
    for (uint32_t i = 0; i < blocks->count; i++) {
        const heap_block *block = &blocks->items[i];
        uint32_t whole =
            block->is_mapping ? map_intern(&mappings, block->thread, block->serial, i) : i;
        double chance = chance_of(block, sure_area);
        if (block->size && (double)(hash_mix(i + 1) >> 11) * 0x1p-53 < chance)
            array_push(&kept,
                       (kept_block){block, blocks->items[whole].born_ns, block->chance * chance});
    }
    map_free(&mappings);
    array_sort(&kept, compare_kept);
    return kept;
}

void blocks_describe(page_content *content, spot_table *spots)
{
    const recording *run = content->run;
    const char *name = content->costs[COST_LIVE]->name;
    column *times = content_add_column(content, name, "time", PACK_STEP);
    column *delays = content_add_column(content, name, "delay", PACK_STEP);
    /* One more than the length of its life, or 0 if it outlived the recording. */
    column *lives = content_add_column(content, name, "life", PACK_STEP);
    column *spot_numbers = content_add_column(content, name, "spot", PACK_INDEX);
    column *phases = content_add_column(content, name, "phase", PACK_INDEX);
    column *bytes = content_add_column(content, name, "bytes", PACK_REAL);
    column *chances = content_add_column(content, name, "chance", PACK_REAL);
    column *ends = content_add_column(content, name, "threadEnd", PACK_STEP);
    kept_list kept = keep_blocks(content);
    size_t next = 0;
    for (uint32_t thread = 0; thread < run->threads.count; thread++) {
        for (; next < kept.count && kept.items[next].block->thread == thread; next++) {
            const heap_block *block = kept.items[next].block;
            uint64_t sampled = page_time(kept.items[next].sampled_ns),
                     born = page_time(block->born_ns);
            column_put(times, sampled);
            column_put(delays, born - sampled);
            column_put(lives,
                       heap_block_outlives(run, block) ? 0 : page_time(block->died_ns) - born + 1);
            recording_sample birth = {.stack = block->stack, .stream = STREAM_HEAP};
            column_put(spot_numbers, spots_number(spots, &run->threads.items[thread], &birth));
            column_put(phases, block->phase);
            column_put_real(bytes, (double)block->size / kept.items[next].chance);
            column_put_real(chances, kept.items[next].chance);
        }
        column_put(ends, next);
    }
    array_free(&kept);
    if (content->costs[COST_PEAK])
        json_object_set_new(
            content->head, "peakTime",
            json_integer((json_int_t)page_time(heap_peak_time(content->costs[COST_PEAK]))));
}
