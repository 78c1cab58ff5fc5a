/* Watches a run's processes from outside, and records where their threads wait. It reads /proc, and
 * never stops or signals a thread. docs/internals/waits.md has the method. */
#pragma once

#include "session/run.h"

typedef struct observer observer;

/* Starts a thread that watches each process of `run` on this host, or in a job each of its rank.
 * `run` is not read until `is_claimed` is set, and both must outlive the observer. The caller must
 * have SIGBUS blocked, and must not fork meanwhile. Gives NULL if no thread can be started. */
observer *observer_start(const run_identity *run, const _Atomic bool *is_claimed);

/* For another process: gives an observer a moment to write what is left of the process `pid`, which
 * has marked its exit. */
void observer_await(const char *directory, pid_t pid);

/* Writes what is left, and frees it. Accepts NULL. */
void observer_stop(observer *self);
