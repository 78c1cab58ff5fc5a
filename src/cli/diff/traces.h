/* Reads the two traces of a comparison. */
#pragma once

#include "analysis/diff/counted_side.h"
#include "cli/common/either_input.h"

/* Start from a zeroed one. The old trace comes first. */
typedef struct {
    trace_input opened[2];
    memory_profile profiles[2];
    counted_side sides[2];
    bool lacks_inlines; /* A binary is lost, so both have only their symbol tables' names. */
} traced_pair;

/* `options` must have been checked, and must outlive `pair`. Close it either way. */
bool diff_traces_read(traced_pair *pair, char *const *operands, const either_options *options,
                      memory_view view, failure *why);
void diff_traces_close(traced_pair *pair);
