/* Writes a load as one C file: its slices as a table, and then the text of runtime/. */
#pragma once

#include <stdio.h>

#include "synth/runtime/load.h"

void emitter_write(const load *whole, FILE *out);

/* Whether a file starts like an emitted load, and so may be overwritten. See output_kind. */
bool emitter_recognises(const char *start, size_t size);
