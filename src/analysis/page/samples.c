/* Gives the page its samples, one thread after another, and the sections that they fall in. */
#include <inttypes.h>

#include "analysis/page/content.h"
#include "base/hash.h"
#include "base/macros.h"
#include "output/table.h"

/* About the most that a browser can still redraw without a noticeable delay. */
enum { MAX_SAMPLES = 1500 * 1000, MAX_FRAMES = 1500 * 1000 };

/* Consecutive samples, of which one is kept to stand for all. */
typedef struct {
    const recording_sample *kept;
    double cost;
    size_t count;
} bundle;

/* Takes up to `stride` samples from `first` on. Each is kept with a chance in proportion to its
 * cost, so totals stay exact and no function is favoured. */
static bundle bundle_at(const recording_thread *thread, size_t first, size_t stride)
{
    const recording_sample *samples = &thread->samples.items[first];
    bundle group = {samples, 0, MIN(stride, thread->samples.count - first)};
    for (size_t i = 0; i < group.count; i++)
        group.cost += samples[i].cost;
    double left = group.cost * (double)(hash_mix(samples->time_ns) >> 11) * 0x1p-53;
    for (; group.kept + 1 < samples + group.count && left >= group.kept->cost; group.kept++)
        left -= group.kept->cost;
    return group;
}

static size_t count_frames(const recording *run, size_t stride)
{
    bool *seen = memory_allocate(run->frames.count, sizeof *seen);
    size_t count = 0;
    array_each(thread, &run->threads) {
        for (size_t i = 0; i < thread->samples.count; i += stride) {
            uint32_t at = bundle_at(thread, i, stride).kept->stack;
            for (; !seen[at]; at = run->frames.items[at].caller, count++)
                seen[at] = true;
        }
    }
    free(seen);
    return count;
}

static size_t choose_stride(const recording *run, size_t samples)
{
    size_t stride = 1 + samples / (MAX_SAMPLES + 1);
    while (run->frames.count > MAX_FRAMES && stride < samples &&
           count_frames(run, stride) > MAX_FRAMES)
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
static bool describe_sections(page_content *content, section_index *index, failure *why)
{
    profile result;
    profile_query query = {.view = VIEW_SECTION, .filter = PROFILE_EVERYTHING};
    bool built = profile_build(&result, content->names, &query, why);
    json_t *list = content_add_list(content, "sections");
    array_each(row, &result.rows) {
        const profile_section *place = row->section;
        if (!place)
            continue;
        json_array_append_new(list, json_pack("{so so so sI}", "name",
                                              table_json_string(place->functions), "module",
                                              table_json_string(row->module), "start",
                                              json_sprintf("0x%" PRIx64, place->start), "size",
                                              (json_int_t)place->size));
        array_push(&index->ranges, (section_range){(uintptr_t)row->module, place->start,
                                                   place->size, json_array_size(list)});
    }
    array_sort(&index->ranges, compare_ranges);
    profile_free(&result);
    return built;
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

/* A sample names a spot: a stack of lines, and a section. */
typedef struct {
    section_index sections;
    map spots;
    uint32_t *spot_of_frame; /* Plus one, or 0 so far. */
    column *spot_lines, *spot_sections;
    column *times, *spot_numbers, *phases, *kinds, *counts;
    column *costs[SAMPLE_KERNEL_TICK + 1]; /* Each kind's repeat. */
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

static void put_bundle(page_content *content, sample_columns *out, bundle group)
{
    const recording_sample *sample = group.kept;
    column_put(out->times, page_time(sample->time_ns));
    column_put(out->spot_numbers, spot_of(content, out, sample->stack));
    column_put(out->phases, sample->phase);
    column_put(out->kinds, sample->kind);
    column_put(out->counts, group.count);
    column_put_real(out->costs[sample->kind], page_cost(content->run, group.cost));
    content->lines.nodes.items[content->line_nodes[sample->stack]].self.cost += group.cost;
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
    out->costs[SAMPLE_EVENT] = columns_add(all, "eventCost", PACK_REAL);
    out->costs[SAMPLE_USER_TICK] = columns_add(all, "userCost", PACK_REAL);
    out->costs[SAMPLE_KERNEL_TICK] = columns_add(all, "kernelCost", PACK_REAL);
    column *ends = columns_add(all, "threadSampleEnd", PACK_STEP);
    array_each(thread, &content->run->threads) {
        for (size_t i = 0; i < thread->samples.count; i += stride)
            put_bundle(content, out, bundle_at(thread, i, stride));
        column_put(ends, out->times->count);
    }
}

bool samples_describe(page_content *content, failure *why)
{
    const recording *run = content->run;
    size_t samples = 0;
    array_each(thread, &run->threads)
        samples += thread->samples.count;
    size_t stride = choose_stride(run, samples);
    if (stride > 1)
        content_warn(content,
                     "thinned to 1 in %zu of %zu samples: the total is exact, and its parts are "
                     "noisier than in 'sect report'",
                     stride, samples);

    sample_columns out = {
        .sections.of_location = memory_allocate(run->locations.count, sizeof(uint32_t)),
        .spot_of_frame = memory_allocate(run->frames.count, sizeof(uint32_t)),
    };
    bool described = describe_sections(content, &out.sections, why);
    if (described)
        put_samples(content, &out, stride);
    array_free(&out.sections.ranges);
    free(out.sections.of_location);
    free(out.spot_of_frame);
    map_free(&out.spots);
    return described;
}
