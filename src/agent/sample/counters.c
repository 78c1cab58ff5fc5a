#include "agent/sample/counters.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "agent/process.h"
#include "agent/thread.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"

enum { INTERVALS_PER_NAME = 8 };

static _Atomic uint64_t process_due_ns;
static _Atomic bool reading_memory;
static descriptor memory_file;

static bool is_logging(void)
{
    return !process.settings.sections_only;
}

static uint64_t in_us(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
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
    totals[COUNTER_USER_US] = in_us(usage.ru_utime);
    totals[COUNTER_SYSTEM_US] = in_us(usage.ru_stime);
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

static void log_own_name(thread_state *thread)
{
    char name[THREAD_NAME_SIZE] = {0};
    if (sys(prctl, PR_GET_NAME, name) == 0 &&
        __builtin_memcmp(name, thread->counters.name, sizeof name) && log_name(&thread->log, name))
        __builtin_memcpy(thread->counters.name, name, sizeof name);
}

void counters_prepare(thread_state *thread)
{
    thread->counters = (interval_counters){0};
    if (!is_logging())
        return;
    log_own_name(thread);
    hardware_start(&thread->hardware);
}

void counters_begin(thread_state *thread)
{
    uint64_t now_ns = process_now();
    thread->counters.due_ns = now_ns + process.settings.interval_ns;
    if (!is_logging())
        return;
    thread->counters.cpu_ns = system_clock(CLOCK_THREAD_CPUTIME_ID);
    read_usage(thread->counters.usage);
    log_numbers(&thread->log, RECORD_THREAD_BEGIN, now_ns, (uint64_t)thread->tid,
                thread->counters.cpu_ns);
}

static void log_interval(thread_state *thread, uint64_t now_ns)
{
    /* Take the space first: what is read is not read again. */
    uint8_t *out = log_begin_at(&thread->log, RECORD_COUNTERS, MAX_COUNTER_SET_BYTES, now_ns);
    if (!out)
        return;
    counter_set set;
    set.present = set.scaled = 0;
    add_cpu_time(&thread->counters, system_clock(CLOCK_THREAD_CPUTIME_ID), &set);
    add_usage(&thread->counters, &set);
    if (source_take_count(&thread->source, &set.values[COUNTER_EVENT]))
        set.present |= 1U << COUNTER_EVENT;
    hardware_read(&thread->hardware, READ_FOR_INTERVAL, &set);
    log_commit(&thread->log, encode_counter_set(out, &set));
}

static int open_memory_file(void)
{
    int file = (int)sys(openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    if (descriptor_identify(&memory_file, file))
        descriptor_keep(&memory_file, file);
    sys(close, file);
    return descriptor_check(&memory_file);
}

/* The number that follows the first spaces. */
static uint64_t second_field(const char *at)
{
    uint64_t number = 0;
    while (*at > ' ')
        at++;
    while (*at == ' ' || *at == '\t')
        at++;
    for (; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

static void raise_peak(uint64_t bytes)
{
    checked_raise(&process.header->peak_rss_bytes, bytes);
}

static void log_memory(record_log *log, uint64_t now_ns)
{
    static bool unavailable;
    if (unavailable || atomic_exchange(&reading_memory, true))
        return;
    char fields[64] = {0};
    int file = descriptor_check(&memory_file);
    unavailable = file < 0 && (file = open_memory_file()) < 0;
    if (!unavailable && sys(pread64, file, fields, sizeof fields - 1, 0) > 0) {
        uint64_t bytes = second_field(fields) * (uint64_t)getpagesize();
        log_numbers(log, RECORD_MEMORY, now_ns, bytes / 1024);
        raise_peak(bytes);
    }
    reading_memory = false;
}

/* The part of the kernel's count that is from before exec, or is the agent's own child. */
static uint64_t others_children_ns;

/* 0 if it cannot be read. */
static uint64_t children_ns(void)
{
    struct rusage usage = {0};
    sys(getrusage, RUSAGE_CHILDREN, &usage);
    return (in_us(usage.ru_utime) + in_us(usage.ru_stime)) * NS_PER_US;
}

void counters_disown_children(void)
{
    uint64_t all = children_ns(), own = checked_get(&process.header->children_cpu_ns);
    others_children_ns = all - MIN(own, all);
}

/* The kernel's peak runs on through exec, so it is ours only once it has passed the launcher's. */
static uint64_t first_peak_bytes;

void counters_update_process(uint64_t now_ns)
{
    struct rusage usage = {0};
    uint64_t cpu_ns = system_clock(CLOCK_PROCESS_CPUTIME_ID);
    if (!cpu_ns || sys(getrusage, RUSAGE_SELF, &usage))
        return;
    process_header *header = process.header;
    checked_set(&header->cpu_ns, cpu_ns);
    checked_set(&header->user_ns, in_us(usage.ru_utime) * NS_PER_US);
    checked_set(&header->system_ns, in_us(usage.ru_stime) * NS_PER_US);
    uint64_t peak_bytes = (uint64_t)usage.ru_maxrss * 1024;
    if (!now_ns)
        first_peak_bytes = peak_bytes;
    if (peak_bytes > first_peak_bytes)
        raise_peak(peak_bytes);
    uint64_t children = children_ns();
    if (children > others_children_ns)
        checked_set(&header->children_cpu_ns, children - others_children_ns);
    checked_set(&header->updated_ns, now_ns);
}

void counters_settle_peak(void)
{
    static char status[4096];
    if (checked_get(&process.header->peak_rss_bytes) > first_peak_bytes)
        return;
    system_read_file("/proc/self/status", status, sizeof status);
    const char *line = strstr(status, "\nVmHWM:");
    raise_peak(line ? second_field(line + 1) * 1024 : first_peak_bytes);
}

/* The first multiple of the interval after now, so that threads' intervals end together. */
static uint64_t next_due(uint64_t now_ns)
{
    return now_ns - now_ns % process.settings.interval_ns + process.settings.interval_ns;
}

void counters_log(thread_state *thread, uint64_t now_ns, bool is_last)
{
    thread->counters.due_ns = next_due(now_ns);
    if (is_logging()) {
        log_interval(thread, now_ns);
        if (is_last || thread->counters.intervals++ % INTERVALS_PER_NAME == 0)
            log_own_name(thread);
    }

    uint64_t due_ns = process_due_ns;
    if (now_ns >= MAX(due_ns, process.settings.interval_ns) &&
        atomic_compare_exchange_strong(&process_due_ns, &due_ns, next_due(now_ns))) {
        counters_update_process(now_ns);
        if (is_logging())
            log_memory(&thread->log, now_ns);
    }
}

void counters_end(thread_state *thread)
{
    uint64_t now_ns = process_now();
    counters_log(thread, now_ns, true);
    if (is_logging())
        log_number_array(&thread->log, RECORD_THREAD_END, now_ns, NULL, 0);
}

static void log_other_name(const thread_state *thread, record_log *log)
{
    char buffer[64], name[THREAD_NAME_SIZE + 1];
    text path = TEXT_IN(buffer);
    text_add(&path, "/proc/self/task/");
    text_add_decimal(&path, (uint64_t)thread->tid, 0);
    text_add(&path, "/comm");
    size_t length = system_read_file(buffer, name, sizeof name);
    if (length) {
        name[length - 1] = '\0'; /* The newline. */
        log_name(log, name);
    }
}

void counters_log_other(thread_state *thread, record_log *log)
{
    uint32_t number = thread->number;
    uint64_t cpu_ns = system_clock(system_thread_clock(thread->tid, THREAD_CLOCK_EXACT));
    if (!is_logging() || !cpu_ns)
        return;
    log_set_thread(log, number);
    uint8_t *out = log_begin_at(log, RECORD_COUNTERS, MAX_COUNTER_SET_BYTES, process_now());
    if (!out || thread->number != number) /* It ended meanwhile, and its state is another's. */
        return;
    counter_set set = {0};
    add_cpu_time(&thread->counters, cpu_ns, &set);
    log_commit(log, encode_counter_set(out, &set));
    log_other_name(thread, log);
}

void counters_forget_process(void)
{
    descriptor_close(&memory_file);
    process_due_ns = 0;
    reading_memory = false;
}
