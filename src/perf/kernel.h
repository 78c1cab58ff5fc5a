/* How this kernel raises the signals that samples come by. Neither can be asked or safely tried, so
 * both follow from its release. Allocation-free. */
#pragma once

#include <stdbool.h>

typedef struct {
    /* A CPU timer's signal waits for the way back to user mode (POSIX_CPU_TIMERS_TASK_WORK).
     * Otherwise it comes from the tick itself, and can cut a system call short. */
    bool timer_is_safe;
    /* So does a perf event's SIGTRAP, which then needs no interrupt of its own. */
    bool trap_is_safe;
} kernel_features;

/* `release` is as uname() gives it. */
kernel_features kernel_features_of(const char *release);
