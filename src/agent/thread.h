/* The agent's state for each thread. States are never freed: one whose thread has ended goes to
 * the next, together with its half-filled chunks. */
#pragma once

#include "agent/markers.h"
#include "agent/sample/counters.h"
#include "agent/sample/hardware.h"
#include "agent/sample/source.h"
#include "agent/signals.h"
#include "agent/unwind/walk.h"

typedef enum { THREAD_FREE, THREAD_RESERVED, THREAD_RUNNING } thread_status;

typedef struct thread_state {
    struct thread_state *next; /* In the list of all. */
    _Atomic thread_status status;
    void *(*routine)(void *); /* What a reserved thread is to run. */
    void *argument;
    unsigned destructor_rounds;

    uint32_t number; /* In the recording. */
    pid_t tid;
    record_log log; /* Written with signals blocked. */
    stack_bounds bounds;
    thread_signals signals;
    sample_source source;
    interval_counters counters;
    thread_markers markers;
    hardware_counters hardware;
} thread_state;

/* NULL in a thread that is not being sampled. */
extern _Thread_local thread_state *current_thread;

/* Each state has a stack just below it, for signal handlers. The program's own may run there too
 * (see signals.h), so it is roomy; only the pages that are used take memory. */
extern size_t thread_stack_size;

static inline char *thread_stack_bottom(const thread_state *thread)
{
    return (char *)thread - thread_stack_size;
}

bool threads_start(void);

/* A state for a thread that is about to be made, or NULL. Release it if the thread is not. */
thread_state *thread_reserve(void);
void thread_release(thread_state *thread);

/* Samples the calling thread until it ends. `stack_top` is above its frames. */
void thread_attach(thread_state *thread, const void *stack_top);

/* Logs what every thread has counted so far. Call it with signals blocked. */
void threads_log_all(void);

/* Stops the signals of every thread, once nothing is being recorded. */
void threads_stop_all(void);

/* In a forked child: drops the parent's threads, and later begins the one that is left. */
void threads_forget(void);
void thread_begin(thread_state *thread);

/* Whether any thread but the caller is being sampled. */
bool threads_have_others(void);
