/* Writes a recording whose every number the test chooses, as docs/internals/recording-format.md
 * specifies it. Its code is that of $PROGRAMS/landmarks, which has the functions main, load, parse,
 * solve and sum. */
#pragma once

#include <stdint.h>

#include "format/header.h"

typedef struct synthetic_process synthetic_process;

typedef struct {
    const char *stack; /* "main;load;parse". A first name of "..." marks a cut. */
    unsigned count;    /* Each takes one period of wall time and of CPU time. */
    unsigned cpu, phase;
    int in_kernel;
    unsigned offset; /* Of the sampled address, in its function. */
    int by_timer;    /* In user mode, they are the timer's and not the event's. */
    /* The reading that follows them also has this much CPU time that no sample saw, of which
     * `missed_system_ms` is in the kernel; and this many sleeps. */
    unsigned missed_ms, missed_system_ms, sleeps;
} synthetic_samples;

/* Makes the directory if need be. Processes are finished in any order. */
synthetic_process *synthetic_begin(const char *directory, const char *program, int pid);
void synthetic_end(synthetic_process *process, process_ending ending);

/* Ends it as what an observer saw of the process with the same pid, which has its own file. */
void synthetic_end_as_observed(synthetic_process *process);

/* The records that follow go to a new chunk. Otherwise all are in one. */
void synthetic_new_chunk(synthetic_process *process);

/* For a test to change. */
process_header *synthetic_header(synthetic_process *process);

/* The calls that follow are about a new thread, which starts at time 0. */
void synthetic_thread(synthetic_process *process, int tid, const char *name);

/* Changes the thread's period, which starts as a millisecond, and its interval. */
void synthetic_slow_down(synthetic_process *process, unsigned period_ms, unsigned interval_ms);

/* Gives the phase's number. */
unsigned synthetic_phase(synthetic_process *process, const char *name, unsigned parent);

/* With a phase, the samples also make one instance of it. */
void synthetic_run(synthetic_process *process, synthetic_samples samples);

/* Time on a CPU that the thread's counters have and no sample does. */
void synthetic_run_unsampled(synthetic_process *process, unsigned ms);
void synthetic_sleep(synthetic_process *process, unsigned ms);

/* Ends a turn of an event loop, which worked for so long and did not wait in its poll. */
void synthetic_turn(synthetic_process *process, unsigned work_ms);

/* Time on a CPU, with what the first three of the header's hardware counters counted in it. */
void synthetic_count(synthetic_process *process, unsigned ms, const uint64_t counts[3]);

/* A record of any kind. */
void synthetic_record(synthetic_process *process, unsigned kind, const void *fields, size_t size);
