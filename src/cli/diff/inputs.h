/* Reads the recordings or traces of a comparison, one at a time, and keeps only their costs. */
#pragma once

#include "cli/diff/diff.h"

typedef struct {
    char *const *items;
    size_t count;
} directory_list;

/* Reads both sides, so that they name their code alike. */
bool inputs_read(comparison *job, const directory_list directories[SIDES], failure *why);

/* Adds one recording to a side. `directory` must outlive `job`, and its warnings start with
 * `label`. */
bool inputs_add_recording(comparison *job, unsigned side, const char *directory, const char *label,
                          failure *why);

void inputs_drop_first(comparison *job, unsigned side);

/* Forgets every run, and what was said of them. */
void inputs_clear(comparison *job);

/* Writes the page that -o asks for, if it does, of each side's first recording. */
bool inputs_save_page(const comparison *job, failure *why);
