/* Gives the page the time by data of a recording that was made with --data. Its samples have
 * columns of their own, which src/explorer/data/model.js reads. */
#include "analysis/data/footprint.h"
#include "analysis/data/landing.h"
#include "analysis/data/subjects.h"
#include "analysis/page/content.h"
#include "base/macros.h"
#include "output/table.h"

/* The panel adds its samples up again at each change, which this keeps to a few milliseconds. A
 * larger struct makes no picture. */
enum { MAX_SAMPLES = 300 * 1000, MAX_PARTS = 512 };

typedef struct {
    data_subjects subjects;
    footprints spreads;
    json_t *layouts;
    map layout_numbers;
} describer;

static json_t *layout_json(const data_subject *subject)
{
    const data_type *record = subject->record;
    json_t *parts = json_array();
    for (const data_part *part = record->parts; part < record->parts + record->part_count; part++) {
        uint64_t size = MIN(part->end, record->size) - MIN(part->start, record->size);
        if (size || part->member)
            json_array_append_new(parts,
                                  json_pack("{so sI sI sb}", "name", table_json_string(part->name),
                                            "offset", (json_int_t)part->start, "size",
                                            (json_int_t)size, "isGap", part->is_gap));
    }
    return json_pack("{so so sI so}", "name", table_json_string(record->name ?: "(unnamed)"),
                     "owner", table_json_string(subject->owner), "size", (json_int_t)record->size,
                     "parts", parts);
}

/* The subjects of one variable and one struct share a layout. -1 for none. */
static int layout_number(describer *work, const data_subject *subject)
{
    if (!subject->record || subject->record->part_count > MAX_PARTS)
        return -1;
    size_t count = json_array_size(work->layouts);
    uint32_t number =
        map_intern(&work->layout_numbers, subject->variable ? subject->variable->index + 1 : 0,
                   (uintptr_t)subject->record, count);
    if (number == count)
        json_array_append_new(work->layouts, layout_json(subject));
    return (int)number;
}

static json_t *subjects_json(describer *work)
{
    json_t *list = json_array();
    array_each(subject, &work->subjects.subjects) {
        footprint spread = data_subject_footprint(
            subject, footprints_estimate(&work->spreads, subject - work->subjects.subjects.items));
        json_array_append_new(
            list,
            json_pack("{so ss sf sb si sI sI}", "name", table_json_string(subject->name), "scope",
                      subject->scope ?: "", "footprint", spread.bytes > 0 ? spread.bytes : 0,
                      "isLowerBound", spread.is_lower_bound, "layout", layout_number(work, subject),
                      "offset", (json_int_t)subject->offset, "width", (json_int_t)subject->width));
    }
    return list;
}

/* Of too many samples, one in each stride stands for all of it. */
static void put_samples(page_content *content, describer *work)
{
    size_t stride = 1 + (size_t)content->by_section[STREAM_CPU].total.samples / MAX_SAMPLES;
    column_set *all = &content->columns;
    column *times = columns_add(all, "dataTime", PACK_STEP);
    column *phases = columns_add(all, "dataPhase", PACK_INDEX);
    column *subjects = columns_add(all, "dataSubject", PACK_INDEX);
    column *costs = columns_add(all, "dataCost", PACK_REAL);
    column *ends = columns_add(all, "threadDataEnd", PACK_STEP);
    size_t count = 0;
    array_each(thread, &content->run->threads) {
        selection_each_of(thread, sample, &content->everything) {
            data_finding found = data_subjects_find(&work->subjects, thread, sample);
            if (found.has_address)
                footprints_add(&work->spreads, found.subject, thread->process, found.address);
            if (count++ % stride)
                continue;
            column_put(times, page_time(sample->time_ns));
            column_put(phases, sample->phase);
            column_put(subjects, found.subject);
            column_put_real(costs, (double)stride * sample->cost / NS_PER_SECOND);
        }
        column_put(ends, times->count);
    }
}

void data_describe(page_content *content, const char *directory)
{
    if (!recording_has_flag(content->run, PROCESS_DATA))
        return;
    describer work = {.layouts = json_array()};
    data_subjects_open(&work.subjects, content->names);
    put_samples(content, &work);
    json_object_set_new(
        content->head, "data",
        json_pack("{so so}", "subjects", subjects_json(&work), "layouts", work.layouts));
    const char *doubt = landing_doubt(directory, &content->remarks->memory);
    if (doubt)
        content_warn(content, "%s", doubt);
    map_free(&work.layout_numbers);
    footprints_free(&work.spreads);
    data_subjects_close(&work.subjects);
}
