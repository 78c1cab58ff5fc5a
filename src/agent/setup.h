/* What this process is to record, and where: from the environment. */
#pragma once

#include <stdbool.h>

#include "format/recording.h"

/* Fills process.settings, .event and .run, joining the inherited run or claiming a new one, and
 * describes the process in `header`. False, after a warning, if there is nothing to record. */
bool setup_from_environment(process_header *header);

/* Sets the fields of `header` that differ in a forked child, and starts the recording's clock. */
void setup_stamp(process_header *header);
