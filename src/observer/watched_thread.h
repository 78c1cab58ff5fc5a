/* Turns looks at one thread into records of its waits. */
#pragma once

#include "observer/reason.h"
#include "observer/remote_stack.h"
#include "observer/wait_file.h"

/* What the threads of one process share. */
typedef struct {
    waiting_process process;
    remote_program remote;
    wait_objects objects; /* The locks and files that have been named. */
    map known_stacks;     /* Hashes of those that were copied while their thread stood still. */
    bool is_paused;
} look_context;

typedef struct {
    pid_t tid;
    thread_files files;
    record_log log;
    uint64_t looked_ns;
    uint64_t ran_ns; /* As of then. */

    /* As of the last look that found it blocked, or else of its birth. */
    uint64_t blocked_ns;
    thread_times blocked_times;

    bool is_classified; /* We have asked whether the agent knows of it. */
    bool has_queue_total;
    bool is_waiting;
    bool place_is_old; /* Its stack was logged for an earlier part of time. */
    uint64_t waits_since_ns, owner_word;
    wait_place place;
    wait_span same_wait; /* What has yet to be written of it. */

    uint64_t queued_ns; /* The scheduler's total at the last look. */
    wait_span queue;    /* What has yet to be written of its waiting for a CPU. */
} watched_thread;

/* Starts its log, once `tid` and `files` are set. It was not there at `absent_ns`. */
void watched_thread_begin(watched_thread *thread, look_context *with, uint32_t number,
                          uint64_t absent_ns, const char *name);

/* Once log_part_is_over(). */
void watched_thread_start_part(watched_thread *thread, look_context *with, uint64_t now_ns,
                               const char *name);

/* Returns false if the thread has ended. */
bool watched_thread_look(watched_thread *thread, look_context *with);

void watched_thread_close(watched_thread *thread, bool has_ended);
