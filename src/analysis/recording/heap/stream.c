#include "analysis/recording/heap/stream.h"

#include <math.h>

#include "analysis/recording/loader.h"
#include "session/heap_link.h"

bool heap_decode_allocation(record_cursor *at, allocation_record *record)
{
    uint64_t *fields[] = {&record->sample.callers, &record->sample.module, &record->sample.address,
                          &record->sample.cpu,     &record->sample.phase,  &record->sample.cost,
                          &record->size,           &record->interval,      &record->serial,
                          &record->kind,           &record->address};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = decode_number(&at->fields);
    return !at->fields.failed;
}

float heap_chance(const allocation_record *record)
{
    double bytes = (double)heap_sampled_bytes(record->size);
    return record->interval ? (float)-expm1(-bytes / (double)record->interval) : 1;
}

const char *heap_obstacle(const recording_process *process)
{
    if (process->notes & NOTE_HEAP_SANITIZER)
        return "has a sanitizer's allocator, which sect leaves alone: use a build without it";
    if (process->notes & NOTE_HEAP_OTHER_MALLOC)
        return "has a malloc of its own, or one that is loaded before libsect-heap.so: link that "
               "allocator as a shared library, and preload libsect-heap.so first";
    return NULL;
}

static bool decode_sample(record_cursor *at, sample_record *raw, recording_sample *sample)
{
    allocation_record record;
    if (!heap_decode_allocation(at, &record))
        return false;
    *raw = record.sample;
    sample->chance = heap_chance(&record);
    sample->detail = record.serial;
    raw->cost = (uint64_t)MIN((double)raw->cost / sample->chance + 0.5, 0x1p62);
    return true;
}

static void note_interval(recording *run, uint64_t interval)
{
    run->heap_interval = MAX(run->heap_interval, interval);
}

static void decode_other(stream_reader *reader, record_cursor *at, uint64_t time_ns)
{
    allocation_record record;
    recording *run = reader->file->run;
    if (at->kind == RECORD_HEAP_INTERVAL)
        note_interval(run, decode_number(&at->fields));
    else if (reader->state)
        heap_blocks_take_record(reader, at, time_ns);
    else if (at->kind == RECORD_ALLOCATION && heap_decode_allocation(at, &record))
        note_interval(run, record.interval);
}

/* Under --data alone there are records, but they are no sample of the heap. */
static void calibrate(recording *run)
{
    run->streams[STREAM_HEAP].is_recorded = recording_has_note(run, NOTE_HEAP_SAMPLED);
}

const stream_type heap_stream = {
    .name = "heap",
    .sample_kinds = 1 << RECORD_ALLOCATION,
    .other_kinds =
        1 << RECORD_ALLOCATION | 1 << RECORD_FREE | 1 << RECORD_UNMAP | 1 << RECORD_HEAP_INTERVAL,
    .decode_sample = decode_sample,
    .decode_other = decode_other,
    .calibrate = calibrate,
};
