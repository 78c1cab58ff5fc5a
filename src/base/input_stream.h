/* Opens a text file that a user named. It may be a pipe, as in <(command). */
#pragma once

#include <stdio.h>

#include "base/failure.h"

/* NULL for a directory, and for a named pipe that gets no writer within a few seconds, for which
 * fopen() would wait for ever. */
FILE *input_stream_open(const char *path, failure *why);
