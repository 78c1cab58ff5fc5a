/* The kinds of core in a hybrid processor. Each kind has counters of its own, and an event counts
 * only while its thread runs on the kind that it was opened for. Allocation-free. */
#pragma once

#include "perf/event.h"

enum { MAX_CORE_KINDS = 4 };

#define EVENT_SOURCES "/sys/bus/event_source/devices"

/* Where all cores are alike there is one kind, of type 0. */
typedef struct {
    unsigned count;
    uint32_t types[MAX_CORE_KINDS]; /* Of their PMUs, in rising order. */
} core_kinds;

#define ONE_CORE_KIND ((core_kinds){.count = 1})

/* `directory` is EVENT_SOURCES, except in tests. */
core_kinds core_kinds_find(const char *directory);

/* Encodes `which` for the kind at `index`. False if it belongs to another: an event that does not
 * depend on the core belongs to the first. Async-signal-safe. */
bool core_kinds_encode(const core_kinds *kinds, unsigned index, const event *which, event *result);
