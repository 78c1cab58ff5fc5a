/* What `fit` and `compare` read: a recording, a trace, a CSV of targets or a load model. */
#pragma once

#include "cli/common/either_input.h"
#include "synth/targets/series.h"

/* Start from LOAD_INPUT_DEFAULTS. */
typedef struct {
    const char *slice;
    profile_filter filter;
    either_options either;
    bool as_demand; /* See series_of_recording(). */
} load_input_options;

#define LOAD_INPUT_DEFAULTS                                                                        \
    ((load_input_options){.filter = PROFILE_EVERYTHING, .either = EITHER_DEFAULTS})

/* Rows for a table of flags. `at` is the offset of a load_input_options. */
/* clang-format off */
#define SLICE_FLAGS(at)                                                                            \
    {"slice", 0, FLAG_TEXT, (at) + offsetof(load_input_options, slice), "LENGTH",                  \
     "a time, instructions such as 10M, or 'phases'"},                                             \
    CACHE_FLAGS((at) + offsetof(load_input_options, either.caches))
#define PART_FLAG(at, ...) FILTER_FLAG((at) + offsetof(load_input_options, filter), __VA_ARGS__)
#define PART_FLAGS(at)                                                                             \
    PART_FLAG(at, "phase", FLAG_TEXT, phase, "PATH", "only this phase and those inside it"),       \
    PART_FLAG(at, "thread", FLAG_TEXT, thread, "TID|NAME", "only these threads"),                  \
    PART_FLAG(at, "process", FLAG_TEXT, process, "PID|NAME", "only these processes"),              \
    PART_FLAG(at, "from", FLAG_MOMENT, from_ns, "TIME", "only from 2s, or -5s from the end"),      \
    PART_FLAG(at, "to", FLAG_MOMENT, to_ns, "TIME", "only until then"),                            \
    TRACE_FLAG((at) + offsetof(load_input_options, either.trace), window, "FROM:TO",               \
               "of a trace, only these instructions, such as 10M:20M")
/* clang-format on */

/* A zeroed one is ready. Call series_free() on `run` even after a failure. */
typedef struct {
    metric_series run;
    bool is_file; /* The input is a CSV or a load model, whose steps are its own slices. */
} load_input;

/* Reads the input; a NULL `operand` means the newest recording or trace here. Unless NULL, `caches`
 * supplies the shapes that no flag gives. Exits on flags that do not apply to the input. */
bool load_input_read(load_input *result, const char *operand, const load_input_options *options,
                     const cache_setup *caches, failure *why);

/* Where --slice, or its default, cuts the first `length` of the input. Exits on wrong usage. */
positions load_input_ends(const load_input *from, double length, const load_input_options *options);
