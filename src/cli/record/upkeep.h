/* What is done for a run from outside, at set times. It falls to 'sect record', and under the bare
 * preload to 'sect observe'. */
#pragma once

#include "session/run.h"

/* The time by CLOCK_MONOTONIC at which the run's duration is over, or UINT64_MAX. */
uint64_t upkeep_deadline_ns(const run_identity *run);

/* Whether any process still holds its file. */
bool upkeep_has_running(const char *directory);

/* For when the duration is over. A process that sleeps has not noticed, so this marks the end of
 * the recording in the file of each that runs on this host. */
void upkeep_mark_stopped(const run_identity *run);

/* For a run that keeps only the latest stretch: removes the files of this host's processes that
 * ended before it. Returns when to do so again, by CLOCK_MONOTONIC. */
uint64_t upkeep_sweep(const run_identity *run);
