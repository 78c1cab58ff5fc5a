/* Tells why a thread waits, from the system call that it is blocked in. */
#pragma once

#include <limits.h>

#include "base/map.h"
#include "format/recording.h"
#include "observer/thread_files.h"

typedef struct {
    pid_t pid;
    int memory; /* Its /proc/PID/mem. */
    /* For each thread that it has had, in group 0: from its tid in its own pid namespace to ours.
     */
    const map *threads;
    bool may_lack_glibc;
} waiting_process;

typedef struct {
    wait_reason reason;
    uint64_t lock;       /* Its address in the process, or 0. */
    uint64_t owner_word; /* Where that lock keeps the tid of its holder, or 0. */
    pid_t holder;        /* Or 0. */
    char file[PATH_MAX]; /* Or empty. */
} wait_cause;

void reason_find(const waiting_process *process, const blocked_call *call, wait_cause *cause);

/* The thread that an `owner_word` names now, or 0. */
pid_t reason_read_holder(const waiting_process *process, uint64_t owner_word);
