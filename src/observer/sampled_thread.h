/* Logs one thread's samples, and the totals that /proc has for it. */
#pragma once

#include "observer/process_status.h"
#include "observer/sample_events.h"

/* Since the thread's birth. */
typedef struct {
    thread_times times;
    uint64_t system_ns, faults, major_faults;
} thread_usage;

/* Times are by the monotonic clock. */
typedef struct {
    pid_t tid;
    record_log log;
    int schedstat, stat;
    ARRAY(uint64_t) event_ids; /* By CPU, the one event that is listened to. */
    char name[THREAD_NAME_SIZE];

    thread_usage logged;
    uint64_t logged_ns, due_ns;
    uint64_t unread_cost; /* Of the samples since then. */

    thread_usage read; /* Not logged until it is known that no exec came before it. */
    char read_name[THREAD_NAME_SIZE];
    bool has_reading, is_gone;

    /* A thread that was born with one event for each CPU leaves its CPU time in their totals. */
    size_t totals_expected, totals;
    uint64_t exit_ns, exit_total_ns;
} sampled_thread;

/* `log` has its RECORD_THREAD_BEGIN, for `start_ns`. Its usage counts from 0. */
sampled_thread sampled_thread_open(pid_t pid, pid_t tid, record_log log, uint64_t start_ns);

/* Leaves out what it has used so far, and logs its name. */
void sampled_thread_skip_past(sampled_thread *thread);

void sampled_thread_name(sampled_thread *thread, const char *name);

/* A thread can have two events on a CPU: one that it inherited, and one that was opened for it at
 * that moment. This is true for the news of only one of them. */
bool sampled_thread_accepts(sampled_thread *thread, const event_news *news);

void sampled_thread_add_sample(sampled_thread *thread, remote_program *in, const event_news *news);

/* Reads its totals if that is due, which is the less often the longer it has slept. Unless
 * `program` is 0, they count only while that one runs. */
void sampled_thread_read(sampled_thread *thread, uint64_t program, uint64_t now_ns, bool at_once);

/* What a reading adds to a process's totals. */
typedef struct {
    uint64_t cpu_ns, user_ns, system_ns;
} used_time;

/* Logs that reading, once all news up to `now_ns` has been taken; and its end if it is gone. */
used_time sampled_thread_log_reading(sampled_thread *thread, const remote_program *in,
                                     uint64_t now_ns);

/* Leaves its log to the caller. */
void sampled_thread_close(sampled_thread *thread);
