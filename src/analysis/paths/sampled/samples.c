#include "analysis/paths/sampled/samples.h"

#include "analysis/recording/waits/stream.h"

/* By the wall clock all threads weigh alike. One with less than this share of the busiest one's
 * CPU time would only bury that one's paths. */
#define IDLE_SHARE 0.02
/* Waits that take less of a thread's time change its paths too little to be worth their noise. */
#define LEAST_SLEEP 0.1

/* Of the threads that are chosen, or with NULL of all. NULL if there are none. */
static const recording_thread *busiest_thread(const recording *run, const bool *chosen)
{
    const recording_thread *busiest = NULL;
    array_each(thread, &run->threads)
        if ((!chosen || chosen[thread - run->threads.items]) &&
            (!busiest || thread->cpu_ns > busiest->cpu_ns))
            busiest = thread;
    return busiest;
}

cost_id listed_samples_usual_cost(const recording *run)
{
    failure unavailable;
    const recording_thread *busiest = busiest_thread(run, NULL);
    if (!busiest || !cost_of(run, COST_WALL, &unavailable))
        return COST_CPU;
    double slept_ns = cost_of_thread(cost_of(run, COST_WAIT, &unavailable), busiest).sampled -
                      busiest->waits.queued_ns;
    return slept_ns > LEAST_SLEEP * (slept_ns + busiest->cpu_ns) ? COST_WALL : COST_CPU;
}

static void list_thread(listed_samples *all, const selection *chosen, uint32_t index)
{
    size_t first = all->samples.count;
    cost_each_sample(sample, chosen->cost, &chosen->run->threads.items[index], 0) {
        wait_reason reason = wait_detail_of(sample).reason;
        bool is_wait = sample->stream == STREAM_WAIT;
        if (is_wait && reason == WAIT_CPU) {
            all->queued_ns += selection_takes(chosen, sample) ? sample->cost : 0;
            continue;
        }
        array_push(&all->places, selection_takes(chosen, sample) ? sample->stack : RECORDING_NONE);
        array_push(&all->samples, (listed_sample){sample->time_ns, sample->cost,
                                                  is_wait ? wait_reason_name(reason) : NULL,
                                                  sample->stream == STREAM_CPU});
    }
    array_push(&all->threads, (listed_thread){index, first, all->samples.count - first});
    array_push(&all->places, RECORDING_NONE);
    array_push(&all->samples, (listed_sample){0});
}

listed_samples listed_samples_of(const selection *chosen)
{
    listed_samples all = {0};
    const recording *run = chosen->run;
    const recording_thread *busiest = busiest_thread(run, chosen->threads);
    bool has_waits = cost_has_stream(chosen->cost, STREAM_WAIT);
    for (uint32_t i = 0; busiest && i < run->threads.count; i++) {
        bool is_idle = has_waits && run->threads.items[i].cpu_ns < IDLE_SHARE * busiest->cpu_ns;
        all.idle_threads += chosen->threads[i] && is_idle;
        if (chosen->threads[i] && !is_idle)
            list_thread(&all, chosen, i);
    }
    return all;
}

void listed_samples_free(listed_samples *all)
{
    array_free(&all->samples);
    array_free(&all->places);
    array_free(&all->threads);
}
