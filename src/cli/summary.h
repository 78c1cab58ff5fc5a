/* What is done for a recording when its program has ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/failure.h"

/* Saves the names of the recording's functions, writes its report.txt and, unless `quiet`, prints
 * about ten lines on stderr. False when there is a failure to tell of. */
bool summary_write(const char *directory, bool quiet, failure *why);

/* For a rank that has ended. True when no other is running, and it should call the next. */
bool summary_leave_job(const char *directory, int32_t rank);

/* As summary_write(). While ranks are missing it prints one line, since they may be yet to start.
 */
bool summary_write_for_job(const char *directory, bool quiet, failure *why);
