/* The events that each thread counts for the timeline: the processor's, by default. */
#pragma once

#include "agent/guest/descriptor.h"
#include "format/recording.h"

typedef struct {
    descriptor events[MAX_HARDWARE_COUNTERS];
    /* Where each of the two readers of hardware_read() last left off. */
    uint64_t last[2][MAX_HARDWARE_COUNTERS];
} hardware_counters;

typedef enum { READ_FOR_INTERVAL, READ_FOR_SAMPLE } hardware_reader;

/* Chooses the events from the settings, once, and lists their names in `header->counters`. */
void hardware_choose(process_header *header);

/* The rest run in the thread itself and are async-signal-safe. Stopping is also how a forked child
 * lets go of its parent's events. */
void hardware_start(hardware_counters *counters);
void hardware_stop(hardware_counters *counters);

/* Adds to `set` what has been counted since this reader's last call. */
void hardware_read(hardware_counters *counters, hardware_reader reader, counter_set *set);
