/* Reads what /proc/PID/task/TID says of a thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int schedstat, syscall;
} thread_files;

/* `tasks` is the directory /proc/PID/task. */
bool thread_files_open(thread_files *files, int tasks, pid_t tid);
void thread_files_close(thread_files *files);

/* The scheduler's totals. They are up to date only while the thread is blocked. */
typedef struct {
    uint64_t ran_ns, queued_ns;
    uint64_t turns; /* How often it has been given a CPU. */
} thread_times;

/* Returns false if the thread has ended. */
bool thread_files_read_times(int schedstat, thread_times *times);

typedef struct {
    long number; /* Of the system call; or -1, as in a page fault. */
    uint64_t arguments[6];
    uint64_t stack_pointer, pc;
} blocked_call;

/* Returns false unless the thread is blocked, and we may know where. */
bool thread_files_read_call(const thread_files *files, blocked_call *call);

/* The name has room for the kernel's 16 bytes. It is empty if the thread has ended. */
enum { THREAD_NAME_SIZE = 17 };
void thread_files_read_name(int tasks, pid_t tid, char name[THREAD_NAME_SIZE]);
