/* What a hazard program measures of its own work, in a file that it shares with the test. */
#pragma once

#include <stdint.h>

enum { FIRST_FUNCTION, SECOND_FUNCTION, THIRD_FUNCTION, MEASURED_FUNCTIONS };

typedef struct {
    int64_t cpu_ns;
    /* The same time as the kernel's ticks counted it. A busy scheduler can give a thread far more
     * or fewer ticks than its share, and a profiler's timer sees nothing else. */
    int64_t tick_ns;
    int64_t stretches;
} measured_work;
