/* Finds how to make the samples' costs agree with what the kernel counted, and what is left over.
 * It needs only each thread's sums. docs/internals/costs.md has the method. */
#include <math.h>

#include "analysis/recording/cpu/stream.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    ENOUGH_SAMPLES = 100,     /* For a thread to be calibrated on its own, */
    ENOUGH_PERIODS = 10,      /* or enough time: the samples are evenly spread over it. */
    TEARDOWN_NS = 200 * 1000, /* What a thread may well use after its last reading. */
};

/* Samples are scaled up by at most this part of their cost and this many standard errors. */
static const double allowed_bias = 0.05, allowed_errors = 4;
/* Before that, the ticks that saw short bursts may grow by this part, for the bursts they missed.
 */
static const double allowed_burst_bias = 0.5;

enum { BY_EVENT, BY_TICK, SOURCES };

/* A count, and the raw costs that it covers: of one thread or of several. */
typedef struct {
    double counted;
    double raw[SOURCES];      /* With those of the samples that were not kept. */
    double variance[SOURCES]; /* Each raw cost times its period. */
} comparison;

typedef struct {
    double scales[SOURCES];
    double unexplained;
} calibration;

/* What a process's threads add up to. */
typedef struct {
    double threads;
    double known;              /* CPU time that is accounted for. */
    double user_ns, system_ns; /* Of the readings. */
    double unkept;
} process_sums;

typedef struct {
    recording *run;
    process_sums *processes;
    calibration pool; /* Of the threads that are too brief to be calibrated alone. */
    double pool_shortfall;
    bool any_paused;
} calibrator;

static thread_totals *totals_of(recording_thread *thread)
{
    return &thread->streams[STREAM_CPU].totals;
}

static bool was_paused(const recording_process *process)
{
    return (process->flags & PROCESS_STARTED_PAUSED) || (process->notes & NOTE_WAS_PAUSED);
}

/* How much of the difference between the kernel's count and the samples is made up by scaling the
 * samples. The further that is beyond chance, the surer it is that the time was spent elsewhere. */
static double trusted_part(double gap, double allowed)
{
    return gap > allowed ? allowed * pow(allowed / gap, 3) : gap;
}

/* Shares the gap between the count and the samples among the sources, by their variance.
 * `added` is what the samples have been given already, which leaves less to chance. */
static calibration calibrate(const comparison *both, double added)
{
    double raw = both->raw[BY_EVENT] + both->raw[BY_TICK];
    double variance = both->variance[BY_EVENT] + both->variance[BY_TICK];
    double allowed = allowed_bias * raw + MAX(allowed_errors * sqrt(variance) - added, 0);
    double gap = trusted_part(both->counted - added - raw, allowed);
    calibration result = {{1, 1}, both->counted - added - raw - gap};
    for (unsigned source = 0; source < SOURCES; source++)
        if (both->raw[source] > 0)
            result.scales[source] += gap * both->variance[source] / variance / both->raw[source];

    for (unsigned source = 0; source < SOURCES; source++) {
        unsigned other = SOURCES - 1 - source;
        if (result.scales[source] < 0) {
            result.scales[source] = 0;
            result.scales[other] = both->raw[other] > 0 ? both->counted / both->raw[other] : 1;
        }
    }
    return result;
}

static double scaled(const calibration *fit, double event_cost, double tick_cost)
{
    return event_cost * fit->scales[BY_EVENT] + tick_cost * fit->scales[BY_TICK];
}

static double shortfall(const comparison *both, const calibration *fit)
{
    return MAX(both->counted - scaled(fit, both->raw[BY_EVENT], both->raw[BY_TICK]), 0);
}

/* The period changes as a thread runs, so only its samples tell it. That of an event that is not
 * time is their plain mean: a large cost there is several overflows whose signals merged. */
static double event_period(const thread_sums *sums)
{
    const sample_sums *kept = &sums->covered;
    double cost = kept->costs[SAMPLE_EVENT];
    if (cost == 0)
        return sums->of_time ? sums->period_ns : 1;
    return sums->of_time ? kept->event_squares / cost : cost / kept->counts[SAMPLE_EVENT];
}

static comparison compare_thread(const thread_sums *sums)
{
    if (!sums->has_count)
        return (comparison){0};
    double event = sums->covered.costs[SAMPLE_EVENT] + sums->unkept_event_cost;
    double tick = sample_sums_tick_cost(&sums->covered) + sums->unkept_tick_cost;
    return (comparison){
        sums->counted, {event, tick}, {event * event_period(sums), tick * MAX(sums->tick_ns, 1)}};
}

static bool is_outside(const recording *run, const recording_thread *thread)
{
    return thread->is_only_observed ||
           (run->processes.items[thread->process].flags & PROCESS_OUTSIDE);
}

/* An event gives no sample in the kernel, so that is what its samples lack, but for the period that
 * was under way on each of a CPU or two. The kernel's own figure is coarser, and only bounds it. */
static double outside_kernel_cost(const thread_sums *sums, double lacking)
{
    const double unit_ns = 10 * NS_PER_MS; /* Of /proc's times. */
    double likely = lacking - 2 * sums->period_ns;
    if (sums->system_ns == 0 && likely < allowed_bias * sums->counted)
        return 0;
    double most =
        sums->system_ns + unit_ns + allowed_errors * sqrt(sums->system_ns * sums->tick_ns);
    return MIN(lacking, MAX(sums->system_ns, MIN(likely, most)));
}

/* Without a timer nothing samples kernel time, and the event's samples must not grow to fill it. */
static double untimed_cost(const recording *run, const recording_thread *thread)
{
    const recording_process *process = &run->processes.items[thread->process];
    comparison both = compare_thread(&thread->cpu.sums);
    if (!recording_samples_time(run) || both.raw[BY_TICK] > 0)
        return 0;
    double lacking = MAX(both.counted - both.raw[BY_EVENT], 0);
    if (is_outside(run, thread) && !(process->notes & NOTE_NO_SOURCE))
        return outside_kernel_cost(&thread->cpu.sums, lacking);
    bool had_no_timer = (process->notes & NOTE_USED_EVENT) &&
                        (process->notes & (NOTE_NO_KERNEL_TIME | NOTE_TIMER_UNSAFE));
    return had_no_timer ? MIN(lacking, thread->cpu.sums.system_ns) : 0;
}

static comparison compare_timed(const recording *run, const recording_thread *thread)
{
    comparison both = compare_thread(&thread->cpu.sums);
    both.counted -= untimed_cost(run, thread);
    return both;
}

/* A thread that ran for long and has no samples is calibrated alone too: in the pool, its time
 * would go to the others' samples. */
static bool is_calibrated_alone(const thread_sums *sums)
{
    double samples = sums->covered.counts[SAMPLE_EVENT] + sample_sums_tick_count(&sums->covered);
    return samples >= ENOUGH_SAMPLES ||
           (sums->of_time && sums->counted >= ENOUGH_PERIODS * MAX(sums->period_ns, sums->tick_ns));
}

static void calibrate_pool(calibrator *all)
{
    comparison pool = {0};
    array_each(thread, &all->run->threads) {
        if (is_calibrated_alone(&thread->cpu.sums))
            continue;
        comparison both = compare_timed(all->run, thread);
        pool.counted += both.counted;
        for (unsigned source = 0; source < SOURCES; source++) {
            pool.raw[source] += both.raw[source];
            pool.variance[source] += both.variance[source];
        }
    }
    all->pool = calibrate(&pool, 0);
    array_each(thread, &all->run->threads) {
        comparison both = compare_timed(all->run, thread);
        all->pool_shortfall +=
            is_calibrated_alone(&thread->cpu.sums) ? 0 : shortfall(&both, &all->pool);
    }
}

/* Sets the thread's scales. */
static calibration calibrate_thread(const calibrator *all, recording_thread *thread)
{
    comparison both = compare_timed(all->run, thread);
    calibration fit = all->pool;
    double burst_cost = 0;
    if (is_calibrated_alone(&thread->cpu.sums)) {
        const window_sums *bursts = &thread->cpu.sums.short_bursts;
        double gap = both.counted - both.raw[BY_EVENT] - both.raw[BY_TICK];
        burst_cost = MIN(MAX(gap, 0), trusted_part(MAX(bursts->missed, 0),
                                                   allowed_burst_bias * bursts->tick_cost));
        fit = calibrate(&both, burst_cost);
    } else if (fit.unexplained > 0 && all->pool_shortfall > 0) {
        fit.unexplained *= shortfall(&both, &fit) / all->pool_shortfall;
    }
    thread->cpu.scales = (sample_scales){fit.scales[BY_EVENT], fit.scales[BY_TICK], burst_cost};
    return fit;
}

static double share_between(double part, double whole)
{
    return whole > 0 ? MIN(MAX(part / whole, 0), 1) : 0;
}

/* The kernel's share of the CPU time that the process's own totals have and no reading has. Its
 * start-up is among that, and so is all of a thread that another had to read as the process ended.
 */
static double unread_kernel_share(const calibrator *all, uint32_t index)
{
    const recording_process *process = &all->run->processes.items[index];
    const process_sums *read = &all->processes[index];
    double user = (double)process->user_ns - (double)process->inherited_user_ns - read->user_ns;
    double system =
        (double)process->system_ns - (double)process->inherited_system_ns - read->system_ns;
    return share_between(system, MAX(user, 0) + MAX(system, 0));
}

/* The kernel's share of what a thread's samples lack, by the kernel's own split of its time. */
static double lacking_kernel_share(const calibrator *all, const recording_thread *thread,
                                   double lacking, double sampled)
{
    const thread_sums *sums = &thread->cpu.sums;
    if (!sums->of_time)
        return 0; /* Events are counted in user mode. */
    double unread = MAX(sums->counted - sums->user_ns - sums->system_ns, 0);
    double system = sums->system_ns + unread * unread_kernel_share(all, thread->process);
    double kernel_ticks = sums->covered.costs[SAMPLE_KERNEL_TICK];
    double sampled_system = kernel_ticks * thread->cpu.scales.tick +
                            untimed_cost(all->run, thread) +
                            thread->cpu.scales.burst_cost *
                                share_between(kernel_ticks, sample_sums_tick_cost(&sums->covered));
    double share = share_between(system, sums->user_ns + sums->system_ns + unread);
    return share_between(share * (sampled + lacking) - sampled_system, lacking);
}

static bool had_no_source(const recording_process *process)
{
    bool had_event = process->notes & NOTE_USED_EVENT;
    return (process->notes & (NOTE_NO_SOURCE | NOTE_EVENT_UNSAFE)) ||
           (!had_event && (process->notes & NOTE_TIMER_UNSAFE));
}

/* The cause that a process's notes give for costs that samples do not explain, or `otherwise`. */
static unsampled_cause noted_cause(const recording_process *process, bool has_samples,
                                   unsampled_cause otherwise)
{
    if (!has_samples && had_no_source(process))
        return CAUSE_NO_SOURCE;
    return process->notes & NOTE_SIGNAL_TAKEN ? CAUSE_NO_SIGNAL : otherwise;
}

static void explain(const recording *run, recording_thread *thread, double cost, double in_kernel)
{
    const recording_process *process = &run->processes.items[thread->process];
    const thread_sums *sums = &thread->cpu.sums;
    const double *counts = sums->covered.counts;
    bool has_samples = counts[SAMPLE_EVENT] + sample_sums_tick_count(&sums->covered) > 0;
    unsampled_cause likeliest =
        sums->of_time && is_calibrated_alone(sums) ? CAUSE_BETWEEN_TICKS : CAUSE_BETWEEN_SAMPLES;
    if (is_outside(run, thread))
        likeliest = process->lost ? CAUSE_LOST : CAUSE_BETWEEN_SAMPLES;
    unsampled_cause cause = noted_cause(process, has_samples, likeliest);
    if (cause == CAUSE_BETWEEN_TICKS) {
        double silent = MIN(cost, sums->silent_ns);
        unsampled_add_cause(&totals_of(thread)->unsampled, CAUSE_NO_SIGNAL, silent, in_kernel);
        cost -= silent;
        /* The event does not depend on ticks, so it has seen all of user mode while it was open. */
        if (counts[SAMPLE_EVENT] > 0 && counts[SAMPLE_USER_TICK] == 0)
            in_kernel = share_between(sums->system_ns, cost);
    }
    unsampled_add_cause(&totals_of(thread)->unsampled, cause, cost, in_kernel);
}

/* The part of the samples that were not kept which a pause dropped; the rest were lost. */
static double paused_part(const calibrator *all, uint32_t index)
{
    const recording_process *process = &all->run->processes.items[index];
    return process->lost ? share_between((double)process->paused_cost, all->processes[index].unkept)
                         : was_paused(process);
}

static void settle_thread(const calibrator *all, recording_thread *thread)
{
    const thread_sums *sums = &thread->cpu.sums;
    comparison both = compare_thread(sums);
    calibration fit = calibrate_thread(all, thread);
    double explained =
        scaled(&fit, both.raw[BY_EVENT], both.raw[BY_TICK]) + thread->cpu.scales.burst_cost;
    double unkept = scaled(&fit, sums->unkept_event_cost, sums->unkept_tick_cost);
    double paused = unkept * paused_part(all, thread->process), lost = unkept - paused;
    double running = explained > 0 ? MAX(1 - paused / explained, 0)
                                   : !was_paused(&all->run->processes.items[thread->process]);

    double untimed = untimed_cost(all->run, thread), unexplained = fit.unexplained * running;
    double in_kernel = lacking_kernel_share(all, thread, lost + unexplained,
                                            explained - unkept + untimed * running);
    unsampled_add_cause(&totals_of(thread)->unsampled,
                        is_outside(all->run, thread) ? CAUSE_OUTSIDE : CAUSE_NO_TIMER,
                        untimed * running, 1);
    unsampled_add_cause(&totals_of(thread)->unsampled, CAUSE_LOST, lost, in_kernel);
    explain(all->run, thread, unexplained, in_kernel);

    double uncovered =
        scaled(&fit, sums->uncovered.costs[SAMPLE_EVENT], sample_sums_tick_cost(&sums->uncovered));
    bool is_known = sums->has_count && !all->any_paused;
    totals_of(thread)->correction =
        is_known ? both.counted - explained - untimed - fit.unexplained : 0;
    totals_of(thread)->is_counted = is_known && uncovered == 0;
    totals_of(thread)->inferred = thread->cpu.scales.burst_cost;
    totals_of(thread)->sampled =
        scaled(&fit, sums->covered.costs[SAMPLE_EVENT], sample_sums_tick_cost(&sums->covered)) +
        thread->cpu.scales.burst_cost;
    all->processes[thread->process].known += both.counted + uncovered;
}

/* A process's clock runs on through exec, and so does its main thread's. */
static void settle_startups(const calibrator *all)
{
    recording *run = all->run;
    array_each(thread, &run->threads) {
        const recording_process *process = &run->processes.items[thread->process];
        if (process->main_thread == thread - run->threads.items)
            continue;
        all->processes[thread->process].known += (double)thread->start_cpu_ns;
        if (recording_samples_time(run) && !was_paused(process))
            totals_of(thread)->unsampled.of[UNSAMPLED_STARTUP] = (double)thread->start_cpu_ns;
    }
    array_each(process, &run->processes) {
        recording_thread *first = process->main_thread == RECORDING_NONE
                                      ? NULL
                                      : &run->threads.items[process->main_thread];
        double clock = (double)MAX(process->start_cpu_ns, first ? first->start_cpu_ns : 0) -
                       (double)process->inherited_cpu_ns;
        all->processes[process - run->processes.items].known += clock;
        if (recording_samples_time(run) && !(process->flags & PROCESS_STARTED_PAUSED))
            (first ? &totals_of(first)->unsampled : &process->unsampled[STREAM_CPU])
                ->of[UNSAMPLED_STARTUP] = clock;
    }
}

static bool has_seen_ending(const recording_process *process)
{
    return (process->ended == ENDED_EXIT || process->ended == ENDED_EXEC) &&
           !(process->notes & NOTE_HIDDEN_EXIT);
}

/* What a process's clock has beyond its threads'. Nothing tells whether that fell in a pause. */
static double rest_of(const calibrator *all, uint32_t index)
{
    const recording_process *process = &all->run->processes.items[index];
    double rest =
        (double)(process->cpu_ns - process->inherited_cpu_ns) - all->processes[index].known;
    return recording_samples_time(all->run) && !was_paused(process) ? MAX(rest, 0) : 0;
}

/* Unless the agent saw a process end and kept all of its records, its threads' last readings are
 * missing.
 */
static unsampled_cause cause_of_rest(const recording_process *process, const process_sums *sums,
                                     double rest)
{
    if (process->damaged || (process->notes & NOTE_NO_SPACE))
        return CAUSE_LOST;
    if (has_seen_ending(process) && !process->first_part)
        return rest > sums->threads * TEARDOWN_NS ? CAUSE_UNSEEN_THREADS : CAUSE_THREAD_EXIT;
    double unread_ns = sums->threads * (double)(process->interval_ns + process->tick_ns);
    return noted_cause(process, false,
                       rest > unread_ns ? CAUSE_UNSEEN_THREADS : CAUSE_BETWEEN_SAMPLES);
}

static void settle_rests(const calibrator *all)
{
    recording *run = all->run;
    for (uint32_t i = 0; i < run->processes.count; i++) {
        recording_process *process = &run->processes.items[i];
        unsampled_cause cause = cause_of_rest(process, &all->processes[i], rest_of(all, i));
        if (cause != CAUSE_THREAD_EXIT)
            unsampled_add_cause(&process->unsampled[STREAM_CPU], cause, rest_of(all, i),
                                unread_kernel_share(all, i));
    }
    array_each(thread, &run->threads) {
        const process_sums *sums = &all->processes[thread->process];
        double rest = rest_of(all, thread->process);
        if (cause_of_rest(&run->processes.items[thread->process], sums, rest) == CAUSE_THREAD_EXIT)
            unsampled_add_cause(&totals_of(thread)->unsampled, CAUSE_THREAD_EXIT,
                                rest / sums->threads, 1);
    }
}

/* A tree keeps no times and no kinds, so one scale serves for the whole process. */
static void calibrate_tree(recording_process *process, recording_section *sections, size_t count)
{
    comparison both = {.counted = (double)(process->cpu_ns - process->start_cpu_ns)};
    double kept = 0, kept_system = 0;
    for (size_t i = 0; i < count; i++) {
        kept += sections[i].leaf.cost;
        kept_system += sections[i].leaf.system_cost;
    }
    both.raw[BY_EVENT] = kept + (double)process->paused_cost;
    both.variance[BY_EVENT] =
        both.raw[BY_EVENT] * (double)MAX(recording_first_rate(process).period_ns, process->tick_ns);

    /* The clock of a process that was killed, or still runs, is behind its samples. */
    if (!has_seen_ending(process))
        both.counted = MAX(both.counted, both.raw[BY_EVENT]);
    calibration fit = calibrate(&both, 0);
    double scale = fit.scales[BY_EVENT];
    for (size_t i = 0; i < count; i++) {
        sections[i].leaf.cost *= scale;
        sections[i].leaf.system_cost *= scale;
    }
    double running = both.raw[BY_EVENT] > 0 ? kept / both.raw[BY_EVENT] : !was_paused(process);
    double lacking = fit.unexplained * running;
    double system = (double)process->system_ns - (double)process->inherited_system_ns;
    double user = (double)process->user_ns - (double)process->inherited_user_ns;
    system = share_between(system, user + system) * (kept * scale + lacking);
    bool had_timer = !(process->notes & (NOTE_NO_KERNEL_TIME | NOTE_TIMER_UNSAFE));
    unsampled_add_cause(
        &process->unsampled[STREAM_CPU],
        noted_cause(process, kept > 0, had_timer ? CAUSE_BETWEEN_SAMPLES : CAUSE_NO_TIMER), lacking,
        share_between(system - kept_system * scale, lacking));
}

static void calibrate_trees(recording *run)
{
    size_t end = 0;
    for (uint32_t index = 0; index < run->processes.count; index++) {
        size_t start = end;
        while (end < run->sections.count && run->sections.items[end].process == index)
            end++;
        calibrate_tree(&run->processes.items[index],
                       end > start ? &run->sections.items[start] : NULL, end - start);
    }
}

static calibrator start_calibrator(recording *run)
{
    calibrator all = {run, memory_allocate(run->processes.count, sizeof(process_sums)), .pool = {}};
    array_each(process, &run->processes) {
        process->unsampled[STREAM_CPU] = (unsampled_costs){0};
        all.any_paused |= was_paused(process);
    }
    array_each(thread, &run->threads) {
        process_sums *sums = &all.processes[thread->process];
        *totals_of(thread) = (thread_totals){0};
        sums->threads++;
        sums->user_ns += thread->cpu.sums.user_ns;
        sums->system_ns += thread->cpu.sums.system_ns;
        sums->unkept += thread->cpu.sums.unkept_event_cost + thread->cpu.sums.unkept_tick_cost;
    }
    return all;
}

void cpu_stream_calibrate(recording *run)
{
    calibrator all = start_calibrator(run);
    settle_startups(&all);
    if (!run->sections_only) {
        calibrate_pool(&all);
        array_each(thread, &run->threads)
            settle_thread(&all, thread);
        settle_rests(&all);
    } else if (recording_samples_time(run)) {
        calibrate_trees(run);
    }
    free(all.processes);
}
