/* Watches a run's processes from outside: it records where their threads wait, and samples those
 * that have no agent. It never stops or signals a thread. docs/internals/waits.md and attach.md
 * have the methods. */
#pragma once

#include "session/run.h"
#include "session/settings.h"

typedef struct {
    const settings *chosen;
    int event_error; /* What perf_event_open is known to give, and so must not be asked; or 0. */
    /* Whether the agent starts in a program at this path when it is preloaded. NULL if the run has
     * no agent. */
    bool (*agent_enters)(const char *path);
} sampling_plan;

/* All that it points to must outlive the observer. */
typedef struct {
    const run_identity *run;
    const _Atomic bool *is_claimed; /* Until then `run` is not read. NULL if it is already. */
    /* Of each process of the run on this host, or in a job of its rank. */
    bool has_waits;

    /* These and their descendants are sampled where they have no agent. */
    const pid_t *pids;
    size_t pid_count;
    sampling_plan sampling;
    /* The first is about to execute a program that the agent cannot enter. It must not do so until
     * observer_start() has returned. */
    bool awaits_exec;
} observer_plan;

typedef struct observer observer;

/* Starts a thread, and returns once that has taken on what runs now. The caller must have SIGBUS
 * blocked, and must not fork meanwhile. Gives NULL if there is nothing to do, or no thread can be
 * started. */
observer *observer_start(const observer_plan *plan);

/* Why nothing can be sampled, as from sample_events_open(); or 0. It is known only where the plan
 * awaits an exec, or has no agent. */
int observer_event_error(const observer *self);

/* Whether the directory has the file of any process. */
bool observer_has_process_file(const char *directory);

/* Whether all the plan's processes and their descendants have ended. */
bool observer_has_finished(const observer *self);

/* For another process: gives an observer a moment to write what is left of the process `pid`, which
 * has marked its exit. */
void observer_await(const char *directory, pid_t pid);

/* Writes what is left, and frees it. Accepts NULL. */
void observer_stop(observer *self);
