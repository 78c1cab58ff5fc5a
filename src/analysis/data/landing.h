/* Tests where this processor's samples land. Time by data holds only if an interrupt that comes
 * during a slow load is taken at the very next instruction, which no manual promises. */
#pragma once

#include "analysis/recording/recording.h"

/* Processors that behave so score over 0.9. Others spread their samples over the loop. */
#define LANDING_TRUSTED 0.75

/* The share of a memory-bound loop's samples that land there, or NAN if that cannot be tried. It
 * takes a few milliseconds, and borrows SIGRTMAX meanwhile. */
double landing_measure(void);

/* Keeps the result in a recording that was made on this host with --data, and has none yet. */
void landing_save(const recording *run, const char *directory);

/* A line that says why the recording's time by data may be wrong; or NULL. */
const char *landing_doubt(const char *directory, arena *memory);
