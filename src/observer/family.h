/* Finds the descendants of some processes, and the programs that they execute, by asking /proc. A
 * process that lives for a few milliseconds may be missed, and so may its orphans. */
#pragma once

#include "observer/process_status.h"

typedef struct {
    pid_t pid;
    bool is_elder; /* It was there when the first of the family was added. */
    bool is_forked;
    uint64_t birth, program;
    uint64_t cpu_ns, found_ns, due_ns;
} family_member;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(family_member) members;
} family;

void family_add(family *all, pid_t pid, bool is_elder);

/* Told once of each program. `tid` is as process_status_read() gives it. */
typedef void program_taker(void *context, const family_member *member, pid_t tid,
                           const task_status *status);

/* Visits the members that are due, and forgets those that have ended. */
void family_poll(family *all, program_taker *take, void *context);

void family_free(family *all);
