/* Tells which of the agent's system calls a seccomp filter would kill the program for. */
#pragma once

#include <linux/filter.h>

/* What the agent must do without. */
enum {
    FORBIDS_EVENTS = 1 << 0,   /* perf_event_open */
    FORBIDS_CHILDREN = 1 << 1, /* The process that writes the report, and any thread of ours. */
    FORBIDS_ALL = 1 << 2,
    FORBIDS_PROBES = 1 << 3, /* msync, which tells whether an address is mapped. */
};

/* Runs the filter on every system call in the agent's code. An argument that is no constant is
 * taken to have the worst value. A filter that only makes calls fail is harmless. `program` comes
 * from the user, and may be unreadable or invalid. */
unsigned seccomp_forbids(const struct sock_fprog *program);
