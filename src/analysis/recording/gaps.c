/* Finds the parts of a thread's life that its records do not cover. A thread that sleeps logs
 * nothing either, and a gap must not be shown as sleep. */
#include "analysis/recording/loader.h"
#include "base/macros.h"

/* A running thread logs a reading in every interval, give or take a tick. */
static uint64_t longest_silence_ns(const recording *run, const recording_thread *thread,
                                   uint64_t time_ns)
{
    recording_rate rate = recording_rate_at(run, thread, time_ns);
    uint64_t tick_ns = run->processes.items[thread->process].tick_ns;
    return 2 * MAX(MAX(rate.interval_ns, rate.period_ns), tick_ns);
}

void gaps_see_record(const recording *run, recording_thread *thread, log_extent *extent,
                     const chunk_cursor *chunk, uint64_t time_ns)
{
    if (time_ns < extent->last_ns)
        return;
    if (chunk->offset != extent->chunk && extent->may_go_on &&
        time_ns - extent->last_ns > longest_silence_ns(run, thread, time_ns))
        array_push(&thread->gaps, (recording_gap){extent->last_ns, time_ns});
    /* The agent starts a chunk only when a record does not fit, and nearly all are small. */
    *extent = (log_extent){time_ns, chunk->offset, chunk->verified > chunk->room / 2};
}

void gaps_settle(const recording_process *process, recording_thread *thread,
                 const log_extent *extent, bool has_ended)
{
    bool lacks_records = process->damaged || (process->notes & NOTE_NO_SPACE);
    if (!lacks_records)
        thread->gaps.count = 0;
    else if (!thread->tid) /* Its first record is lost. */
        array_push(&thread->gaps, (recording_gap){process->start_ns, thread->start_ns});
    bool was_stopped = thread->end_ns + process->interval_ns >= process->end_ns;
    if ((process->notes & NOTE_SANDBOXED) && was_stopped)
        array_push(&thread->gaps, (recording_gap){thread->end_ns, UINT64_MAX});
    else if (lacks_records && !has_ended && (extent->may_go_on || !extent->chunk))
        array_push(&thread->gaps,
                   (recording_gap){MAX(extent->last_ns, thread->start_ns), process->end_ns});
}
