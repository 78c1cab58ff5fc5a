/* What `fit` says of its result. */
#pragma once

#include "cli/common/output_flags.h"
#include "synth/fit/fit.h"

/* Warnings on stderr, and the table of metrics on stdout. `path` is where the model went. */
void fit_table_print(const load_model *model, const fit_report *report, const char *path,
                     const output_options *output);
