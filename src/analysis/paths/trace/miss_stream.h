/* Runs a trace through simulated caches on a second core, and hands over the misses in order. It
 * works ahead while the first core finds the paths, whose passes then need no addresses. */
#pragma once

#include "analysis/cache/shape.h"
#include "analysis/trace/trace.h"

typedef struct miss_stream miss_stream;

typedef enum {
    MISSED_D1 = 1,
    MISSED_I1 = 2,
    MISSED_LL = 4,
    MISSED_LANE = 8, /* No miss: a lane of a masked access was idle. */
} missed_flags;

typedef struct {
    uint64_t execution; /* Counted from the start of its process; UINT64_MAX after the last. */
    unsigned flags;
} streamed_miss;

/* `whole` must outlive the stream. */
miss_stream *miss_stream_start(const trace *whole, const cache_setup *caches);
void miss_stream_free(miss_stream *self);

/* The next miss of this process. Processes must be asked for in rising order. */
streamed_miss miss_stream_next(miss_stream *self, size_t process);
