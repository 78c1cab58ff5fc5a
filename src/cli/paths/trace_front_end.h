/* The front end of traces. */
#pragma once

#include "analysis/paths/trace/signatures.h"
#include "cli/paths/front_end.h"

/* The `state` of a paths_input that it has read. */
typedef struct {
    trace_input input;
    reduced_trace reduced;
    cache_setup caches;
    miss_stream *misses;
    path_signatures signatures;
} traced_paths;

/* Gives the trace, with a progress line that names what the next pass is for. */
replay_source *trace_front_end_pass(paths_input *opened, const char *activity);
