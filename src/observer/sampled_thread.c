#include "observer/sampled_thread.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/units.h"
#include "capture/writer/part_start.h"
#include "format/header.h"

/* A thread that has not run is read again after this part of that time, or when it is sampled. */
enum { BACKOFF_PARTS = 4 };
#define LONGEST_DELAY_NS NS_PER_SECOND

sampled_thread sampled_thread_open(pid_t pid, pid_t tid, record_log log, uint64_t start_ns)
{
    return (sampled_thread){tid, log, process_status_open_thread(pid, tid, "schedstat"),
                            process_status_open_thread(pid, tid, "stat"), .logged_ns = start_ns};
}

void sampled_thread_name(sampled_thread *thread, const char *name)
{
    if (!strncmp(thread->name, name, sizeof thread->name - 1))
        return;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    remote_file_name_thread(&thread->log, thread->name);
}

void sampled_thread_skip_past(sampled_thread *thread)
{
    task_status status = {0};
    thread_times times;
    thread_files_read_times(thread->schedstat, &times);
    if (process_status_parse(thread->stat, &status))
        sampled_thread_name(thread, status.name);
    thread->logged = (thread_usage){times, status.system_ns, status.faults, status.major_faults};
}

bool sampled_thread_accepts(sampled_thread *thread, const event_news *news)
{
    uint64_t *chosen = array_slot(&thread->event_ids, news->cpu);
    *chosen = *chosen ?: news->event_id;
    return *chosen == news->event_id;
}

/* Samples stay in one part of time with the reading that covers them. */
static void keep_up(sampled_thread *thread, const remote_program *in, uint64_t time_ns)
{
    if (!thread->unread_cost && time_ns > in->start_ns &&
        part_start(&in->file->out, &thread->log, time_ns - in->start_ns))
        part_start_thread(&thread->log, thread->tid, thread->name, sizeof thread->name);
}

void sampled_thread_add_sample(sampled_thread *thread, remote_program *in, const event_news *news)
{
    static call_stack stack;
    raw_sample sample = {RECORD_EVENT_SAMPLE, news->time_ns - in->start_ns, news->amount, news->cpu,
                         .stack = &stack};
    keep_up(thread, in, news->time_ns);
    if (!remote_stack_walk(in, &thread->log, &news->snapshot, &stack) ||
        !writer_add_sample(&in->file->out, &thread->log, &sample))
        checked_add(&in->file->out.file.header->lost, 1);
    thread->unread_cost += news->amount;
}

void sampled_thread_read(sampled_thread *thread, uint64_t program, uint64_t now_ns, bool at_once)
{
    if (now_ns < thread->due_ns && !thread->unread_cost && !thread->exit_ns && !at_once)
        return;
    thread_times times;
    task_status status;
    bool is_there = thread_files_read_times(thread->schedstat, &times);
    bool has_run = is_there && times.ran_ns > thread->logged.times.ran_ns;
    thread->has_reading = has_run && process_status_parse(thread->stat, &status) &&
                          (!program || status.program == program || status.is_ending);
    thread->is_gone = !is_there || thread->exit_ns || (thread->has_reading && status.has_ended);
    thread->due_ns =
        has_run ? 0 : now_ns + MIN((now_ns - thread->logged_ns) / BACKOFF_PARTS, LONGEST_DELAY_NS);
    if (!thread->has_reading)
        return;
    thread->read = (thread_usage){times, status.system_ns, status.faults, status.major_faults};
    memcpy(thread->read_name, status.name, sizeof status.name);
}

/* Moves `logged` towards `total` by at most `limit`, and returns how far. */
static uint64_t advance(uint64_t *logged, uint64_t total, uint64_t limit)
{
    uint64_t step = MIN(total - MIN(*logged, total), limit);
    *logged += step;
    return step;
}

static void set_counter(counter_set *set, counter_id id, uint64_t value)
{
    set->present |= 1U << id;
    set->values[id] = value;
}

/* The scheduler's total moves once a tick, and system time in steps of 10 ms. What does not fit in
 * this interval goes to the next. */
static used_time take_reading(sampled_thread *thread, uint64_t end_ns, counter_set *set)
{
    thread_usage *logged = &thread->logged;
    const thread_usage *read = &thread->read;
    uint64_t limit_ns = thread->is_gone ? UINT64_MAX : end_ns - thread->logged_ns;
    used_time used = {.cpu_ns = advance(&logged->times.ran_ns, read->times.ran_ns, limit_ns)};
    used.system_ns = advance(&logged->system_ns, read->system_ns, used.cpu_ns);
    used.user_ns = used.cpu_ns - used.system_ns;
    set_counter(set, COUNTER_USER_US, used.user_ns / NS_PER_US);
    set_counter(set, COUNTER_SYSTEM_US, used.system_ns / NS_PER_US);
    set_counter(set, COUNTER_FAULTS, advance(&logged->faults, read->faults, UINT64_MAX));
    set_counter(set, COUNTER_MAJOR_FAULTS,
                advance(&logged->major_faults, read->major_faults, UINT64_MAX));
    set_counter(set, COUNTER_QUEUED_NS,
                advance(&logged->times.queued_ns, read->times.queued_ns, UINT64_MAX));
    set_counter(set, COUNTER_SWITCHES,
                advance(&logged->times.turns, read->times.turns, UINT64_MAX));
    sampled_thread_name(thread, thread->read_name);
    return used;
}

used_time sampled_thread_log_reading(sampled_thread *thread, const remote_program *in,
                                     uint64_t now_ns)
{
    uint64_t end_ns = MAX(thread->exit_ns ?: now_ns, thread->logged_ns);
    if (thread->has_reading || thread->is_gone)
        keep_up(thread, in, end_ns);
    counter_set set = {0};
    used_time used = thread->has_reading ? take_reading(thread, end_ns, &set) : (used_time){0};
    if (thread->is_gone && thread->totals <= thread->totals_expected)
        used.cpu_ns += advance(&thread->logged.times.ran_ns, thread->exit_total_ns, UINT64_MAX);
    used.user_ns = used.cpu_ns - used.system_ns; /* As the kernel counts time that met no tick. */
    uint8_t *at = used.cpu_ns ? log_begin_at(&thread->log, RECORD_COUNTERS, MAX_COUNTER_SET_BYTES,
                                             end_ns - in->start_ns)
                              : NULL;
    if (at) {
        set_counter(&set, COUNTER_CPU_NS, used.cpu_ns);
        log_commit(&thread->log, encode_counter_set(at, &set));
    }
    if (used.cpu_ns) {
        thread->logged_ns = end_ns;
        thread->unread_cost = 0;
    }
    if (thread->is_gone)
        log_number_array(&thread->log, RECORD_THREAD_END, end_ns - in->start_ns, NULL, 0);
    thread->has_reading = false;
    return used;
}

void sampled_thread_close(sampled_thread *thread)
{
    close(thread->schedstat);
    close(thread->stat);
    array_free(&thread->event_ids);
}
