/* Where one thread's samples come from: a perf event for user mode (overflows.h), and a timer for
 * the kernel (ticks.h). While there is no event, the timer samples user mode too.
 *
 * Now and then the thread chooses anew, from the safest and cheapest that it can have:
 *
 *   - The event raises SIGURG to begin with, which is harmless whatever becomes of its action.
 *   - SIGTRAP saves an interrupt, but kills by default and stops a debugger. A thread moves to it
 * once it has run for a while, if the action is still ours and nothing traces it.
 *   - An event costs time at each context switch, so a thread that switches often does without.
 *
 * Call these in the thread itself, with signals blocked, except where noted. Async-signal-safe. */
#pragma once

#include "agent/sample/overflows.h"
#include "agent/sample/ticks.h"
#include "agent/signals/interruption.h"

/* Whether the thread may use an event. If it may, source_review() chooses whether it does. */
typedef enum {
    EVENT_ALLOWED,
    EVENT_HELD_OFF, /* Until the next tick, or source_go_on(). */
    EVENT_REFUSED,  /* None can be opened, ever. */
} event_permission;

typedef struct {
    sample_rate rate;
    tick_timer ticks;
    sampled_event event;
    bool is_started;
    event_permission permission;
    /* The program has closed the event, or taken its signal. Any thread may set this. */
    _Atomic bool must_reopen;

    uint64_t unreviewed_ns;        /* The ticks since the source was last chosen, */
    uint64_t unreviewed_overflows; /* and the event's signals. */
    uint64_t cpu_ns, switches;     /* The thread's totals then. */
    unsigned calm_reviews_needed;  /* Before a thread that switched often gets its event back. */
    uint64_t untrapped_ns;         /* The ticks since the event's last signal. */
    uint64_t overflows_since_tick;
    uint64_t last_tick_ns;
} sample_source;

/* What a signal stands for. Any may be 0, which is no sample. */
typedef struct {
    uint64_t event, user, kernel;
    signal_origin origin;
} sample_costs;

/* `blocked` is the thread's real mask outside of our code. */
void source_start(sample_source *source, signal_mask blocked);
void source_stop(sample_source *source);

/* Raises no signal for the next few ticks, unless told to go on. */
void source_hold_off(sample_source *source);
void source_go_on(sample_source *source, signal_mask blocked);

/* For a thread that waits on an io_uring; see signals/ring.h. A timer that was asked for stays. */
void source_give_up_timer(sample_source *source, signal_mask blocked);

/* From any thread. The first stops all its signals, and the second those that are no longer free.
 */
void source_silence(sample_source *source);
void source_leave_taken_signals(sample_source *source);

/* In a forked child, which has its parent's descriptors and none of its timers. */
void source_forget(sample_source *source);

bool source_raised(const siginfo_t *signal);

/* Weighs a signal for which source_raised() holds, and sets up the next. */
sample_costs source_weigh(sample_source *source, const siginfo_t *signal, uint64_t now_ns);

/* After a signal: chooses the source and the rate again, if it is time to. That also opens an event
 * that the program has closed. */
void source_review(sample_source *source, signal_mask blocked);
