/* Writes the process file of one program that has no agent, as an agent would have. */
#pragma once

#include "observer/sampled_thread.h"

typedef struct {
    pid_t pid;
    uint64_t program; /* As in task_status, if it has no events to tell of an exec. */
    uint64_t birth;   /* Likewise; or 0 if it was born under the events. */
    remote_program remote;
    process_header header; /* As it began. */
    char path[PATH_MAX];
    int statm, pin;
    uint32_t threads_begun;
    ARRAY(sampled_thread) threads;
    ARRAY(record_log) spare_logs; /* Of threads that have ended. */
    used_time used;               /* This runs on through exec. */
    uint64_t end_ns;
} sampled_process;

/* `header` needs all but the start by the wall clock. Gives NULL if the file cannot be made. */
sampled_process *sampled_process_open(const run_identity *run, const process_header *header,
                                      module_source source);

/* Sets the program and the command in `header`. `name` is the kernel's, which is cut short. */
void sampled_process_describe(process_header *header, pid_t tid, const char *name);

/* Gives NULL if it has no such thread. */
sampled_thread *sampled_process_thread(const sampled_process *self, pid_t tid);

/* Adding one moves the others. */
sampled_thread *sampled_process_add_thread(sampled_process *self, pid_t tid, uint64_t time_ns);

void sampled_process_note(sampled_process *self, uint32_t notes, int event_error);

/* Notes it if no descriptor is free, since what cannot be opened reads as gone. */
void sampled_process_check_descriptors(sampled_process *self);

/* As for a thread. The second returns false once every thread has ended. */
void sampled_process_read(sampled_process *self, uint64_t now_ns, bool at_once);
bool sampled_process_log_readings(sampled_process *self, uint64_t now_ns);

/* Marks its ending, and frees it. With ENDING_NONE, its files are removed. */
void sampled_process_close(sampled_process *self, process_ending ending, uint64_t time_ns);
