/* Makes the samples' costs agree with what the kernel counted. docs/internals/costs.md has the
 * method. */
#include <math.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    ENOUGH_SAMPLES = 100,     /* For a thread to be calibrated on its own, */
    ENOUGH_PERIODS = 10,      /* or enough time: the samples are evenly spread over it. */
    TEARDOWN_NS = 200 * 1000, /* What a thread may well use after its last reading. */
};

/* Samples are scaled up by at most this part of their cost and this many standard errors. */
static const double allowed_bias = 0.05, allowed_errors = 4;

enum { BY_EVENT, BY_TICK, SOURCES };

/* The raw costs that a count covers, of one thread or of several. */
typedef struct {
    double counted;
    double raw[SOURCES];      /* With those of the samples that were not kept. */
    double variance[SOURCES]; /* Each raw cost times its period. */
    double unkept[SOURCES];
    double samples;
    uint64_t until_ns;
    bool has_count;
} ledger;

typedef struct {
    double scales[SOURCES];
    double unexplained;
} calibration;

static unsigned source_of(const recording_sample *sample)
{
    return sample->kind == SAMPLE_EVENT ? BY_EVENT : BY_TICK;
}

static void add_counts(const recording *run, const recording_thread *thread, ledger *book)
{
    counter_id total = run->cost_is_time ? COUNTER_CPU_NS : COUNTER_EVENT;
    array_each(interval, &thread->intervals) {
        counter_set set = recording_counters(run, interval->counters);
        book->unkept[BY_EVENT] += (double)set.values[COUNTER_UNKEPT_EVENT_COST];
        book->unkept[BY_TICK] += (double)set.values[COUNTER_UNKEPT_TICK_COST];
        if (set.present & 1U << total) {
            book->counted += (double)set.values[total];
            book->until_ns = interval->end_ns;
            book->has_count = true;
        }
    }
}

static double nominal_period(const recording_process *process)
{
    if (process->period || !(process->flags & PROCESS_COST_IS_TIME))
        return (double)MAX(process->period, 1);
    return (double)NS_PER_SECOND / (double)MAX(process->frequency, 1);
}

static ledger ledger_of(const recording *run, const recording_thread *thread)
{
    const recording_process *process = &run->processes.items[thread->process];
    ledger book = {0};
    add_counts(run, thread, &book);
    if (!book.has_count)
        return book;

    double event_samples = 0;
    array_each(sample, &thread->samples) {
        if (sample->time_ns > book.until_ns)
            break;
        book.raw[source_of(sample)] += sample->cost;
        event_samples += sample->kind == SAMPLE_EVENT;
        book.samples++;
    }
    /* The period of an event that is not time follows its rate, so only its samples tell it. */
    bool is_known = run->cost_is_time || event_samples == 0;
    double periods[SOURCES] = {is_known ? nominal_period(process)
                                        : book.raw[BY_EVENT] / event_samples,
                               (double)MAX(process->tick_ns, 1)};
    for (unsigned source = 0; source < SOURCES; source++) {
        book.raw[source] += book.unkept[source];
        book.variance[source] = book.raw[source] * periods[source];
    }
    return book;
}

/* A thread that ran for long and has no samples stands alone too: in the pool, its time would go
 * to the others' samples. */
static bool stands_alone(const recording *run, const recording_thread *thread, const ledger *book)
{
    const recording_process *process = &run->processes.items[thread->process];
    double period = MAX(nominal_period(process), (double)process->tick_ns);
    return book->samples >= ENOUGH_SAMPLES ||
           (run->cost_is_time && book->counted >= ENOUGH_PERIODS * period);
}

static void add_ledger(ledger *sum, const ledger *book)
{
    sum->counted += book->counted;
    for (unsigned source = 0; source < SOURCES; source++) {
        sum->raw[source] += book->raw[source];
        sum->variance[source] += book->variance[source];
    }
}

/* Shares the gap between the count and the samples among the sources, by their variance. */
static calibration calibrate(const ledger *book)
{
    double raw = book->raw[BY_EVENT] + book->raw[BY_TICK];
    double variance = book->variance[BY_EVENT] + book->variance[BY_TICK];
    double gap = book->counted - raw;
    double allowed = allowed_bias * raw + allowed_errors * sqrt(variance);
    /* The further beyond chance, the surer it is that the time was spent where no sample was. */
    if (gap > allowed)
        gap = allowed * pow(allowed / gap, 3);
    calibration result = {{1, 1}, book->counted - raw - gap};
    for (unsigned source = 0; source < SOURCES; source++)
        if (book->raw[source] > 0)
            result.scales[source] += gap * book->variance[source] / variance / book->raw[source];

    for (unsigned source = 0; source < SOURCES; source++) {
        unsigned other = SOURCES - 1 - source;
        if (result.scales[source] < 0) {
            result.scales[source] = 0;
            result.scales[other] = book->raw[other] > 0 ? book->counted / book->raw[other] : 1;
        }
    }
    return result;
}

static double scaled(const double costs[SOURCES], const calibration *fit)
{
    return costs[BY_EVENT] * fit->scales[BY_EVENT] + costs[BY_TICK] * fit->scales[BY_TICK];
}

static double shortfall(const ledger *book, const calibration *fit)
{
    return MAX(book->counted - scaled(book->raw, fit), 0);
}

static bool was_paused(const recording_process *process)
{
    return (process->flags & PROCESS_STARTED_PAUSED) || (process->notes & NOTE_WAS_PAUSED);
}

typedef struct {
    recording *run;
    ledger *books; /* One a thread. */
    calibration pool;
    double pool_shortfall;
    bool any_paused;
} accounts;

static void open_accounts(accounts *all)
{
    recording *run = all->run;
    ledger pool = {0};
    for (size_t i = 0; i < run->threads.count; i++) {
        all->books[i] = ledger_of(run, &run->threads.items[i]);
        if (!stands_alone(run, &run->threads.items[i], &all->books[i]))
            add_ledger(&pool, &all->books[i]);
    }
    all->pool = calibrate(&pool);
    for (size_t i = 0; i < run->threads.count; i++)
        if (!stands_alone(run, &run->threads.items[i], &all->books[i]))
            all->pool_shortfall += shortfall(&all->books[i], &all->pool);
    array_each(process, &run->processes)
        all->any_paused |= was_paused(process);
}

/* Gives all that is known of the thread's cost since sampling began. `paused` is the part of the
 * samples that were not kept which a pause dropped; the rest were lost. */
static double settle_thread(const accounts *all, size_t index, double paused)
{
    recording_thread *thread = &all->run->threads.items[index];
    const ledger *book = &all->books[index];
    calibration fit = all->pool;
    if (stands_alone(all->run, thread, book)) {
        fit = calibrate(book);
        if (book->raw[BY_EVENT] == 0 && book->unkept[BY_TICK] == 0 && fit.scales[BY_TICK] > 1)
            missed_ticks_place(all->run, thread, fit.scales[BY_TICK]);
    } else if (fit.unexplained > 0 && all->pool_shortfall > 0) {
        fit.unexplained *= shortfall(book, &fit) / all->pool_shortfall;
    }

    double uncovered = 0;
    array_each(sample, &thread->samples) {
        sample->cost *= fit.scales[source_of(sample)];
        uncovered += book->has_count && sample->time_ns <= book->until_ns ? 0 : sample->cost;
    }

    double explained = scaled(book->raw, &fit), unkept = scaled(book->unkept, &fit);
    double running = explained > 0 ? 1 - unkept * paused / explained : 1;
    if (explained == 0 && was_paused(&all->run->processes.items[thread->process]))
        running = 0;
    thread->unsampled_cost = unkept * (1 - paused) + fit.unexplained * MAX(running, 0);
    if (book->has_count && !all->any_paused) {
        thread->correction = book->counted - explained - fit.unexplained;
        thread->is_counted = uncovered == 0;
    }
    return book->counted + uncovered;
}

static double paused_part(const accounts *all, const recording_process *process)
{
    double unkept = 0;
    for (size_t i = 0; i < process->thread_count; i++) {
        const ledger *book = &all->books[process->first_thread + i];
        unkept += book->unkept[BY_EVENT] + book->unkept[BY_TICK];
    }
    if (!process->lost)
        return was_paused(process);
    return unkept > 0 ? MIN((double)process->paused_cost / unkept, 1) : 0;
}

/* Gives the sum, with what a pause leaves out. The main thread's clock runs on through exec. */
static double settle_startup(recording *run, recording_process *process)
{
    double clock = (double)process->start_cpu_ns, sum = 0;
    double *first = &process->startup_cost;
    for (size_t i = process->first_thread; i < process->first_thread + process->thread_count; i++) {
        double *cost = &run->threads.items[i].startup_cost;
        if (i == process->main_thread) {
            clock = MAX(clock, *cost);
            first = cost;
        } else {
            sum += *cost;
        }
        if (was_paused(process) || !run->cost_is_time)
            *cost = 0;
    }
    clock -= (double)process->inherited_cpu_ns;
    if (run->cost_is_time && !(process->flags & PROCESS_STARTED_PAUSED))
        *first = clock;
    return sum + clock;
}

/* `rest` is what the process's clock has beyond its threads'. */
static void settle_rest(recording *run, recording_process *process, double rest)
{
    if (rest > (double)process->thread_count * TEARDOWN_NS) {
        process->unsampled_cost = rest;
        return;
    }
    for (size_t i = 0; rest > 0 && i < process->thread_count; i++)
        run->threads.items[process->first_thread + i].unsampled_cost +=
            rest / process->thread_count;
}

static void settle_process(const accounts *all, recording_process *process)
{
    double known = settle_startup(all->run, process), paused = paused_part(all, process);
    for (size_t i = 0; i < process->thread_count; i++)
        known += settle_thread(all, process->first_thread + i, paused);
    /* Nothing tells whether the rest fell in a pause. */
    if (all->run->cost_is_time && !was_paused(process))
        settle_rest(all->run, process,
                    (double)(process->cpu_ns - process->inherited_cpu_ns) - known);
}

/* A tree keeps no times and no kinds, so one scale serves for the whole process. */
static void calibrate_tree(recording *run, recording_process *process, recording_section *sections,
                           size_t count)
{
    ledger book = {.counted = (double)(process->cpu_ns - process->start_cpu_ns)};
    double kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += sections[i].leaf.cost;
    book.raw[BY_EVENT] = kept + (double)process->paused_cost;
    book.variance[BY_EVENT] =
        book.raw[BY_EVENT] * MAX(nominal_period(process), (double)process->tick_ns);

    /* The clock of a process that was killed, or still runs, is behind its samples. */
    bool is_final = process->ended == ENDED_EXIT || process->ended == ENDED_EXEC;
    book.counted = is_final ? book.counted : MAX(book.counted, book.raw[BY_EVENT]);
    calibration fit = calibrate(&book);
    for (size_t i = 0; i < count; i++) {
        sections[i].leaf.cost *= fit.scales[BY_EVENT];
        sections[i].leaf.system_cost *= fit.scales[BY_EVENT];
    }
    double running = book.raw[BY_EVENT] > 0 ? kept / book.raw[BY_EVENT] : !was_paused(process);
    process->unsampled_cost = fit.unexplained * running;
    settle_startup(run, process);
}

static void calibrate_trees(recording *run)
{
    size_t end = 0;
    for (uint32_t index = 0; index < run->processes.count; index++) {
        size_t start = end;
        while (end < run->sections.count && run->sections.items[end].process == index)
            end++;
        recording_process *process = &run->processes.items[index];
        if (run->cost_is_time)
            calibrate_tree(run, process, end > start ? &run->sections.items[start] : NULL,
                           end - start);
        else
            settle_startup(run, process);
    }
}

void costs_calibrate(recording *run)
{
    if (run->sections_only) {
        calibrate_trees(run);
        return;
    }
    accounts all = {.run = run, .books = memory_allocate(run->threads.count, sizeof(ledger))};
    open_accounts(&all);
    array_each(process, &run->processes)
        settle_process(&all, process);
    free(all.books);
}
