/* What is done for a recording when its program has ended. */
#pragma once

#include <stdbool.h>

#include "base/failure.h"

/* Saves the names of the recording's functions, writes its report.txt and, unless `quiet`, prints
 * about ten lines on stderr. False when there is a failure to tell of. */
bool summary_write(const char *directory, bool quiet, failure *why);

/* The same under the bare preload, once the run's duration is over. Both 'sect observe' and the
 * program's exit come here, for each rank: the first writes, and the others wait until it has. */
bool summary_write_stopped(const char *directory, bool quiet, failure *why);
