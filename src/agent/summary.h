/* The report at the exit of a run's first process.
 *
 * Reading every process's file and symbol tables is no work for a guest, whose host may be exiting
 * from a signal handler or with a damaged heap. So 'sect summary' does it, in a child that the
 * program cannot see. Where that cannot run, the agent reports its own section tree. */
#pragma once

/* Finds the command, and holds on to stderr. Gives the path of sect. */
const char *summary_prepare(void);

/* Async-signal-safe. Signals must be blocked. */
void summary_write(void);
