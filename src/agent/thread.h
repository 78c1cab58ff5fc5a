/* The agent's state for each thread. States are never freed: one whose thread has ended goes to
 * the next, together with its half-filled chunks. */
#pragma once

#include "agent/markers.h"
#include "agent/sample/counters.h"
#include "agent/sample/hardware.h"
#include "agent/sample/source.h"
#include "agent/unwind/walk.h"

typedef enum { THREAD_FREE, THREAD_RESERVED, THREAD_RUNNING } thread_status;

typedef struct thread_state {
    struct thread_state *next; /* In the list of all. */
    _Atomic thread_status status;
    void *(*routine)(void *); /* What a reserved thread is to run. */
    void *argument;
    signal_mask hidden_mask; /* That it inherits; see signals/masks.h. */
    unsigned destructor_rounds;

    record_log log; /* Written with signals blocked. */
    stack_bounds bounds;
    sample_source source;
    interval_counters counters;
    thread_markers markers;
    hardware_counters hardware;
} thread_state;

/* NULL in a thread that is not being sampled. */
extern _Thread_local thread_state *current_thread;

bool threads_start(void);

/* A state for a thread that is about to be made, or NULL. Release it if the thread is not. */
thread_state *thread_reserve(void);
void thread_release(thread_state *thread);

/* Samples the calling thread until it ends. `stack_top` is above its frames. */
void thread_attach(thread_state *thread, const void *stack_top);

/* Where only the latest stretch is kept, moves the calling thread's log on to the part of time that
 * `now_ns` is in. Call it with signals blocked, before a stack is logged. Async-signal-safe. */
void thread_keep_up(thread_state *thread, uint64_t now_ns);

/* Logs what every thread has counted so far. Call it with signals blocked. */
void threads_log_all(void);

/* Stops the signals of every thread, once nothing is being recorded. */
void threads_stop_all(void);

/* Stops every thread from raising signals that the program has taken. */
void threads_leave_taken_signals(void);

/* Whether the POSIX timer with this id is a thread's of ours. */
bool threads_have_timer(int id);

/* In a forked child: drops the parent's threads, and later begins the one that is left. */
void threads_forget(void);
void thread_begin(thread_state *thread, signal_mask blocked);

/* Whether any thread but the caller is being sampled. */
bool threads_have_others(void);
