#include "analysis/timeline/activity.h"

#include <math.h>

#include "base/macros.h"
#include "base/units.h"

enum { SHORTEST_PAUSE_NS = NS_PER_MS, MANY_SWITCHES = 4 };

/* The time between two moments at which the thread is known to have run. */
typedef struct {
    uint64_t start_ns, end_ns;
    double weight; /* The CPU time that it would be expected to hold. */
    double cpu_ns;
    bool ends_in_sample;
} step;

typedef struct {
    const recording *run;
    const recording_process *process;
    const recording_thread *thread;
    size_t next_sample;
    ARRAY(step) steps;
    activity spans;

    /* Of the interval that is being placed. */
    double period_ns, interval_ns;
    size_t first_span;
    counter_set counters;
    bool is_last;
} placement;

/* Whether the event has a sample among those that are left up to that time. */
static bool has_event_sample(const placement *place, uint64_t end_ns)
{
    const recording_sample *samples = place->thread->samples.items;
    for (size_t i = place->next_sample;
         i < place->thread->samples.count && samples[i].time_ns <= end_ns; i++)
        if (samples[i].kind == SAMPLE_EVENT)
            return true;
    return false;
}

/* A thread may slow down, and move between its event and the timer. */
static void take_rate(placement *place, const recording_interval *interval)
{
    recording_rate rate = recording_rate_at(place->run, place->thread, interval->start_ns);
    uint64_t period_ns = place->run->cost_is_time ? rate.period_ns : rate.interval_ns;
    if (recording_used_timer_alone(place->process) && !has_event_sample(place, interval->end_ns))
        period_ns = MAX(period_ns, place->process->tick_ns);
    place->period_ns = (double)MAX(period_ns, 1);
    place->interval_ns = (double)rate.interval_ns;
}

static double length_of(const step *part)
{
    return (double)(part->end_ns - part->start_ns);
}

/* One tick that finds the thread in the kernel stands for brief calls anywhere; more at once show
 * a long call that has just returned. */
static double weight_of(const placement *place, const recording_sample *sample)
{
    bool is_one_tick =
        sample->kind == SAMPLE_KERNEL_TICK && sample->cost < 1.5 * (double)place->process->tick_ns;
    return place->run->cost_is_time && !is_one_tick ? MAX(sample->cost, 1) : place->period_ns;
}

static void cut_at_samples(placement *place, uint64_t start_ns, uint64_t end_ns)
{
    const recording_thread *thread = place->thread;
    place->steps.count = 0;
    for (; place->next_sample < thread->samples.count; place->next_sample++) {
        const recording_sample *sample = &thread->samples.items[place->next_sample];
        if (sample->time_ns > end_ns)
            break;
        double weight = weight_of(place, sample);
        if (sample->time_ns > start_ns)
            array_push(&place->steps, (step){start_ns, sample->time_ns, weight, 0, true});
        else if (place->steps.count)
            place->steps.items[place->steps.count - 1].weight += weight;
        start_ns = MAX(start_ns, sample->time_ns);
    }
    if (start_ns < end_ns || !place->steps.count)
        array_push(&place->steps, (step){start_ns, end_ns, place->period_ns, 0, false});
}

static int compare_room(const void *left, const void *right)
{
    return COMPARE(length_of(left) / ((const step *)left)->weight,
                   length_of(right) / ((const step *)right)->weight);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const step *)left)->start_ns, ((const step *)right)->start_ns);
}

/* Shares the CPU time out by weight, where no step holds more than its length. The roomiest takes
 * what is left, even if the two clocks disagree a little. */
static void share_cpu_time(placement *place, double cpu_ns)
{
    double weight = 0;
    array_each(part, &place->steps)
        weight += part->weight;
    array_sort(&place->steps, compare_room);
    array_each(part, &place->steps) {
        bool is_last = part + 1 == place->steps.items + place->steps.count;
        weight = MAX(weight, part->weight); /* Subtracting a huge one leaves only rounding. */
        part->cpu_ns = is_last ? cpu_ns : fmin(length_of(part), cpu_ns * part->weight / weight);
        cpu_ns = MAX(cpu_ns - part->cpu_ns, 0);
        weight -= part->weight;
    }
    array_sort(&place->steps, compare_starts);
}

bool activity_never_slept(const counter_set *set)
{
    return set->present & 1U << COUNTER_SWITCHES &&
           set->values[COUNTER_SWITCHES] == set->values[COUNTER_PREEMPTIONS];
}

static void add_span(placement *place, uint64_t start_ns, uint64_t end_ns, double cpu_ns)
{
    activity *spans = &place->spans;
    if (spans->count > place->first_span &&
        start_ns <= spans->items[spans->count - 1].end_ns + SHORTEST_PAUSE_NS) {
        activity_span *last = &spans->items[spans->count - 1];
        last->end_ns = end_ns;
        last->cpu_ns += cpu_ns;
    } else {
        array_push(spans, (activity_span){start_ns, end_ns, cpu_ns, 0, 0,
                                          !activity_never_slept(&place->counters)});
    }
}

/* Whether nothing tells where in the step its work was: it came in many bursts, or the thread
 * shared its CPU and never slept, or it went on for long without a signal. */
static bool is_even(const placement *place, const step *part)
{
    uint64_t switches = place->counters.values[COUNTER_SWITCHES];
    if (part->cpu_ns > 2 * place->period_ns && switches >= MANY_SWITCHES)
        return true;
    if (length_of(part) <= place->interval_ns && switches >= MANY_SWITCHES * place->steps.count)
        return true;
    if (part->cpu_ns <= 2 * MAX(place->period_ns, place->interval_ns))
        return false;
    return activity_never_slept(&place->counters) || (place->is_last && !part->ends_in_sample);
}

/* How much of a step's work came before its pause. That is less than it takes to raise a signal;
 * a long system call raises its own as it returns, so it lies after the pause. */
static double work_before_pause(const placement *place, const step *part)
{
    if (part->ends_in_sample)
        return MIN(part->cpu_ns, place->period_ns) / 2;
    bool read_by_another = !(place->counters.present & 1U << COUNTER_SWITCHES);
    if (place->is_last && read_by_another)
        return part->cpu_ns;
    double after = MIN(part->cpu_ns, place->period_ns) / 2;
    double longest = place->interval_ns + place->period_ns;
    return part->cpu_ns > longest ? longest / 2 : part->cpu_ns - after;
}

static void place_step(placement *place, const step *part)
{
    if (length_of(part) - part->cpu_ns <= SHORTEST_PAUSE_NS || is_even(place, part)) {
        add_span(place, part->start_ns, part->end_ns, part->cpu_ns);
        return;
    }
    double before = work_before_pause(place, part), after = part->cpu_ns - before;
    add_span(place, part->start_ns, part->start_ns + (uint64_t)before, before);
    if (after > 0)
        add_span(place, part->end_ns - (uint64_t)after, part->end_ns, after);
}

static void place_interval(placement *place, const recording_interval *interval, double cpu_ns)
{
    place->first_span = place->spans.count;
    take_rate(place, interval);
    cut_at_samples(place, interval->start_ns, interval->end_ns);
    share_cpu_time(place, cpu_ns);
    array_each(part, &place->steps)
        place_step(place, part);
    for (size_t i = place->first_span; i < place->spans.count; i++) {
        activity_span *span = &place->spans.items[i];
        span->counters = interval->counters;
        span->share = cpu_ns > 0 ? span->cpu_ns / cpu_ns : i == place->first_span;
    }
}

/* The samples that no interval covers. */
static void place_rest(placement *place, uint64_t start_ns)
{
    const recording_thread *thread = place->thread;
    recording_interval rest = {start_ns, start_ns, 0};
    double cpu_ns = 0;
    for (size_t i = place->next_sample; i < thread->samples.count; i++) {
        cpu_ns += thread->samples.items[i].cost;
        rest.end_ns = MAX(rest.end_ns, thread->samples.items[i].time_ns);
    }
    place->counters = (counter_set){0};
    if (cpu_ns > 0)
        place_interval(place, &rest, MIN(cpu_ns, (double)(rest.end_ns - start_ns)));
}

activity activity_of(const recording *run, const recording_thread *thread)
{
    placement place = {
        .run = run, .process = &run->processes.items[thread->process], .thread = thread};
    uint64_t known_ns = thread->start_ns;
    array_each(interval, &thread->intervals) {
        place.counters = recording_counters(run, interval->counters);
        place.is_last = interval + 1 == thread->intervals.items + thread->intervals.count;
        place_interval(&place, interval, (double)place.counters.values[COUNTER_CPU_NS]);
        known_ns = interval->end_ns;
    }
    if (run->cost_is_time)
        place_rest(&place, known_ns);
    array_free(&place.steps);
    return place.spans;
}
