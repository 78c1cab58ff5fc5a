/* Reads what /proc says of another process. None of it needs the right to read its memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "observer/thread_files.h"

typedef struct {
    char name[THREAD_NAME_SIZE];
    bool is_ending; /* It has begun to exit. */
    bool has_ended; /* It only waits for its parent. */
    bool is_forked; /* It has executed nothing since its fork. Any later thread says so too. */
    bool is_kernel;
    bool is_unreadable; /* It is another user's, or not dumpable. */
    pid_t parent;
    uint64_t birth;   /* In ticks since boot. It tells a pid from a later use of the same. */
    uint64_t program; /* Its addresses, which an exec changes. It is 0 during one. */
    int wait_status;  /* Once it is ending. */
    uint64_t faults, major_faults, system_ns;
} task_status;

/* Opens /proc/PID/NAME for reading. */
int process_status_open(pid_t pid, const char *name);

/* Opens /proc/PID/task/TID/NAME. */
int process_status_open_thread(pid_t pid, pid_t tid, const char *name);

/* `file` is a thread's "stat". Returns false if the thread is gone. */
bool process_status_parse(int file, task_status *status);

/* The status of the main thread, or if that has ended, of another. Returns the tid, or 0 if all
 * have ended. A process's memory and files must be asked for under that number. */
pid_t process_status_read(pid_t pid, task_status *status);

/* A number in the line of /proc/PID/status with this label: the one at `index`, or else the last.
 * 0 if there is no such line. */
uint64_t process_status_number(pid_t pid, const char *label, unsigned index);

/* `file` is a process's "statm". Gives 0 if it is gone. */
uint64_t process_status_resident_bytes(int file);

/* The CPU time of all its threads, or 0 if it is gone. It lags by up to a tick for each that runs.
 */
uint64_t process_status_cpu_ns(pid_t pid);

/* A descriptor that remembers how the process ended, from Linux 6.15 on; or -1. */
int process_status_pin(pid_t pid);

/* Whether a process that is ending or has ended is known to have done so by a signal. */
bool process_status_was_killed(pid_t pid, int pin);

typedef ARRAY(pid_t) pid_list;

/* The caller frees these. */
pid_list process_status_threads(pid_t pid);
pid_list process_status_children(pid_t pid);
