/* What can be seen of a process from outside, and what would allow more. */
#pragma once

#include <sys/types.h>

#include "cli/common/machine.h"
#include "observer/thread_files.h"

/* Fails unless `pid` is a running process that we may attach to. Gives its name. */
bool reach_check_process(pid_t pid, char name[THREAD_NAME_SIZE], failure *why);

/* Whether we may read its memory, as waits need. */
bool reach_sees_waits(pid_t pid, machine_refusal *refusal);

/* The same, tried on a child; and whether this kernel tells where threads wait at all. */
bool reach_try_waits(machine_refusal *refusal);

/* Whether Yama lets only an ancestor read a process's memory. */
bool reach_needs_ancestry(machine_refusal *refusal);

/* Opens and closes what sampling from outside takes. Gives an error as sample_events_open(). */
int reach_try_samples(void);

/* The error to assume from perf_event_open where asking might get us killed; or 0. It takes what
 * machine_harmless_filters() gave. */
int reach_known_event_error(uint32_t harmless_filters);

/* For an error of sample_events_open(). */
machine_refusal reach_explain_samples(int error);

/* Unless `error` is 0, says that the program of this name cannot be sampled. */
void reach_warn_of_samples(const char *name, int error);
