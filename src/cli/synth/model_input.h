/* The load model that `run` and `emit` read, and the flags that reshape it. */
#pragma once

#include "base/failure.h"
#include "cli/common/flags.h"
#include "synth/model/model.h"

/* Start from a zeroed one. */
typedef struct {
    bool is_static;
    const char *speed, *scale;
    double speed_factor, scale_factor; /* From model_input_check(). */
} reshape_options;

/* Rows for a table of flags. `at` is the offset of a bool, or of a reshape_options. */
/* clang-format off */
#define STATIC_FLAG(at)                                                                            \
    {"static", 0, FLAG_SWITCH, at, NULL, "one even load at the mean, rather than slices"}
#define RESHAPE_FLAGS(at)                                                                          \
    STATIC_FLAG((at) + offsetof(reshape_options, is_static)),                                      \
    {"speed", 0, FLAG_TEXT, (at) + offsetof(reshape_options, speed), "FACTOR",                     \
     "2 takes half the time, at the same intensity"},                                              \
    {"scale", 0, FLAG_TEXT, (at) + offsetof(reshape_options, scale), "FACTOR",                     \
     "2 takes twice the CPU, memory and traffic"}
#define SCRATCH_FLAG(at)                                                                           \
    {"scratch", 0, FLAG_FILE, at, "DIR", "put the load's scratch file here (default: .)"}
/* clang-format on */

/* Exits on wrong usage. */
void model_input_check(reshape_options *options);

/* With a NULL `*path`, takes the newest load model here, says which, and sets it to a string in
 * `memory`. One with targets and no work is refused, unless its times are to be held. Free the
 * model either way. */
bool model_input_open(load_model *model, const char **path, const reshape_options *options,
                      bool to_hold, arena *memory, failure *why);
