/* The CPU time that child processes used and that a recording lacks, as that of static programs. */
#pragma once

#include "analysis/recording/recording.h"

typedef struct {
    double ns;
    double doubt_ns;    /* Recorded processes may have used this much of it as they ended. */
    double recorded_ns; /* The CPU time that the recording has. */
} missing_cpu;

missing_cpu missing_cpu_of(const recording *run);
