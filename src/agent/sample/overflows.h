/* Turns the overflows of one thread's perf event into samples: it steers the period, and says what
 * each stands for. An ordinary user's event sees user mode only.
 *
 * Call these in the thread itself, with signals blocked. All are async-signal-safe. */
#pragma once

#include "agent/sample/trigger.h"

typedef struct {
    trigger trigger;
    bool is_on;
    uint64_t mean_ns;      /* The CPU time between samples to aim at. The owner sets it. */
    bool is_first;         /* The period is the short first one. */
    bool is_longer;        /* Than the mean. */
    uint64_t period;       /* The one in force. */
    uint32_t until_change; /* Samples left at it. */
    uint32_t batch;        /* How many there were to begin with. */
    uint64_t changed_cpu_ns, changed_count;
    uint64_t sampled_count; /* The event's count at the last sample. */
    uint64_t counted;       /* And at the last overflows_take_count(). */
    uint64_t untaken;       /* What an event that has been closed counted after that. */
    uint64_t quiet_ns;      /* CPU time since the last sample. */
} sampled_event;

/* Samples by this signal from now on; see trigger.h. Gives 0 or -errno. */
int overflows_start(sampled_event *sampled, int signal);

/* A paused event costs nothing, and stays open: opening one can stall a thread for milliseconds. */
void overflows_pause(sampled_event *sampled);
void overflows_close(sampled_event *sampled);

/* The cost of the sample that a signal stands for, or 0. Sets up the next. */
uint64_t overflows_weigh(sampled_event *sampled, const siginfo_t *signal);

/* Tells a hardware event that CPU time has passed, so that its period can follow a falling rate. */
void overflows_note_quiet(sampled_event *sampled, uint64_t elapsed_ns);

/* How often an event other than time has happened since the last call. */
bool overflows_take_count(sampled_event *sampled, uint64_t *count);
