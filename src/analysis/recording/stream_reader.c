#include "analysis/recording/stream_reader.h"

#include "analysis/recording/cpu/stream.h"
#include "analysis/recording/heap/stream.h"
#include "analysis/recording/loader.h"
#include "analysis/recording/turns/stream.h"
#include "analysis/recording/waits/stream.h"
#include "base/macros.h"

const stream_type *const stream_types[SAMPLE_STREAMS] = {
    [STREAM_CPU] = &cpu_stream,
    [STREAM_WAIT] = &wait_stream,
    [STREAM_HEAP] = &heap_stream,
    [STREAM_TURNS] = &turn_stream,
};

stream_id stream_of_kind(record_kind kind)
{
    stream_id id = 0;
    while (id < SAMPLE_STREAMS &&
           !stream_has_kind(stream_types[id]->sample_kinds | stream_types[id]->other_kinds, kind))
        id++;
    return id;
}

static bool read_access(stream_reader *reader, record_cursor *at, recording_sample *sample)
{
    sample_access *access = arena_allocate(&reader->memory, 1, sizeof *access);
    access_decode(&at->fields, access);
    uint32_t module = map_get(&reader->file->modules, 0, access->module);
    access->module = module == MAP_ABSENT ? RECORDING_NONE : module;
    sample->access = access;
    return !at->fields.failed;
}

/* Decodes a sample, and prefetches the cache entry in which find_stacks() looks its stack up. */
static inline void add_sample(stream_reader *reader, record_cursor *at, uint64_t time_ns)
{
    process_loader *file = reader->file;
    sample_record raw;
    recording_sample *sample = loader_append(&reader->samples);
    *sample = (recording_sample){.time_ns = time_ns, .stream = reader->stream};
    bool is_whole = stream_types[reader->stream]->decode_sample(at, &raw, sample);
    if (file->has_sample_counters && records_is_sample(at->kind)) {
        counter_set *counters = arena_allocate(&reader->memory, 1, sizeof *counters);
        is_whole = counter_sets_read(file, at, counters);
        sample->counters = counters;
    }
    if (file->process->flags & PROCESS_DATA && records_is_sample(at->kind))
        is_whole = read_access(reader, at, sample) && is_whole;
    if (!is_whole) {
        reader->samples.count--;
        return;
    }
    raw.callers -= raw.callers < NODE_FIRST ? 0 : file->skipped_nodes;
    /* Numbers beyond 32 bits come only from damage. */
    cached_leaf *key = loader_append(&reader->leaves);
    *key = (cached_leaf){raw.address, file->number, (uint32_t)MIN(raw.callers, UINT32_MAX),
                         (uint32_t)MIN(raw.module, UINT32_MAX), 0};
    __builtin_prefetch(stacks_cache_entry(file, key));
    sample->duration_ns = MIN(sample->duration_ns, time_ns);
    sample->cost = (double)raw.cost;
    sample->phase = raw.phase ? markers_phase(file, raw.phase) : 0;
    sample->cpu = (uint16_t)raw.cpu;
}

/* Gives the segment's samples their stacks, and returns its digest: the sum of their times and
 * stacks, with the top bit set; or 0 if one has a stack that the recording does not know. */
static uint64_t find_stacks(stream_reader *reader)
{
    uint64_t sum = 0;
    bool all_known = true;
    size_t first = reader->samples.count - reader->leaves.count;
    for (size_t i = 0; i < reader->leaves.count; i++) {
        recording_sample *sample = &reader->samples.items[first + i];
        sample->stack = stacks_cached_leaf(reader->file, &reader->leaves.items[i]);
        sum += sample->time_ns + sample->stack;
        all_known &= sample->stack != RECORDING_NONE;
    }
    reader->leaves.count = 0;
    return all_known ? sum | 1ULL << 63 : 0;
}

/* The cursor is a copy, so a malformed record does not end the segment. If it did, a pass that
 * skips these records would find more samples than one that reads them. */
static void add_other(stream_reader *reader, record_cursor at, uint64_t time_ns)
{
    stream_types[reader->stream]->decode_other(reader, &at, time_ns);
    reader->file->is_malformed |= records_failed(&at);
}

/* Returns the segment's digest, or 0 if the file no longer has its bytes. */
static uint64_t decode_segment(stream_reader *reader, const stream_segment *segment)
{
    const stream_type *type = stream_types[reader->stream];
    process_loader *file = reader->file = reader->run->load->files.items[segment->file];
    record_cursor at = {.rest = process_file_read_again(loader_descriptor(file), segment->offset,
                                                        segment->size, &reader->bytes)};
    uint64_t sample_kinds = reader->skips_samples ? 0 : type->sample_kinds;
    uint64_t other_kinds = reader->wants_other_records ? type->other_kinds : 0;
    if (at.rest.failed)
        return 0;
    while (records_next(&at)) {
        if (at.thread != segment->owner)
            continue;
        uint64_t time_ns = file->start_ns + at.time_ns;
        if (stream_has_kind(other_kinds, at.kind))
            add_other(reader, at, time_ns);
        if (stream_has_kind(sample_kinds, at.kind))
            add_sample(reader, &at, time_ns);
    }
    file->is_malformed |= records_failed(&at);
    return find_stacks(reader);
}

static void read_segment(stream_reader *reader, stream_segment *segment)
{
    size_t samples = reader->samples.count, readings = reader->readings.count;
    uint64_t digest = decode_segment(reader, segment);
    if (!reader->run->load->is_complete) {
        segment->digest = digest;
    } else if (!digest || (digest != segment->digest && !reader->skips_samples)) {
        reader->samples.count = samples;
        reader->readings.count = readings;
        loader_note_change(reader->file);
    }
}

/* For samples, readings and resident sizes, which all start with their time. */
static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void order_by_time(void *items, size_t count, size_t size)
{
    for (const char *at = items; count > 1 && at < (char *)items + (count - 1) * size; at += size) {
        if (compare_times(at, at + size) > 0) {
            memory_sort(items, count, size, compare_times);
            return;
        }
    }
}

/* A batch takes all segments whose times overlap. They do where one thread logged another's last
 * reading, as the process ended. */
bool stream_reader_next_raw(stream_reader *reader)
{
    const thread_stream *part = &reader->thread->streams[reader->stream];
    stream_segment *segments = part->segments.items;
    uint64_t end_ns;
    do {
        size_t next = reader->first_segment = reader->end_segment;
        if (next == part->segments.count)
            return false;
        end_ns = segments[next].last_ns;
        while (++next < part->segments.count && segments[next].first_ns < end_ns)
            end_ns = MAX(end_ns, segments[next].last_ns);
        reader->end_segment = next;
    } while (end_ns < reader->from_ns);

    reader->samples.count = reader->readings.count = reader->resident.count = 0;
    arena_free(&reader->memory);
    for (size_t i = reader->first_segment; i < reader->end_segment; i++)
        read_segment(reader, &segments[i]);
    order_by_time(reader->samples.items, reader->samples.count, sizeof(recording_sample));
    order_by_time(reader->readings.items, reader->readings.count, sizeof(stream_reading));
    return true;
}

bool stream_reader_next(stream_reader *reader)
{
    const stream_type *type = stream_types[reader->stream];
    if (!reader->end_segment && !reader->state && type->prepare)
        type->prepare(reader);
    if (!stream_reader_next_raw(reader))
        return false;
    if (type->scale)
        type->scale(reader);
    return true;
}

void stream_reader_close(stream_reader *reader)
{
    array_free(&reader->samples);
    array_free(&reader->readings);
    array_free(&reader->resident);
    array_free(&reader->bytes);
    array_free(&reader->leaves);
    arena_free(&reader->memory);
    free(reader->state);
}

static int compare_segments(const void *left, const void *right)
{
    const stream_segment *a = left, *b = right;
    return COMPARE(a->first_ns, b->first_ns)
               ?: COMPARE(a->file, b->file) ?: COMPARE(a->offset, b->offset);
}

static void survey_thread(recording *run, recording_thread *thread, stream_id id)
{
    array_sort(&thread->streams[id].segments, compare_segments);
    run->streams[id].is_recorded |= thread->streams[id].segments.count > 0;
    if (stream_types[id]->begin)
        stream_types[id]->begin(run, thread);
    stream_reader reader = {run, thread, id, .wants_other_records = true};
    while (stream_reader_next_raw(&reader)) {
        array_each(sample, &reader.samples)
            *array_slot(&run->sampled_cpus, sample->cpu) |= id != STREAM_WAIT;
        if (stream_types[id]->survey)
            stream_types[id]->survey(thread, &reader);
    }
    stream_reader_close(&reader);
}

void streams_survey(recording *run, const recording_process *process)
{
    for (uint32_t i = 0; i < process->thread_count; i++)
        for (stream_id id = 0; id < SAMPLE_STREAMS; id++)
            survey_thread(run, &run->threads.items[process->first_thread + i], id);
}
