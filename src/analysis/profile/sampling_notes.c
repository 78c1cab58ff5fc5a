#include "analysis/profile/sampling_notes.h"

#include <math.h>

#include "base/macros.h"
#include "base/units.h"

/* Less than this share, or this much time, is not worth a note. */
static const double noticeable_share = 0.02, noticeable_ns = 20 * NS_PER_MS;
static const double noticeable_inferred = 0.05;

#define ADD_NOTE(result, ...)                                                                      \
    array_push(&(result)->notes, arena_format(&(result)->memory, __VA_ARGS__))

double sampling_frequency(recording_rate rate)
{
    return rate.period_ns ? (double)NS_PER_SECOND / (double)rate.period_ns : 0;
}

double sampling_timer_frequency(const recording *run)
{
    double most = 0;
    array_each(process, &run->processes) {
        recording_rate rate = recording_first_rate(process);
        rate.period_ns = MAX(rate.period_ns, process->tick_ns);
        most = MAX(most, recording_used_timer_alone(process) ? sampling_frequency(rate) : 0);
    }
    return most;
}

static const char *place_of(profile *result, double user_share, double kernel_share)
{
    if (round(100 * MIN(user_share, kernel_share)) == 0)
        return user_share > kernel_share ? "in user mode" : "in the kernel";
    return arena_format(&result->memory, "%.0f%% in the kernel and %.0f%% in user mode",
                        100 * kernel_share, 100 * user_share);
}

static void explain_cause(profile *result, unsampled_cause cause)
{
    double user = result->unsampled.of[unsampled_kind(cause, false)];
    double kernel = result->unsampled.of[unsampled_kind(cause, true)], total = result->total.cost;
    if (user + kernel >=
        MAX(noticeable_share * total, result->cost->unit == UNIT_NANOSECONDS ? noticeable_ns : 1))
        ADD_NOTE(result, "%.0f%% is not sampled (%s): %s", 100 * (user + kernel) / total,
                 cause == CAUSE_BETWEEN_LOOKS ? "waiting"
                                              : place_of(result, user / total, kernel / total),
                 unsampled_cause_meaning(cause));
    else if (cause == CAUSE_OUTSIDE && recording_has_flag(result->run, PROCESS_OUTSIDE) &&
             recording_samples_time(result->run) && cost_has_stream(result->cost, STREAM_CPU))
        ADD_NOTE(result, "%s", unsampled_cause_meaning(cause));
}

static void explain_timer(profile *result)
{
    const recording *run = result->run;
    double frequency = sampling_timer_frequency(run);
    if (recording_has_note(run, NOTE_SWITCHED_OFTEN) && frequency > 0)
        ADD_NOTE(
            result,
            "threads that switch often were sampled by the timer, at most %.0f times a CPU-second, "
            "since a perf event would slow each switch",
            frequency);
    if (recording_has_note(run, NOTE_NO_FREE_SIGNAL) && frequency > 0)
        ADD_NOTE(result,
                 "the program uses the signals that a perf event can raise, so the timer sampled "
                 "it meanwhile, at most %.0f times a CPU-second",
                 frequency);
}

static bool has_slowed_down(const recording *run)
{
    array_each(thread, &run->threads)
        if (thread->rates.count)
            return true;
    return false;
}

static void explain_rates(profile *result)
{
    const recording *run = result->run;
    recording_rate first = run->rates.items[0], last = run->rates.items[run->rates.count - 1];
    if (has_slowed_down(run) && first.period_ns && first.period_ns < last.period_ns)
        ADD_NOTE(result,
                 "threads that ran for long were sampled less often, from %.0f down to %.0f times "
                 "a CPU-second. Each sample weighs the time that it stands for; -F keeps one rate",
                 sampling_frequency(first), sampling_frequency(last));
}

static void explain_phases_of_waits(profile *result)
{
    bool lacks_instances = false;
    array_each(phase, &result->run->phases)
        lacks_instances |= phase->logged < phase->count;
    if (lacks_instances && cost_has_stream(result->cost, STREAM_WAIT))
        ADD_NOTE(result, "some phases were too many and too short to log, and their waits count "
                         "for the phase around them");
}

void sampling_notes_add(profile *result)
{
    explain_phases_of_waits(result);
    for (unsampled_cause cause = 0; cause < UNSAMPLED_CAUSES; cause++)
        explain_cause(result, cause);
    if (result->inferred >= noticeable_inferred)
        ADD_NOTE(
            result,
            "%.0f%% of the sampled time was short bursts that fell between the kernel's ticks: "
            "it goes to the bursts that ticks saw meanwhile, and the errors allow for that",
            100 * result->inferred);
    if (!cost_has_stream(result->cost, STREAM_CPU))
        return;
    explain_timer(result);
    explain_rates(result);
}
