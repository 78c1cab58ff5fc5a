/* Gives the page its samples, one thread after another, and the sections that they fall in. */
#include <inttypes.h>

#include "analysis/page/content.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/short_name.h"
#include "output/table.h"

/* About the most that a browser can still redraw without a noticeable delay. */
enum { MAX_SAMPLES = 1500 * 1000, MAX_FRAMES = 1500 * 1000 };

/* Consecutive samples, of which one is kept to stand for all. */
typedef struct {
    const recording_sample *kept;
    double cost;
    size_t count;
} bundle;

typedef void bundle_taker(page_content *content, void *context, bundle group);

/* Each sample is kept with a chance in proportion to its cost, so totals stay exact and no function
 * is favoured. */
static bundle bundle_of(const sample_list *samples)
{
    bundle group = {samples->items, 0, samples->count};
    array_each(sample, samples)
        group.cost += sample->cost;
    double left = group.cost * (double)(hash_mix(group.kept->time_ns) >> 11) * 0x1p-53;
    for (; group.kept + 1 < samples->items + group.count && left >= group.kept->cost; group.kept++)
        left -= group.kept->cost;
    return group;
}

/* Hands over a thread's samples in bundles of up to `stride`. */
static void take_bundles(page_content *content, const recording_thread *thread, size_t stride,
                         bundle_taker *take, void *context)
{
    sample_list pending = {0};
    selection_each_of(thread, sample, &content->everything) {
        array_push(&pending, *sample);
        if (pending.count == stride) {
            take(content, context, bundle_of(&pending));
            pending.count = 0;
        }
    }
    if (pending.count)
        take(content, context, bundle_of(&pending));
    array_free(&pending);
}

static void mark_frames(page_content *content, void *context, bundle group)
{
    bool *seen = context;
    for (uint32_t at = group.kept->stack; !seen[at]; at = content->run->frames.items[at].caller)
        seen[at] = true;
}

static size_t count_frames(page_content *content, size_t stride)
{
    const recording *run = content->run;
    bool *seen = memory_allocate(run->frames.count, sizeof *seen);
    array_each(thread, &run->threads)
        take_bundles(content, thread, stride, mark_frames, seen);
    size_t count = 0;
    for (size_t i = 0; i < run->frames.count; i++)
        count += seen[i];
    free(seen);
    return count;
}

static size_t choose_stride(page_content *content, size_t samples)
{
    size_t stride = 1 + samples / (MAX_SAMPLES + 1);
    while (content->run->frames.count > MAX_FRAMES && stride < samples &&
           count_frames(content, stride) > MAX_FRAMES)
        stride *= 2;
    return stride;
}

typedef struct {
    uintptr_t module; /* The address of its name, which is the module's own. */
    uint64_t start, size;
    uint32_t number;
} section_range;

typedef struct {
    ARRAY(section_range) ranges;
    uint32_t *of_location; /* Its section's number plus one, or 0 so far. */
} section_index;

static int compare_ranges(const void *left, const void *right)
{
    const section_range *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->start, b->start);
}

static int compare_address(const void *left, const void *right)
{
    const section_range *key = left, *range = right;
    bool inside = key->module == range->module && key->start - range->start < range->size;
    return inside ? 0 : compare_ranges(key, range);
}

/* The sections are those of the report. They count from 1, and 0 is none. */
static void describe_sections(page_content *content, section_index *index)
{
    json_t *list = content_add_list(content, "sections");
    array_each(row, &content->by_section.rows) {
        const profile_section *place = row->section;
        if (!place)
            continue;
        json_array_append_new(list, json_pack("{so so so sI}", "name",
                                              table_json_string(short_name_folded(
                                                  &content->by_section.memory, place->functions)),
                                              "module", table_json_string(row->module), "start",
                                              json_sprintf("0x%" PRIx64, place->start), "size",
                                              (json_int_t)place->size));
        array_push(&index->ranges, (section_range){(uintptr_t)row->module, place->start,
                                                   place->size, json_array_size(list)});
    }
    array_sort(&index->ranges, compare_ranges);
}

static uint32_t section_of(page_content *content, section_index *index, uint32_t stack)
{
    uint32_t location = content->run->frames.items[stack].location;
    if (!index->of_location[location] && index->ranges.count) {
        const recording_location *place = &content->run->locations.items[location];
        const char *module = symbols_module_name(code_names_module(content->names, place->module));
        section_range key = {.module = (uintptr_t)module, .start = place->address};
        const section_range *found =
            bsearch(&key, index->ranges.items, index->ranges.count, sizeof key, compare_address);
        index->of_location[location] = 1 + (found ? found->number : 0);
    }
    return MAX(index->of_location[location], 1) - 1;
}

/* The costs of one kind of sample repeat, so each kind has a column of them, which packs well. */
enum { KIND_EVENT, KIND_USER, KIND_KERNEL, KINDS };

/* A sample names a spot: a stack of lines, and a section. */
typedef struct {
    section_index sections;
    map spots;
    uint32_t *spot_of_frame; /* Plus one, or 0 so far. */
    column *spot_lines, *spot_sections;
    column *times, *spot_numbers, *phases, *kinds, *counts;
    column *costs[KINDS];
} sample_columns;

static uint32_t spot_of(page_content *content, sample_columns *out, uint32_t stack)
{
    if (!out->spot_of_frame[stack]) {
        uint32_t node = code_node(content, stack);
        uint32_t number = section_of(content, &out->sections, stack);
        uint32_t spot = map_intern(&out->spots, node, number, out->spot_lines->count);
        if (spot == out->spot_lines->count) {
            column_put(out->spot_lines, node);
            column_put(out->spot_sections, number);
        }
        out->spot_of_frame[stack] = spot + 1;
    }
    return out->spot_of_frame[stack] - 1;
}

static void put_bundle(page_content *content, void *context, bundle group)
{
    sample_columns *out = context;
    const recording_sample *sample = group.kept;
    unsigned kind = sample->in_kernel ? KIND_KERNEL : sample->by_timer ? KIND_USER : KIND_EVENT;
    column_put(out->times, page_time(sample->time_ns));
    column_put(out->spot_numbers, spot_of(content, out, sample->stack));
    column_put(out->phases, sample->phase);
    column_put(out->kinds, kind);
    column_put(out->counts, group.count);
    column_put_real(out->costs[kind], page_cost(content, group.cost));
    content->lines.nodes.items[content->line_fold.nodes[sample->stack]].self.cost += group.cost;
}

static void put_samples(page_content *content, sample_columns *out, size_t stride)
{
    column_set *all = &content->columns;
    out->spot_lines = columns_add(all, "spotLine", PACK_STEP);
    out->spot_sections = columns_add(all, "spotSection", PACK_INDEX);
    out->times = columns_add(all, "sampleTime", PACK_STEP);
    out->spot_numbers = columns_add(all, "sampleSpot", PACK_INDEX);
    out->phases = columns_add(all, "samplePhase", PACK_INDEX);
    out->kinds = columns_add(all, "sampleKind", PACK_INDEX);
    out->counts = columns_add(all, "sampleCount", PACK_INDEX);
    out->costs[KIND_EVENT] = columns_add(all, "eventCost", PACK_REAL);
    out->costs[KIND_USER] = columns_add(all, "userCost", PACK_REAL);
    out->costs[KIND_KERNEL] = columns_add(all, "kernelCost", PACK_REAL);
    column *ends = columns_add(all, "threadSampleEnd", PACK_STEP);
    array_each(thread, &content->run->threads) {
        take_bundles(content, thread, stride, put_bundle, out);
        column_put(ends, out->times->count);
    }
}

void samples_describe(page_content *content)
{
    const recording *run = content->run;
    size_t samples = (size_t)content->by_section.total.samples;
    size_t stride = choose_stride(content, samples);
    if (stride > 1)
        content_warn(content,
                     "thinned to 1 in %zu of %zu samples: the total is exact, and its parts are "
                     "noisier than in 'sect report'",
                     stride, samples);

    sample_columns out = {
        .sections.of_location = memory_allocate(run->locations.count, sizeof(uint32_t)),
        .spot_of_frame = memory_allocate(run->frames.count, sizeof(uint32_t)),
    };
    describe_sections(content, &out.sections);
    put_samples(content, &out, stride);
    array_free(&out.sections.ranges);
    free(out.sections.of_location);
    free(out.spot_of_frame);
    map_free(&out.spots);
}
