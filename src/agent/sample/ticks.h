/* One thread's POSIX CPU timer, which turns the kernel's ticks into samples.
 *
 * It fires at a tick that finds the thread running, and its signal arrives on the way back to user
 * mode. If the thread's system clock has moved, the interrupted stack is the one that entered the
 * kernel. For fewer samples than ticks it rests: one signal ends the rest and reads the clocks, and
 * the next is the sample. Beside another event than time, it only ends the intervals.
 *
 * Async-signal-safe. Call these in the thread itself, with signals blocked, except where noted. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "agent/sample/schedule.h"

typedef struct {
    _Atomic int64_t timer; /* 0 for none. See ticks.c. */
    pid_t tid;
    _Atomic uint64_t each_ns;    /* The timer's own period. */
    uint64_t user_ns, system_ns; /* The thread's tick clocks at the last signal. */
    uint64_t rest_ns;            /* The ticks since then that are to make no sample. */
} tick_timer;

typedef struct {
    uint64_t user_ns, kernel_ns; /* The CPU time that the sample stands for. Both 0 for none. */
    uint64_t elapsed_ns;         /* CPU time since the last signal. */
    bool is_in_user_mode;        /* For certain. */
    bool is_late;                /* Many ticks have gone by with no signal, and make no sample. */
} tick_sample;

bool ticks_start(tick_timer *ticks, sample_rate rate);
/* Call it next, as late as can be: the ticks until then are start-up, which is counted apart. */
void ticks_skip_so_far(tick_timer *ticks, sample_rate rate);
void ticks_postpone(tick_timer *ticks); /* For a few ticks, which make no sample. */
void ticks_stop(tick_timer *ticks);     /* From any thread. */

/* In a forked child, which has none of its parent's timers. */
void ticks_forget(tick_timer *ticks);

static inline bool ticks_are_on(const tick_timer *ticks)
{
    return ticks->timer;
}

/* Whether a signal is from any thread's timer, and whether a timer's id is this one's. */
bool ticks_raised(const siginfo_t *signal);
bool ticks_have_timer(const tick_timer *ticks, int id);

/* Weighs a signal from this timer, and sets up the next. */
tick_sample ticks_weigh(tick_timer *ticks, sample_rate rate);

/* Whether a signal now would be late. */
bool ticks_are_overdue(tick_timer *ticks);

/* From any thread: moves to RESERVED_SIGNAL if SIGURG is no longer free. */
void ticks_leave_taken_signal(tick_timer *ticks);
