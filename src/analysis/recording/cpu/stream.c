/* Decodes the CPU stream's records, adds them up while the recording opens, and scales its samples
 * whenever they are read. */
#include "analysis/recording/cpu/stream.h"

#include "analysis/recording/intervals.h"
#include "analysis/recording/loader.h"

thread_sums cpu_stream_empty_sums(const recording *run, const recording_thread *thread)
{
    const recording_process *process = &run->processes.items[thread->process];
    return (thread_sums){.of_time = recording_samples_time(run),
                         .tick_ns = (double)process->tick_ns,
                         .period_ns = (double)recording_rate_at(run, thread, UINT64_MAX).period_ns};
}

static bool decode_sample(record_cursor *at, sample_record *raw, recording_sample *sample)
{
    sample->by_timer = at->kind != RECORD_EVENT_SAMPLE;
    sample->in_kernel = at->kind == RECORD_KERNEL_SAMPLE;
    return records_sample(at, raw);
}

static void decode_other(stream_reader *reader, record_cursor *at, uint64_t time_ns)
{
    uint64_t bytes;
    if (at->kind == RECORD_COUNTERS) {
        stream_reading *reading = loader_append(&reader->readings);
        reading->time_ns = time_ns;
        counter_sets_read(reader->file, at, &reading->counters);
    } else if (records_memory(at, &bytes)) {
        array_push(&reader->resident, (recording_memory){time_ns, bytes});
    }
}

/* Adds the batch's samples up to `time_ns`, from `next` on. Returns the one after them. */
static size_t add_samples(thread_sums *sums, const stream_reader *batch, size_t next,
                          uint64_t time_ns)
{
    const recording_sample *samples = batch->samples.items;
    for (; next < batch->samples.count && samples[next].time_ns <= time_ns; next++)
        thread_sums_add_sample(sums, cpu_stream_kind(&samples[next]), samples[next].cost);
    return next;
}

static void begin(const recording *run, recording_thread *thread)
{
    thread->cpu.sums = cpu_stream_empty_sums(run, thread);
    thread->cpu.last_reading_ns = thread->start_ns;
}

static void add_reading(recording_thread *thread, const stream_reading *reading)
{
    uint64_t start_ns = thread->cpu.last_reading_ns;
    double length_ns = reading->time_ns > start_ns ? (double)(reading->time_ns - start_ns) : 0;
    double cpu_ns = (double)reading->counters.values[COUNTER_CPU_NS];
    thread->cpu.last_reading_ns = reading->time_ns;
    thread->readings++;
    thread->cpu_ns += cpu_ns;
    thread->preemptions += (double)reading->counters.values[COUNTER_PREEMPTIONS];
    thread->knows_queueing |= reading->counters.present >> COUNTER_QUEUED_NS & 1;
    thread->preempted_ns +=
        (length_ns - cpu_ns) * intervals_preempted_share(&reading->counters, length_ns);
}

/* A tick sample's scale depends on its window, which may close in a later batch. So the window that
 * is open at the end of each batch is kept, once it has closed. One that can only have the thread's
 * own scale is left out, or zeroed, which gives that scale too. */
static void keep_window(thread_calibration *own, const tick_window *closed, size_t segment)
{
    if (missed_ticks_has_timer_alone(closed) || missed_ticks_has_short_bursts(closed)) {
        array_extend(&own->last_windows, own->closed_segments);
        while (own->last_windows.count < segment)
            array_push(&own->last_windows, *closed);
    }
    own->closed_segments = segment;
}

static void survey(recording_thread *thread, const stream_reader *batch)
{
    thread_calibration *own = &thread->cpu;
    size_t next = 0;
    array_each(reading, &batch->readings) {
        next = add_samples(&own->sums, batch, next, reading->time_ns);
        add_reading(thread, reading);
        tick_window closed;
        if (thread_sums_add_reading(&own->sums, &reading->counters, &closed))
            keep_window(own, &closed, batch->first_segment);
    }
    add_samples(&own->sums, batch, next, UINT64_MAX);
}

/* Where the scale differs between windows, these are found again from the start. */
static void prepare(stream_reader *reader)
{
    const thread_calibration *own = &reader->thread->cpu;
    if (!missed_ticks_vary(&own->sums, &own->scales))
        return;
    thread_sums *again = reader->state = memory_allocate(1, sizeof *again);
    *again = cpu_stream_empty_sums(reader->run, reader->thread);
    reader->wants_other_records = true;
    reader->from_ns = 0;
}

/* With no window, tick samples take the thread's own scale. */
static void scale_samples(stream_reader *reader, size_t first, size_t end,
                          const tick_window *window)
{
    const thread_calibration *own = &reader->thread->cpu;
    double tick = window ? missed_ticks_scale(&own->sums, &own->scales, window) : own->scales.tick;
    for (size_t i = first; i < end; i++)
        reader->samples.items[i].cost *=
            reader->samples.items[i].by_timer ? tick : own->scales.event;
}

static void scale(stream_reader *reader)
{
    thread_sums *again = reader->state;
    if (!again) {
        scale_samples(reader, 0, reader->samples.count, NULL);
        return;
    }
    size_t scaled = 0, next = 0;
    array_each(reading, &reader->readings) {
        next = add_samples(again, reader, next, reading->time_ns);
        tick_window closed;
        if (thread_sums_add_reading(again, &reading->counters, &closed)) {
            scale_samples(reader, scaled, next, &closed);
            scaled = next;
        }
    }
    add_samples(again, reader, next, UINT64_MAX);
    const thread_calibration *own = &reader->thread->cpu;
    bool closes = reader->first_segment < own->last_windows.count;
    scale_samples(reader, scaled, reader->samples.count,
                  closes ? &own->last_windows.items[reader->first_segment] : NULL);
}

/* What is added for missed ticks is spread over all of a thread's, since their times are gone. */
static double mean_scale(const recording_thread *thread, bool by_timer)
{
    const sample_scales *scales = &thread->cpu.scales;
    double ticks = sample_sums_tick_cost(&thread->cpu.sums.covered);
    return by_timer ? scales->tick + (ticks > 0 ? scales->burst_cost / ticks : 0) : scales->event;
}

const stream_type cpu_stream = {
    .name = "CPU",
    .sample_kinds = 1 << RECORD_EVENT_SAMPLE | 1 << RECORD_USER_SAMPLE | 1 << RECORD_KERNEL_SAMPLE,
    .other_kinds = 1 << RECORD_COUNTERS | 1 << RECORD_MEMORY,
    .decode_sample = decode_sample,
    .decode_other = decode_other,
    .begin = begin,
    .survey = survey,
    .calibrate = cpu_stream_calibrate,
    .prepare = prepare,
    .scale = scale,
    .mean_scale = mean_scale,
};
