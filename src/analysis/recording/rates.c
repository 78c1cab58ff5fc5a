/* How often threads were sampled. In a long run the agent slows down, a thread at a time. */
#include "analysis/recording/loader.h"
#include "base/macros.h"
#include "base/units.h"

/* The agent halves its rate a few times. A damaged file must not make every look-up slow. */
enum { MAX_RATES = 64 };

void rates_read(recording_thread *thread, record_cursor *at, uint64_t time_ns)
{
    recording_rate rate = {.start_ns = time_ns};
    if (!records_rate(at, &rate.period_ns, &rate.interval_ns) || thread->rates.count == MAX_RATES)
        return;
    recording_rate *place = array_push(&thread->rates, rate);
    for (; place > thread->rates.items && place[-1].start_ns > time_ns; place--)
        place[0] = place[-1];
    *place = rate;
}

recording_rate recording_first_rate(const recording_process *process)
{
    uint64_t period_ns = NS_PER_SECOND / MAX(process->frequency, 1);
    if (process->period)
        period_ns = process->flags & PROCESS_COST_IS_TIME ? process->period : 0;
    return (recording_rate){process->start_ns, period_ns, process->interval_ns};
}

recording_rate recording_rate_at(const recording *run, const recording_thread *thread,
                                 uint64_t time_ns)
{
    for (size_t i = thread->rates.count; i-- > 0;)
        if (thread->rates.items[i].start_ns <= time_ns)
            return thread->rates.items[i];
    return recording_first_rate(&run->processes.items[thread->process]);
}

static void list_rate(recording *run, recording_rate rate)
{
    array_each(known, &run->rates) {
        if (known->period_ns == rate.period_ns && known->interval_ns == rate.interval_ns) {
            known->start_ns = MIN(known->start_ns, rate.start_ns);
            return;
        }
    }
    if (run->rates.count < MAX_RATES)
        array_push(&run->rates, rate);
}

static int compare_rates(const void *left, const void *right)
{
    const recording_rate *a = left, *b = right;
    return COMPARE(a->period_ns, b->period_ns) ?: COMPARE(a->interval_ns, b->interval_ns);
}

void rates_gather(recording *run)
{
    array_each(thread, &run->threads) {
        list_rate(run, recording_rate_at(run, thread, thread->start_ns));
        array_each(rate, &thread->rates)
            list_rate(run, *rate);
    }
    if (!run->rates.count)
        list_rate(run, recording_first_rate(run->processes.items));
    array_sort(&run->rates, compare_rates);
}

uint64_t recording_longest_interval(const recording *run, uint64_t until_ns)
{
    uint64_t longest_ns = run->processes.items[0].interval_ns;
    array_each(rate, &run->rates)
        if (rate->start_ns < until_ns)
            longest_ns = MAX(longest_ns, rate->interval_ns);
    return longest_ns;
}

bool recording_used_timer_alone(const recording_process *process)
{
    uint32_t instead = NOTE_USED_TIMER | NOTE_SWITCHED_OFTEN | NOTE_NO_FREE_SIGNAL;
    bool had_timer = !(process->notes & NOTE_TIMER_UNSAFE);
    return (process->flags & PROCESS_COST_IS_TIME) &&
           ((process->notes & instead) || (had_timer && (process->notes & NOTE_FILTER_MAY_KILL)));
}
