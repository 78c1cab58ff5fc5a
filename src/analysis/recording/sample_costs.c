/* The two passes of calibration over a thread's samples: one adds them up, and the other scales
 * them. */
#include "analysis/recording/loader.h"

thread_sums sample_costs_start(const recording *run, const recording_thread *thread)
{
    const recording_process *process = &run->processes.items[thread->process];
    return (thread_sums){.cost_is_time = run->cost_is_time,
                         .tick_ns = (double)process->tick_ns,
                         .period_ns = (double)recording_rate_at(run, thread, UINT64_MAX).period_ns};
}

/* Adds the samples up to `time_ns`, from `next` on. Gives the one after them. */
static size_t add_samples(thread_sums *sums, const recording_thread *thread, size_t next,
                          uint64_t time_ns)
{
    const recording_sample *samples = thread->samples.items;
    for (; next < thread->samples.count && samples[next].time_ns <= time_ns; next++)
        thread_sums_add_sample(sums, samples[next].kind, samples[next].cost);
    return next;
}

void sample_costs_add_up(const recording *run, recording_thread *thread)
{
    thread->sums = sample_costs_start(run, thread);
    size_t next = 0;
    array_each(interval, &thread->intervals) {
        next = add_samples(&thread->sums, thread, next, interval->end_ns);
        counter_set reading = recording_counters(run, interval->counters);
        thread_sums_add_reading(&thread->sums, &reading, &(tick_window){0});
    }
    add_samples(&thread->sums, thread, next, UINT64_MAX);
}

static void scale_samples(recording_thread *thread, size_t first, size_t end, double tick_scale)
{
    for (size_t i = first; i < end; i++) {
        recording_sample *sample = &thread->samples.items[i];
        sample->cost *= sample->kind == SAMPLE_EVENT ? thread->scales.event : tick_scale;
    }
}

void sample_costs_scale(const recording *run, recording_thread *thread)
{
    thread_sums again = sample_costs_start(run, thread);
    size_t scaled = 0, next = 0;
    array_each(interval, &thread->intervals) {
        next = add_samples(&again, thread, next, interval->end_ns);
        counter_set reading = recording_counters(run, interval->counters);
        tick_window window;
        if (!thread_sums_add_reading(&again, &reading, &window))
            continue;
        scale_samples(thread, scaled, next,
                      missed_ticks_scale(&thread->sums, &thread->scales, &window));
        scaled = next;
    }
    scale_samples(thread, scaled, thread->samples.count, thread->scales.tick);
}
