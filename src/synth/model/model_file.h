/* A load model as a file: JSON that a person can edit. See docs/internals/load-model.md. */
#pragma once

#include "synth/model/model.h"

#define MODEL_FORMAT "sect load model"
enum { MODEL_VERSION = 1 };

/* Each overwrites `model`, and leaves it empty on failure. A failure names the file and the place.
 * What they accept cannot overflow: see quantity.h. */
bool model_file_read(load_model *model, const char *path, failure *why);
bool model_file_parse(load_model *model, const char *name, const char *bytes, size_t size,
                      failure *why);

/* Replaces only a load model. "-" is stdout. */
bool model_file_write(const load_model *model, const char *path, failure *why);
/* Checks that model_file_write() would accept the path, without touching it. */
bool model_file_may_write(const char *path, failure *why);

/* Whether it is a regular file that starts as a load model does. */
bool model_file_is_at(const char *path);
