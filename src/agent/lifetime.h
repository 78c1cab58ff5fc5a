/* The recording of a process from start to end: load, fork, exec and exit. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "agent/guest/system.h"

/* Starts the agent, the first time. If anything fails, the program runs without it. */
void lifetime_start(void);

/* The program has begun to exit, and has not run its destructors yet. */
void lifetime_begin_exit(void);

/* Ends the recording, and writes the report if this process is the run's first. Async-signal-safe,
 * and does nothing in a child of vfork. */
void lifetime_finish(void);

/* The same, where the exit status is known. */
void lifetime_exit(int status);

/* Ends the recording for good, and stops every thread's signals, while the program goes on. */
void lifetime_retire(void);

/* Whether this thread's next fork is followed by an exit that we cannot see, as in daemon(). */
void lifetime_finish_after_fork(bool finish);

/* _Fork(), which skips the handlers of pthread_atfork(), ours among them. Async-signal-safe. */
pid_t lifetime_fork_without_handlers(void);

typedef struct {
    bool stopped; /* The thread's sampling. */
    bool has_mask;
    signal_mask mask; /* The real one before. */
} exec_state;

/* Leaves the recording whole and the signals as the program set them; and, if exec fails, takes
 * them up again. Async-signal-safe. */
exec_state lifetime_before_exec(void);
void lifetime_after_exec(exec_state state);
