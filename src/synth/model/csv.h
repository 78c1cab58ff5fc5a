/* Targets over time from a spreadsheet or a monitoring system. See docs/internals/load-model.md. */
#pragma once

#include "synth/model/model.h"

/* Each overwrites `model` with slices of time, their threads and targets, and this machine's
 * caches; or leaves it empty on failure. `warning` is empty if there is none. */
bool csv_read_targets(load_model *model, const char *path, failure *warning, failure *why);
bool csv_parse_targets(load_model *model, const char *name, const char *bytes, size_t size,
                       failure *warning, failure *why);
