/* What the seccomp filters of this process leave the agent free to do.
 *
 * A filter that the program installs through the C library is read, and what it forbids is handed
 * down through exec. 'sect record' tries those that it inherits. Any other cannot be read, and may
 * kill for perf_event_open, as systemd's do. Async-signal-safe. */
#pragma once

#include <alloca.h>
#include <stdbool.h>

#include "agent/guest/environment.h"

/* Whether the calling thread may open a perf event. */
bool sandbox_allows_events(void);

/* Whether we may call msync(). */
bool sandbox_allows_probes(void);

/* Whether we may start a thread or a process. */
bool sandbox_allows_children(void);

/* Call the first before a filter is installed, with its FORBIDS_* bits, and the second after. */
void sandbox_forbid(unsigned forbidden);
void sandbox_count_filter(void);

/* The entry for SECT_RUN that tells the next program, or NULL while the inherited one will do. */
char *sandbox_run_entry(void);

/* An environment for the next program, with that entry. It lasts until the caller returns. */
#define SANDBOX_HAND_DOWN(entries)                                                                 \
    (sandbox_run_entry() && (entries)                                                              \
         ? environment_copy_with(alloca(environment_copy_size(entries)), entries,                  \
                                 sandbox_run_entry())                                              \
         : (entries))
