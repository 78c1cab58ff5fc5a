/* What the seccomp filters of this process leave the agent free to do.
 *
 * A filter that the program installs through the C library is read, and what it forbids is handed
 * down through exec. 'sect record' tries those that it inherits. Any other cannot be read, and may
 * kill for perf_event_open, as systemd's do. Async-signal-safe. */
#pragma once

#include <stdbool.h>

/* Whether the calling thread may open a perf event. */
bool sandbox_allows_events(void);

/* Whether we may start a thread or a process. */
bool sandbox_allows_children(void);

/* Call the first before a filter is installed, with its FORBIDS_* bits, and the second after. */
void sandbox_forbid(unsigned forbidden);
void sandbox_count_filter(void);

/* The entry for SECT_RUN that tells the next program, or NULL while the inherited one will do. */
char *sandbox_run_entry(void);
