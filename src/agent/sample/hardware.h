/* The events that each thread counts for the timeline: the processor's, by default. */
#pragma once

#include "agent/guest/descriptor.h"
#include "format/recording.h"
#include "perf/counter_plan.h"
#include "perf/counter_reading.h"

typedef enum { READ_FOR_INTERVAL, READ_FOR_SAMPLE, HARDWARE_READERS } hardware_reader;

/* Descriptors are scarce, so a group's members are held by a mapped page where they can be. */
typedef struct {
    descriptor file;
    const struct perf_event_mmap_page *page;
} held_event;

typedef struct {
    bool is_counting;
    counter_reading last[HARDWARE_READERS][MAX_HARDWARE_COUNTERS];
    held_event events[MAX_PLANNED_EVENTS]; /* In the order of the plan. */
} hardware_counters;

/* Chooses the events from the settings, once, and lists their names in `header->counters`. */
void hardware_choose(process_header *header);

/* The rest run in the thread itself and are async-signal-safe. */
void hardware_start(hardware_counters *counters);
void hardware_stop(hardware_counters *counters);

/* In a forked child, which has its parent's descriptors and none of its pages. */
void hardware_forget(hardware_counters *counters);

/* Adds to `set` what has been counted since this reader's last call. */
void hardware_read(hardware_counters *counters, hardware_reader reader, counter_set *set);
