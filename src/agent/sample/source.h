/* Where one thread's samples come from: a perf event and a POSIX CPU timer, which both raise
 * SAMPLING_SIGNAL in that thread.
 *
 * An ordinary user's event sees user mode only. The timer fires at each tick of the kernel's that
 * finds the thread running, and its signal arrives on the way back to user mode; if the thread's
 * system clock has moved, the interrupted stack is the one that entered the kernel. Without an
 * event, the timer samples user mode too.
 *
 * Call these in the thread itself, with signals blocked. All are async-signal-safe. */
#pragma once

#include <signal.h>

#include "agent/guest/system.h"
#include "agent/sample/trigger.h"
#include "format/recording.h"

/* Ignored by default, so one that arrives after exec or during exit harms nobody. */
#define SAMPLING_SIGNAL SIGURG
#define SAMPLING_BIT SIGNAL_BIT(SAMPLING_SIGNAL)

typedef struct {
    trigger event;
    bool has_event;
    bool is_first;         /* The period is the short first one. */
    uint64_t period;       /* The one in force. */
    uint32_t until_change; /* Samples left at it. */
    uint32_t batch;        /* How many there were to begin with. */
    uint64_t changed_cpu_ns, changed_count;
    uint64_t sampled_count; /* The event's count at the last sample. */
    uint64_t counted;       /* And at the last source_take_count(). */
    uint64_t quiet_ns;      /* CPU time since the last sample, in whole intervals. */

    bool has_timer;
    int timer;
    uint64_t user_ticks_ns, system_ticks_ns;
    uint64_t owed_user_ns, owed_system_ns; /* Ticks that have not made a sample yet. */
    uint64_t random;
} sample_source;

/* What a signal stands for. Any may be 0, which is no sample. */
typedef struct {
    uint64_t event, user, kernel;
} sample_costs;

void source_start(sample_source *source);
void source_stop(sample_source *source);

/* In a forked child, which has its parent's descriptors and none of its timers. */
void source_forget(sample_source *source);

/* The CPU time between two samples, on average. */
uint64_t source_mean_period_ns(void);

bool source_raised(const siginfo_t *signal);

/* Weighs a signal for which source_raised() holds, and sets up the next. */
sample_costs source_weigh(sample_source *source, const siginfo_t *signal);

/* Opens the event again if the program has closed it. */
void source_repair(sample_source *source);

/* How often an event other than time has happened since the last call. */
bool source_take_count(sample_source *source, uint64_t *count);
