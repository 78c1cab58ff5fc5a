/* What is done for a recording when its program has ended. */
#pragma once

#include <stdbool.h>

#include "base/failure.h"

/* Saves the names of the recording's functions, writes its report.txt and, unless `quiet`, prints
 * about ten lines on stderr. False when there is a failure to tell of. */
bool summary_write(const char *directory, bool quiet, failure *why);
