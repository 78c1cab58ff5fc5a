#include "analysis/recording/waits/costs.h"

#include "analysis/recording/waits/stream.h"
#include "base/macros.h"
#include "base/units.h"

/* A thread among others that spends this much of its life in one wait is waiting for work. */
static const double idle_share = 0.9;

/* A slice holds a few looks and samples of each thread, and a long run has wider ones. */
#define SHORTEST_SLICE_NS (10 * NS_PER_MS)
enum { MAX_SLICES = 1 << 18 };

double blocked_weigh(const recording_cost *cost, const recording_thread *thread,
                     const recording_sample *sample)
{
    wait_reason reason = wait_detail_of(sample).reason;
    if (reason == WAIT_CONDITION || reason == WAIT_POLL || reason == WAIT_CHILD ||
        reason == WAIT_CPU)
        return 0;
    double life_ns = (double)thread->end_ns - (double)thread->start_ns;
    bool is_idle = cost->run->processes.items[thread->process].thread_count > 1 &&
                   thread->waits.longest_ns >= idle_share * life_ns - thread->waits.queued_ns;
    return is_idle && reason != WAIT_LOCK && reason != WAIT_FILE ? 0 : sample->cost;
}

void blocked_settle(const recording_cost *cost, const recording_thread *thread,
                    thread_totals *totals)
{
    (void)cost, (void)thread;
    *totals = (thread_totals){0};
}

/* For each stream: at first the cost that falls in the slice, and then what a unit of it gets. */
typedef struct {
    double of[SAMPLE_STREAMS];
} slice;

typedef struct {
    slice *slices;
    uint64_t slice_ns, end_ns;
    double unseen_ns; /* When no thread was seen to run or to wait. */
} sharing;

/* The part of a sample that lies in one slice. */
typedef struct {
    uint64_t start_ns, end_ns;
    double cost_per_ns, cost;
    double *amount;
} sample_part;

/* A CPU sample stands for the time just before it. */
static sample_part first_part(const sharing *all, const recording_sample *sample)
{
    uint64_t length_ns = sample->duration_ns ?: (uint64_t)MIN(MAX(sample->cost, 1), 0x1p62);
    return (sample_part){.start_ns = sample->time_ns - MIN(length_ns, sample->time_ns),
                         .end_ns = MIN(sample->time_ns, all->end_ns),
                         .cost_per_ns = sample->cost / (double)length_ns};
}

static bool next_part(const sharing *all, stream_id stream, sample_part *part)
{
    if (part->start_ns >= part->end_ns)
        return false;
    uint64_t index = part->start_ns / all->slice_ns;
    uint64_t length_ns =
        MIN(all->slice_ns - part->start_ns % all->slice_ns, part->end_ns - part->start_ns);
    part->amount = &all->slices[index].of[stream];
    part->cost = part->cost_per_ns * (double)length_ns;
    part->start_ns += length_ns;
    return true;
}

static void share_slice(sharing *all, slice *which, double length_ns)
{
    double ran_ns = which->of[STREAM_CPU], waited_ns = which->of[STREAM_WAIT];
    double idle_ns = MAX(length_ns - ran_ns, 0);
    which->of[STREAM_CPU] = ran_ns > length_ns ? length_ns / ran_ns : 1;
    which->of[STREAM_WAIT] = waited_ns > idle_ns ? idle_ns / waited_ns : 1;
    all->unseen_ns += MAX(idle_ns - waited_ns, 0);
}

void elapsed_prepare(recording_cost *cost, recording *run)
{
    sharing *all = arena_allocate(&run->memory, 1, sizeof *all);
    all->end_ns = run->duration_ns;
    all->slice_ns = MAX(SHORTEST_SLICE_NS, run->duration_ns / MAX_SLICES);
    size_t count = run->duration_ns / all->slice_ns + 1;
    all->slices = arena_allocate(&run->memory, count, sizeof *all->slices);

    recording_cost unweighed = *cost;
    unweighed.weigh = NULL;
    array_each(thread, &run->threads)
        cost_each_sample(sample, &unweighed, thread, 0)
            for (sample_part part = first_part(all, sample); next_part(all, sample->stream, &part);)
                *part.amount += part.cost;
    for (size_t i = 0; i < count; i++)
        share_slice(all, &all->slices[i],
                    (double)MIN(all->slice_ns, run->duration_ns - i * all->slice_ns));
    cost->state = all;
}

double elapsed_weigh(const recording_cost *cost, const recording_thread *thread,
                     const recording_sample *sample)
{
    (void)thread;
    double sum = 0;
    const sharing *all = cost->state;
    for (sample_part part = first_part(all, sample); next_part(all, sample->stream, &part);)
        sum += part.cost * *part.amount;
    return sum;
}

/* The run's first thread takes what nothing was seen in, unless that may have been a pause. */
void elapsed_settle(const recording_cost *cost, const recording_thread *thread,
                    thread_totals *totals)
{
    *totals = (thread_totals){0};
    if (thread && thread == cost->run->threads.items &&
        !recording_has_note(cost->run, NOTE_WAS_PAUSED))
        unsampled_add_cause(&totals->unsampled, CAUSE_BETWEEN_LOOKS,
                            ((const sharing *)cost->state)->unseen_ns, 0);
}
