#include "analysis/recording/intervals.h"

#include "analysis/recording/loader.h"
#include "base/macros.h"

interval_reader interval_reader_open(const recording *run, const recording_thread *thread)
{
    return (interval_reader){.current.end_ns = thread->start_ns,
                             .stream = {run, thread, STREAM_CPU, .wants_other_records = true}};
}

/* Copies the samples up to `until_ns` into the interval, which can go on in the next batch. */
static void take_samples(interval_reader *reader, uint64_t until_ns)
{
    const sample_list *batch = &reader->stream.samples;
    for (; reader->next_sample < batch->count &&
           batch->items[reader->next_sample].time_ns <= until_ns;
         reader->next_sample++) {
        recording_sample *copy = loader_append(&reader->current.samples);
        *copy = batch->items[reader->next_sample];
        if (copy->counters)
            copy->counters = arena_clone(&reader->memory, copy->counters, 1, sizeof(counter_set));
    }
}

/* Takes the samples up to the next reading, and returns that; or all that are left, and NULL. */
static const stream_reading *find_reading(interval_reader *reader)
{
    while (reader->next_reading == reader->stream.readings.count) {
        take_samples(reader, UINT64_MAX);
        if (!stream_reader_next(&reader->stream))
            return NULL;
        reader->next_sample = reader->next_reading = 0;
    }
    const stream_reading *reading = &reader->stream.readings.items[reader->next_reading++];
    take_samples(reader, reading->time_ns);
    return reading;
}

bool interval_reader_next(interval_reader *reader)
{
    recording_interval *interval = &reader->current;
    sample_list *samples = &interval->samples;
    samples->count = 0;
    arena_free(&reader->memory);
    const stream_reading *reading = find_reading(reader);
    if (!reading && !samples->count)
        return false;
    uint64_t end_ns = reading ? reading->time_ns
                              : MAX(interval->end_ns, samples->items[samples->count - 1].time_ns);
    interval->start_ns = MIN(interval->end_ns, end_ns);
    interval->end_ns = end_ns;
    interval->has_reading = reading;
    interval->is_last_reading = reading && ++reader->readings == reader->stream.thread->readings;
    static const counter_set none;
    interval->counters = *(reading ? &reading->counters : &none);
    return true;
}

void interval_reader_close(interval_reader *reader)
{
    array_free(&reader->current.samples);
    stream_reader_close(&reader->stream);
    arena_free(&reader->memory);
}

static int compare_memory(const void *left, const void *right)
{
    const recording_memory *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

/* A time on the boundary between two slices belongs to the earlier one. */
static uint64_t slice_of(const time_slices *slices, uint64_t time_ns)
{
    return time_ns <= slices->start_ns ? 0
           : time_ns > slices->end_ns  ? UINT64_MAX
                                       : 1 + (time_ns - slices->start_ns - 1) / slices->length_ns;
}

memory_list intervals_read_memory(const recording *run, const recording_process *process,
                                  const time_slices *slices)
{
    memory_list all = {0};
    for (uint32_t i = 0; i < process->thread_count; i++) {
        stream_reader reader = {run, &run->threads.items[process->first_thread + i], STREAM_CPU,
                                .wants_other_records = true, .skips_samples = true};
        size_t first = all.count;
        while (stream_reader_next_raw(&reader)) {
            array_each(point, &reader.resident) {
                if (slices && all.count > first &&
                    slice_of(slices, all.items[all.count - 1].time_ns) ==
                        slice_of(slices, point->time_ns))
                    all.count--;
                array_push(&all, *point);
            }
        }
        stream_reader_close(&reader);
    }
    array_sort(&all, compare_memory);
    return all;
}
