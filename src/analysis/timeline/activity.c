#include "analysis/timeline/activity.h"

#include <math.h>

#include "base/macros.h"
#include "base/units.h"

enum {
    SHORTEST_PAUSE_NS =
        NS_PER_MS,     /* Samples are about this far apart, so they show none shorter. */
    MANY_SWITCHES = 4, /* With this many between two samples, there was no single pause to place. */
    /* Intervals. A step that is longer more likely holds a long sleep than a load of under 2%. */
    MOST_FILLED = 20,
};

/* The time between two moments at which the thread is known to have run. */
typedef struct activity_step {
    uint64_t start_ns, end_ns;
    double weight; /* The CPU time that it would be expected to hold. */
    double cpu_ns;
    bool ends_in_sample;
} step;

typedef struct {
    activity *found;
    const recording_process *process;
    const recording_interval *interval;
    bool of_time; /* The samples' costs are CPU time. */
    double period_ns, interval_ns;
} placement;

static bool has_event_sample(const recording_interval *interval)
{
    array_each(sample, &interval->samples)
        if (!sample->by_timer)
            return true;
    return false;
}

/* A thread may slow down, and move between its event and the timer. */
static void take_rate(placement *place, recording_rate rate)
{
    uint64_t period_ns = place->of_time ? rate.period_ns : rate.interval_ns;
    if (recording_used_timer_alone(place->process) && !has_event_sample(place->interval))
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
    bool is_one_tick = sample->in_kernel && sample->cost < 1.5 * (double)place->process->tick_ns;
    return place->of_time && !is_one_tick ? MAX(sample->cost, 1) : place->period_ns;
}

static void cut_at_samples(placement *place)
{
    uint64_t start_ns = place->interval->start_ns, end_ns = place->interval->end_ns;
    place->found->steps.count = 0;
    array_each(sample, &place->interval->samples) {
        double weight = weight_of(place, sample);
        if (sample->time_ns > start_ns)
            array_push(&place->found->steps, (step){start_ns, sample->time_ns, weight, 0, true});
        else if (place->found->steps.count)
            place->found->steps.items[place->found->steps.count - 1].weight += weight;
        start_ns = MAX(start_ns, sample->time_ns);
    }
    if (start_ns < end_ns || !place->found->steps.count)
        array_push(&place->found->steps, (step){start_ns, end_ns, place->period_ns, 0, false});
}

static int compare_length_per_weight(const void *left, const void *right)
{
    return COMPARE(length_of(left) / ((const step *)left)->weight,
                   length_of(right) / ((const step *)right)->weight);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const step *)left)->start_ns, ((const step *)right)->start_ns);
}

/* Divides the interval's CPU time among its steps by weight, giving none more than its length. The
 * step that is longest for its weight takes what is left, even if the clocks disagree a little. */
static void share_cpu_time(placement *place, double cpu_ns)
{
    double weight = 0;
    array_each(part, &place->found->steps)
        weight += part->weight;
    array_sort(&place->found->steps, compare_length_per_weight);
    array_each(part, &place->found->steps) {
        bool is_last = part + 1 == place->found->steps.items + place->found->steps.count;
        weight = MAX(weight, part->weight); /* Subtracting a huge one leaves only rounding. */
        part->cpu_ns = is_last ? cpu_ns : fmin(length_of(part), cpu_ns * part->weight / weight);
        cpu_ns = MAX(cpu_ns - part->cpu_ns, 0);
        weight -= part->weight;
    }
    array_sort(&place->found->steps, compare_starts);
}

static void add_span(placement *place, uint64_t start_ns, uint64_t end_ns, double cpu_ns)
{
    typeof(place->found->spans) *spans = &place->found->spans;
    if (spans->count && start_ns <= spans->items[spans->count - 1].end_ns + SHORTEST_PAUSE_NS) {
        activity_span *last = &spans->items[spans->count - 1];
        last->end_ns = end_ns;
        last->cpu_ns += cpu_ns;
    } else {
        array_push(spans, (activity_span){start_ns, end_ns, cpu_ns, 0,
                                          !intervals_never_slept(&place->interval->counters)});
    }
}

/* Whether nothing tells where in the step its work was: it came in many bursts, or the thread
 * shared its CPU and never slept, or it went on for long without a signal. */
static bool is_even(const placement *place, const step *part)
{
    uint64_t switches = place->interval->counters.values[COUNTER_SWITCHES];
    if (part->cpu_ns > 2 * place->period_ns && switches >= MANY_SWITCHES)
        return true;
    /* The more bursts, the longer a step that they can fill. */
    uint64_t intervals = MIN(switches / MANY_SWITCHES / place->found->steps.count, MOST_FILLED);
    if (length_of(part) <= (double)intervals * place->interval_ns)
        return true;
    if (part->cpu_ns <= 2 * MAX(place->period_ns, place->interval_ns))
        return false;
    return intervals_never_slept(&place->interval->counters) ||
           (place->interval->is_last_reading && !part->ends_in_sample);
}

/* How much of a step's work came before its pause. That is less than it takes to raise a signal;
 * a long system call raises its own as it returns, so it lies after the pause. */
static double work_before_pause(const placement *place, const step *part)
{
    if (part->ends_in_sample)
        return MIN(part->cpu_ns, place->period_ns) / 2;
    bool read_by_another = !(place->interval->counters.present & 1U << COUNTER_SWITCHES);
    if (place->interval->is_last_reading && read_by_another)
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

/* Where no reading tells, only samples of time do. */
static double cpu_time_of(const placement *place)
{
    const recording_interval *interval = place->interval;
    if (interval->has_reading)
        return (double)interval->counters.values[COUNTER_CPU_NS];
    double cpu_ns = 0;
    array_each(sample, &interval->samples)
        cpu_ns += place->of_time ? sample->cost : 0;
    return cpu_ns > 0 ? MIN(cpu_ns, (double)(interval->end_ns - interval->start_ns)) : NAN;
}

void activity_place(activity *found, const recording *run, const recording_thread *thread,
                    const recording_interval *interval)
{
    placement place = {found, &run->processes.items[thread->process], interval,
                       .of_time = recording_samples_time(run)};
    found->spans.count = 0;
    double cpu_ns = cpu_time_of(&place);
    if (isnan(cpu_ns))
        return;
    if ((double)(interval->end_ns - interval->start_ns) - cpu_ns <= SHORTEST_PAUSE_NS) {
        add_span(&place, interval->start_ns, interval->end_ns, cpu_ns);
    } else {
        take_rate(&place, recording_rate_at(run, thread, interval->start_ns));
        cut_at_samples(&place);
        share_cpu_time(&place, cpu_ns);
        array_each(part, &found->steps)
            place_step(&place, part);
    }
    array_each(span, &found->spans)
        span->share = cpu_ns > 0 ? span->cpu_ns / cpu_ns : span == found->spans.items;
}

void activity_free(activity *found)
{
    array_free(&found->spans);
    array_free(&found->steps);
}
