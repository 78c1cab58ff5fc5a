#include "analysis/page/spots.h"

#include <inttypes.h>

#include "analysis/profile/wait_objects.h"
#include "analysis/recording/waits/stream.h"
#include "base/macros.h"
#include "base/short_name.h"
#include "output/table.h"

typedef struct section_range {
    uintptr_t module; /* The address of its name, which is the module's own. */
    uint64_t start, size;
    uint32_t number;
} section_range;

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
static void describe_sections(page_content *content, profile *sections, spot_table *index)
{
    json_t *list = json_object_get(content->head, "sections");
    array_each(row, &sections->rows) {
        const profile_section *place = row->section;
        if (!place)
            continue;
        json_array_append_new(
            list,
            json_pack("{so so so sI}", "name",
                      table_json_string(short_name_folded(&sections->memory, place->functions)),
                      "module", table_json_string(row->module), "start",
                      json_sprintf("0x%" PRIx64, place->start), "size", (json_int_t)place->size));
        array_push(&index->ranges, (section_range){(uintptr_t)row->module, place->start,
                                                   place->size, json_array_size(list)});
    }
    array_sort(&index->ranges, compare_ranges);
}

static uint32_t section_of(page_content *content, spot_table *index, uint32_t stack)
{
    uint32_t location = content->run->frames.items[stack].location;
    if (!index->section_of_location[location] && index->ranges.count) {
        const recording_location *place = &content->run->locations.items[location];
        const char *module = symbols_module_name(code_names_module(content->names, place->module));
        section_range key = {.module = (uintptr_t)module, .start = place->address};
        const section_range *found =
            bsearch(&key, index->ranges.items, index->ranges.count, sizeof key, compare_address);
        index->section_of_location[location] = 1 + (found ? found->number : 0);
    }
    return MAX(index->section_of_location[location], 1) - 1;
}

void spots_begin(spot_table *spots, page_content *content)
{
    *spots = (spot_table){.content = content, .objects = wait_objects_index(content->run)};
    spots->lines = columns_add(&content->columns, "spotLine", PACK_STEP);
    spots->sections = columns_add(&content->columns, "spotSection", PACK_INDEX);
    spots->causes = columns_add(&content->columns, "spotCause", PACK_INDEX);
    content_add_list(content, "sections");
    content_add_list(content, "causes");
}

static void forget_stream(spot_table *spots)
{
    array_free(&spots->ranges);
    free(spots->section_of_location);
    free(spots->spot_of_frame);
}

void spots_begin_stream(spot_table *spots, stream_id stream)
{
    const recording *run = spots->content->run;
    forget_stream(spots);
    spots->section_of_location = memory_allocate(run->locations.count, sizeof(uint32_t));
    spots->spot_of_frame = memory_allocate(run->frames.count, sizeof(uint32_t));
    describe_sections(spots->content, &spots->content->by_section[stream], spots);
}

/* The causes count from 1. */
static uint32_t cause_of(spot_table *spots, const recording_thread *thread,
                         const recording_sample *sample)
{
    page_content *content = spots->content;
    const recording_wait_object *object =
        wait_objects_find(&spots->objects, content->run, thread, sample);
    wait_reason reason = wait_detail_of(sample).reason;
    uint32_t fresh = spots->cause_numbers.count + 1;
    uint32_t number = map_intern(&spots->cause_numbers, reason, (uintptr_t)object, fresh);
    if (number != fresh)
        return number;
    arena memory = {0};
    json_array_append_new(
        json_object_get(content->head, "causes"),
        json_pack(
            "{ss so}", "reason", wait_reason_name(reason), "object",
            table_json_string(object ? wait_objects_name(content->names, object, &memory) : "")));
    arena_free(&memory);
    return number;
}

static uint32_t add_spot(spot_table *spots, uint32_t stack, uint32_t cause)
{
    uint32_t node = code_node(spots->content, stack);
    uint32_t place = section_of(spots->content, spots, stack);
    uint32_t spot =
        map_intern(&spots->numbers, node, (uint64_t)cause << 32 | place, spots->lines->count);
    if (spot == spots->lines->count) {
        column_put(spots->lines, node);
        column_put(spots->sections, place);
        column_put(spots->causes, cause);
    }
    return spot;
}

uint32_t spots_number(spot_table *spots, const recording_thread *thread,
                      const recording_sample *sample)
{
    if (sample->stream == STREAM_WAIT)
        return add_spot(spots, sample->stack, cause_of(spots, thread, sample));
    uint32_t *known = &spots->spot_of_frame[sample->stack];
    if (!*known)
        *known = 1 + add_spot(spots, sample->stack, 0);
    return *known - 1;
}

void spots_free(spot_table *spots)
{
    forget_stream(spots);
    map_free(&spots->numbers);
    map_free(&spots->cause_numbers);
    map_free(&spots->objects);
}
