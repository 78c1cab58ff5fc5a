/* Decides, as the agent starts, what every thread will count. */
#pragma once

#include "format/recording.h"
#include "perf/counter_plan.h"

/* Plans the counters that the settings ask for, and lists in `header->counters` those that can be
 * had. The plan numbers them as that list does. Also sets `process.kinds` and
 * `process.hardware_gap_ns`. */
void hardware_choice_make(process_header *header, counter_plan *plan);
