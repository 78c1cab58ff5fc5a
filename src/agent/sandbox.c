#include "agent/sandbox.h"

#include <sys/prctl.h>

#include "agent/guest/seccomp.h"
#include "agent/guest/status.h"
#include "agent/process.h"
#include "base/macros.h"

static _Atomic unsigned forbidden_since_start, filters_since_start;
static char *_Atomic run_entry;

static unsigned forbidden(void)
{
    return process.run.forbidden | forbidden_since_start;
}

/* Whether the calling thread has a filter that nobody has read or tried. */
static bool has_unknown_filter(void)
{
    return sys(prctl, PR_GET_SECCOMP) > 0 && MAX(status_of_this_thread().filters, 1) >
                                                 process.run.known_filters + filters_since_start;
}

bool sandbox_allows_events(void)
{
    return !(forbidden() & (FORBIDS_EVENTS | FORBIDS_ALL)) && !has_unknown_filter();
}

bool sandbox_allows_probes(void)
{
    return !(forbidden() & FORBIDS_PROBES);
}

/* A parent that has all our filters has forked under them. A container's first process has no
 * parent in sight, and a filter that is made to run any program. */
static bool filters_have_let_fork(void)
{
    pid_t parent = (pid_t)sys(getppid);
    task_status theirs = status_of_process(parent ?: 1);
    return theirs.filters && theirs.filters == status_of_this_thread().filters;
}

bool sandbox_allows_children(void)
{
    return !(forbidden() & (FORBIDS_CHILDREN | FORBIDS_ALL)) &&
           (!has_unknown_filter() || filters_have_let_fork());
}

/* Makes no system call, since the filter may be in force. */
static void hand_down(void)
{
    /* Another thread may be reading the entry before, so the two take turns. */
    static char entries[2][sizeof RUN_VARIABLE + RUN_VALUE_SIZE];
    static run_identity next;
    static _Atomic bool is_writing;
    if (!*process.run.directory)
        return;
    while (atomic_exchange(&is_writing, true))
        continue;
    next = process.run;
    next.forbidden = forbidden();
    next.known_filters += filters_since_start;
    text entry = TEXT_IN(entries[run_entry == entries[0]]);
    text_add(&entry, RUN_VARIABLE "=");
    run_add_value(&entry, &next);
    run_entry = entry.bytes;
    if (environment_get(RUN_VARIABLE))
        environment_put(entry.bytes);
    is_writing = false;
}

void sandbox_forbid(unsigned newly_forbidden)
{
    forbidden_since_start |= newly_forbidden;
    hand_down();
}

void sandbox_count_filter(void)
{
    filters_since_start++;
    hand_down();
}

char *sandbox_run_entry(void)
{
    return run_entry;
}
