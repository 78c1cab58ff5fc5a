#include "agent/sample/counters.h"

#include <sys/prctl.h>
#include <sys/resource.h>

#include "agent/process.h"
#include "agent/sample/totals.h"

/* Threads seldom change their names, and reading one is a system call. */
enum { INTERVALS_PER_NAME = 8 };

static bool is_logging(void)
{
    return !process.settings.sections_only;
}

static void set_counter(counter_set *set, counter_id id, uint64_t value)
{
    set->present |= 1U << id;
    set->values[id] = value;
}

/* Read the CPU clock first: that is what brings the kernel's sums up to date. */
static bool read_usage(uint64_t totals[COUNTER_PREEMPTIONS + 1])
{
    struct rusage usage = {0};
    if (sys(getrusage, RUSAGE_THREAD, &usage))
        return false;
    totals[COUNTER_USER_US] = timeval_ns(usage.ru_utime) / NS_PER_US;
    totals[COUNTER_SYSTEM_US] = timeval_ns(usage.ru_stime) / NS_PER_US;
    totals[COUNTER_FAULTS] = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    totals[COUNTER_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
    totals[COUNTER_SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    totals[COUNTER_PREEMPTIONS] = (uint64_t)usage.ru_nivcsw;
    return true;
}

static void add_usage(interval_counters *counters, counter_set *set)
{
    uint64_t totals[COUNTER_PREEMPTIONS + 1];
    if (!read_usage(totals))
        return;
    for (counter_id id = COUNTER_USER_US; id <= COUNTER_PREEMPTIONS; id++) {
        set_counter(set, id, totals[id] - counters->usage[id]);
        counters->usage[id] = totals[id];
    }
}

/* Two threads may do this at once as the process ends; each nanosecond goes to one of them. */
static void add_cpu_time(interval_counters *counters, uint64_t cpu_ns, counter_set *set)
{
    uint64_t before = counters->cpu_ns;
    while (before < cpu_ns && !atomic_compare_exchange_weak(&counters->cpu_ns, &before, cpu_ns))
        continue;
    set_counter(set, COUNTER_CPU_NS, before < cpu_ns ? cpu_ns - before : 0);
    if (counters->unkept_event_cost)
        set_counter(set, COUNTER_UNKEPT_EVENT_COST,
                    atomic_exchange(&counters->unkept_event_cost, 0));
    if (counters->unkept_tick_cost)
        set_counter(set, COUNTER_UNKEPT_TICK_COST, atomic_exchange(&counters->unkept_tick_cost, 0));
}

static bool log_name(record_log *log, const char *name)
{
    size_t length = 0;
    while (length < THREAD_NAME_SIZE && name[length])
        length++;
    uint8_t *out = log_begin(log, RECORD_THREAD_NAME, 1 + length);
    if (out)
        log_commit(log, encode_string(out, name, length));
    return out;
}

static void log_own_name(interval_counters *counters)
{
    char name[THREAD_NAME_SIZE] = {0};
    if (sys(prctl, PR_GET_NAME, name) == 0 && __builtin_memcmp(name, counters->name, sizeof name) &&
        log_name(counters->thread.log, name))
        __builtin_memcpy(counters->name, name, sizeof name);
}

void counters_prepare(interval_counters *counters, counted_thread thread)
{
    *counters = (interval_counters){.thread = thread, .rate = schedule_rate(0)};
    if (!is_logging())
        return;
    log_own_name(counters);
    if (thread.tid == process.pid)
        transfers_skip(&counters->transfers);
    queueing_start(&counters->queueing);
    hardware_start(thread.hardware);
}

static void log_changed_rate(interval_counters *counters, uint64_t now_ns)
{
    sample_rate rate = counters->thread.source->rate;
    if (rate.period_ns != counters->rate.period_ns && is_logging())
        log_numbers(counters->thread.log, RECORD_RATE, now_ns, rate.period_ns, rate.interval_ns);
    counters->rate = rate;
}

void counters_begin(interval_counters *counters)
{
    uint64_t now_ns = process_now();
    if (is_logging()) {
        counters->cpu_ns = system_clock(CLOCK_THREAD_CPUTIME_ID);
        read_usage(counters->usage);
        log_numbers(counters->thread.log, RECORD_THREAD_BEGIN, now_ns,
                    (uint64_t)counters->thread.tid, counters->cpu_ns);
    }
    log_changed_rate(counters, now_ns);
    counters->due_ns = now_ns + counters->rate.interval_ns;
}

static void log_interval(interval_counters *counters, uint64_t now_ns, bool is_last)
{
    const counted_thread *thread = &counters->thread;
    /* Take the space first: what is read is not read again. */
    uint8_t *out = log_begin_at(thread->log, RECORD_COUNTERS, MAX_COUNTER_SET_BYTES, now_ns);
    if (!out)
        return;
    counter_set set;
    set.present = set.scaled = 0;
    add_cpu_time(counters, system_clock(CLOCK_THREAD_CPUTIME_ID), &set);
    add_usage(counters, &set);
    queueing_take(&counters->queueing, &set, is_last);
    transfers_take(&counters->transfers, &set, is_last);
    if (overflows_take_count(&thread->source->event, &set.values[COUNTER_EVENT]))
        set.present |= 1U << COUNTER_EVENT;
    hardware_read(thread->hardware, READ_FOR_INTERVAL, &set);
    log_commit(thread->log, encode_counter_set(out, &set));
}

void counters_log(interval_counters *counters, uint64_t now_ns, bool is_last)
{
    if (is_logging())
        log_interval(counters, now_ns, is_last);
    counters->has_samples = false;
    log_changed_rate(counters, now_ns);
    if (is_logging() && (is_last || counters->intervals++ % INTERVALS_PER_NAME == 0))
        log_own_name(counters);

    /* The next multiple, so that threads' intervals end together. */
    uint64_t interval_ns = counters->rate.interval_ns;
    counters->due_ns = now_ns - now_ns % interval_ns + interval_ns;
    totals_log_if_due(counters->thread.log, now_ns, interval_ns);
}

void counters_close(interval_counters *counters)
{
    transfers_close(&counters->transfers);
    queueing_close(&counters->queueing);
}

void counters_end(interval_counters *counters)
{
    uint64_t now_ns = process_now();
    counters_log(counters, now_ns, true);
    if (is_logging())
        log_number_array(counters->thread.log, RECORD_THREAD_END, now_ns, NULL, 0);
}

static void log_other_name(pid_t tid, record_log *log)
{
    char buffer[64], name[THREAD_NAME_SIZE + 1];
    text path = TEXT_IN(buffer);
    text_add(&path, "/proc/self/task/");
    text_add_decimal(&path, (uint64_t)tid, 0);
    text_add(&path, "/comm");
    size_t length = system_read_file(buffer, name, sizeof name);
    if (length) {
        name[length - 1] = '\0'; /* The newline. */
        log_name(log, name);
    }
}

void counters_log_other(interval_counters *counters, record_log *log)
{
    counted_thread thread = counters->thread;
    uint64_t cpu_ns = system_clock(system_thread_clock(thread.tid, THREAD_CLOCK_EXACT));
    if (!is_logging() || !cpu_ns)
        return;
    log_set_thread(log, thread.number);
    uint8_t *out = log_begin_at(log, RECORD_COUNTERS, MAX_COUNTER_SET_BYTES, process_now());
    if (!out || counters->thread.number != thread.number) /* It ended, and another took over. */
        return;
    counter_set set = {0};
    add_cpu_time(counters, cpu_ns, &set);
    queueing_take_other(&counters->queueing, thread.tid, &set);
    log_commit(log, encode_counter_set(out, &set));
    log_other_name(thread.tid, log);
}
