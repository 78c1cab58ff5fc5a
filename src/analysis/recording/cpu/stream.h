/* The CPU stream: samples of CPU time, or of the event that was asked for, and the readings of the
 * counters that they are calibrated by. docs/internals/costs.md has the method. */
#pragma once

#include "analysis/recording/stream_reader.h"

extern const stream_type cpu_stream;

/* Sums for a thread of which nothing has been added yet. */
thread_sums cpu_stream_empty_sums(const recording *run, const recording_thread *thread);

/* From the threads' sums, sets their scales and all that is unsampled. Unless the recording has
 * only sections, which this scales, it may be called again as the sums grow. */
void cpu_stream_calibrate(recording *run);

static inline sample_kind cpu_stream_kind(const recording_sample *sample)
{
    return sample->in_kernel  ? SAMPLE_KERNEL_TICK
           : sample->by_timer ? SAMPLE_USER_TICK
                              : SAMPLE_EVENT;
}
