/* What /proc tells of a thread. Async-signal-safe, and sparing with the stack. */
#pragma once

#include <stdbool.h>

#include "agent/guest/system.h"

/* All zero if /proc cannot be read. */
typedef struct {
    bool is_alive;
    bool is_traced; /* By a debugger, or strace. */
    signal_mask blocked;
    uint64_t filters; /* Of seccomp. At most 1 before Linux 5.9, which counts them. */
    uint64_t peak_bytes;
} task_status;

task_status status_of_this_thread(void);
task_status status_of_main_thread(void);
task_status status_of_process(pid_t pid);
