/* An open recording. What its processes have in common is kept once: modules, addresses, stacks and
 * phases. Things refer to each other by their index in the arrays here. Samples stay in the files:
 * cost.h and intervals.h read them. Times are nanoseconds since the earliest process started.
 * Strings are raw bytes from outside. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/recording/cpu/missed_ticks.h"
#include "analysis/recording/stream.h"
#include "base/array.h"
#include "base/failure.h"
#include "base/string_pool.h"
#include "format/parts.h"
#include "format/section_tree.h"

#define RECORDING_NONE UINT32_MAX

/* One time that a phase ran. */
typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t phase;
    bool open; /* It never ended, and `end_ns` is the last that is known of its thread. */
} recording_instance;

/* From this time on, the innermost open phase that a thread has from its parent process; or 0. */
typedef struct {
    uint64_t start_ns;
    uint32_t phase;
} recording_inherited;

/* How a thread was sampled from some time on. The agent slows down in a long run. */
typedef struct {
    uint64_t start_ns;
    uint64_t period_ns; /* Mean CPU time between samples; 0 where they follow a count of events. */
    uint64_t interval_ns;
} recording_rate;

/* A stretch in which a thread may have run, and of which the recording has nothing. Where sampling
 * was stopped, it outlasts the thread and ends at UINT64_MAX. */
typedef struct {
    uint64_t start_ns, end_ns;
} recording_gap;

typedef struct {
    uint32_t process;
    int32_t tid;
    const char *name;
    uint64_t start_ns, end_ns;
    ARRAY(recording_instance) instances;  /* Those that were logged, by phase and then time. */
    ARRAY(recording_inherited) inherited; /* In a forked child, by time. */
    ARRAY(recording_rate) rates;          /* Each change from the process's first rate, by time. */
    ARRAY(recording_gap) gaps;            /* One that outlasts the thread is the last. */
    uint64_t start_cpu_ns;                /* Its CPU clock when sampling began. */
    bool is_only_observed;                /* Its process did not log it. */

    /* The sums of its readings. */
    uint64_t readings;
    bool never_ran; /* It has none, and that is known to be why. */
    double cpu_ns, preemptions;
    double preempted_ns; /* Waiting for a CPU, */
    bool knows_queueing; /* which without this is known only of intervals with no sleep. */

    struct {
        double queued_ns;          /* Waiting for a CPU. */
        double longest_ns;         /* Of one wait. */
        double scale, sight_scale; /* For waits/stream.c. */
    } waits;

    /* For this folder. */
    thread_stream streams[SAMPLE_STREAMS];
    thread_calibration cpu;
} recording_thread;

typedef enum { ENDED_UNKNOWN, ENDED_EXIT, ENDED_EXEC, ENDED_RUNNING } recording_ending;

typedef struct {
    uint64_t time_ns, resident_bytes;
} recording_memory;

typedef ARRAY(recording_memory) memory_list;

/* One program that a process ran: exec starts another, with the same pid. */
typedef struct {
    const char *file; /* In the recording's directory. */
    const char *host, *program, *command, *event;
    const char *counter_names; /* As in process_header. */
    int32_t pid, parent_pid, rank;
    uint32_t rank_index; /* In `ranks`, or RECORDING_NONE. */
    uint64_t pid_namespace;
    uint32_t flags, notes; /* PROCESS_*, NOTE_* */
    int event_error;
    recording_ending ended;
    bool continued;        /* The program that it went on to exec is in the recording too. */
    bool continued_unlike; /* That program recorded another event or mode, and is left out. */
    bool was_signalled;    /* Its parent saw a signal end it. */
    bool was_stopped; /* The recording ended as it was asked to, while this was ENDED_RUNNING. */
    bool damaged;
    uint32_t chunks;
    uint64_t children_cpu_ns; /* As in process_header. */
    section_shape shape;

    uint64_t start_ns, end_ns;
    uint64_t start_monotonic_ns, start_wall_ns;
    /* Where only the latest stretch is kept, this much of its life may come before `start_ns`. What
     * it used then counts as inherited. */
    part_grid parts;
    uint64_t first_part, skipped_ns;
    uint64_t period, frequency, tick_ns, interval_ns;
    uint64_t lost, paused_cost, peak_rss_bytes;
    /* Its CPU clock, which runs on through exec: where the last program left it, where it stood
     * when the agent started, and at the end. */
    uint64_t inherited_cpu_ns, start_cpu_ns, cpu_ns;
    uint64_t user_ns, system_ns, inherited_user_ns, inherited_system_ns;

    uint32_t first_thread, thread_count;
    uint32_t main_thread;                      /* Or RECORDING_NONE. */
    unsampled_costs unsampled[SAMPLE_STREAMS]; /* What belongs to none of its threads. */
} recording_process;

/* The processes that a launcher gave one rank: a program, and all that it started. */
typedef struct {
    int32_t number;
    uint32_t first_process;
    uint64_t start_ns, end_ns;
} recording_rank;

typedef struct {
    const char *path; /* NULL for the code of one process that is in no file. */
    uint32_t process; /* The first that had it. */
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t size, modified_ns;
} recording_module;

typedef struct {
    uint64_t address;
    uint32_t module;
} recording_location;

/* A node of the tree of all stacks. The first two are NODE_WHOLE and NODE_CUT, and have no
 * location. A caller comes before what it calls. */
typedef struct {
    uint32_t caller, location;
} recording_frame;

/* Phase 0 is "(none)", and a parent comes before its children. */
typedef struct {
    const char *name;
    const char *path; /* "load/parse". A slash in a name is escaped where it would mislead. */
    uint32_t parent, depth;
    uint64_t count, total_ns; /* Of every instance that ended, logged or not. */
    uint64_t *durations;      /* The same instances, by duration_bucket(). */
    uint64_t logged;          /* How many of them their threads list. */
    recording_location site;  /* The first call that named it; its address is 0 if unknown. */
} recording_phase;

/* One process's part of a phase's `total_ns`. */
typedef struct {
    uint32_t process, phase;
    uint64_t total_ns;
} recording_phase_part;

/* Where a process first set one of the program's own counters. */
typedef struct {
    const char *name;
    recording_location site;
} recording_counter_site;

/* A value that the program gave one of its own counters. */
typedef struct {
    uint64_t time_ns;
    double value;
    const char *name; /* Equal names are equal pointers. */
    uint32_t process;
} recording_value;

/* A lock or a file that a process's threads waited for. */
typedef struct {
    uint32_t process, number;
    recording_location lock; /* With the module RECORDING_NONE, a run-time address. */
    const char *path;        /* NULL for a lock. Equal paths are equal pointers. */
} recording_wait_object;

/* A leaf of one process's section tree, with calibrated costs. */
typedef struct {
    uint32_t process;
    section leaf;
} recording_section;

typedef struct {
    const char *event;
    recording_stream streams[SAMPLE_STREAMS];
    bool sections_only;
    bool complete;          /* Every process ended by exit or exec, and every file is whole. */
    bool lacks_programs;    /* Some ran that the agent did not enter. A warning tells of them. */
    bool lacks_files;       /* Some processes are left out, and a warning says why. */
    bool is_cut;            /* It is the latest stretch of a longer run. */
    bool is_job;            /* Its ranks each joined it, with no recorded launcher above them. */
    uint32_t job_size;      /* How many were started, or 0 if that is not known. */
    uint64_t start_wall_ns; /* Its time 0, by CLOCK_REALTIME. */
    uint64_t duration_ns, lost;
    uint64_t heap_interval;            /* The widest, in bytes; 0 if every allocation was taken. */
    ARRAY(const char *) counter_names; /* Of COUNTER_HARDWARE and up. */
    ARRAY(const char *) warnings;      /* Each is one line. */

    ARRAY(recording_process) processes; /* By start; at least one. */
    ARRAY(recording_rank) ranks;        /* By number. */
    ARRAY(recording_rate) rates;        /* Each that was used, with its first use; fastest first. */
    ARRAY(recording_thread) threads;
    ARRAY(recording_module) modules;
    ARRAY(recording_location) locations;
    ARRAY(recording_frame) frames;
    ARRAY(recording_phase) phases;
    ARRAY(recording_phase_part) phase_parts;
    ARRAY(recording_value) values;     /* By time. */
    ARRAY(recording_section) sections; /* Only with `sections_only`. */
    ARRAY(recording_counter_site) counter_sites;
    ARRAY(recording_wait_object) wait_objects;
    ARRAY(bool) sampled_cpus; /* By number. */

    uint32_t present_counters;              /* Those that some reading has. */
    uint32_t moved_counters, dead_counters; /* Those ever above zero, and those that cannot be. */
    struct loader *load;                    /* Reads the files again. */
    string_pool strings;
    arena memory;
} recording;

/* Reads what is whole, and warns of the rest. The processes may still be running. */
recording *recording_open(const char *directory, failure *why);
void recording_close(recording *run);

/* Whether the CPU stream sampled time, and not another event. */
static inline bool recording_samples_time(const recording *run)
{
    return run->streams[STREAM_CPU].unit == UNIT_NANOSECONDS;
}

recording_rate recording_first_rate(const recording_process *process);
recording_rate recording_rate_at(const recording *run, const recording_thread *thread,
                                 uint64_t time_ns);
/* Between two readings of any thread, up to that time. Finer slices of time tell nothing more. */
uint64_t recording_longest_interval(const recording *run, uint64_t until_ns);
/* Whether the timer sampled user mode in some of its threads, for at least a while. */
bool recording_used_timer_alone(const recording_process *process);

/* Whether any process has one of these PROCESS_* flags, or NOTE_* notes. */
bool recording_has_flag(const recording *run, uint32_t flags);
bool recording_has_note(const recording *run, uint32_t notes);

/* The one whose command stands for the run: in a job, the lowest rank's. */
const recording_process *recording_first_process(const recording *run);

/* Makes each command just its program's name, for what gets shared: arguments can hold secrets. */
void recording_drop_arguments(recording *run);

bool recording_has_many_hosts(const recording *run);
size_t recording_count_hosts(const recording *run);

/* What took most of the samples: "task-clock", "timer" or "perf-event". */
const char *recording_source(const recording *run);
