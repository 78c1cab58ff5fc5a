/* What is done for a job's recording when one of its ranks has ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/failure.h"

/* For a rank that failed, before it leaves. The launcher may kill the others next, and none would
 * be the last; so the first to fail saves the names and a report of what there is. */
void summary_job_rescue(const char *directory, int32_t rank, bool quiet);

/* Returns true if no other rank is running. The caller should then call summary_job_write(). */
bool summary_job_leave(const char *directory, int32_t rank);

/* As summary_write(). While ranks are missing it prints one line, as they may be yet to start. */
bool summary_job_write(const char *directory, bool quiet, failure *why);
