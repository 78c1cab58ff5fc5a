/* The names that a recording offers to metrics. */
#pragma once

#include "analysis/recording/recording.h"

/* Every recording has these, in this order. Its reading and writing, its events and the
 * program's counters follow. */
enum {
    QUANTITY_WALL,
    QUANTITY_CPU,
    QUANTITY_USER,
    QUANTITY_SYSTEM,
    QUANTITY_ASLEEP,
    QUANTITY_PREEMPTED,
    QUANTITY_FAULTS,
    QUANTITY_MAJOR_FAULTS,
    QUANTITY_SWITCHES,
    QUANTITY_PREEMPTIONS,
    QUANTITY_SAMPLES,
    QUANTITY_RSS,
};

typedef enum {
    KIND_DERIVED, /* From the times of readings and samples. */
    KIND_READING, /* A member of the threads' sets of counters. */
    KIND_COST,    /* The sum of the chosen samples' costs. */
    KIND_LEVEL,   /* A process's value that holds until the next. It is not summed over time. */
} quantity_kind;

typedef struct {
    const char *name;
    quantity_kind kind;
    counter_id counter; /* Of a reading, */
    double unit;        /* and what one count of it is worth. */
    const char *marker; /* Of the program's own counters: the name in recording_value. */
} quantity;

typedef ARRAY(quantity) quantities;

/* Names may be in `memory`. Release the list with array_free(). */
quantities quantities_of(const recording *run, arena *memory);

/* The position of a name, or RECORDING_NONE. */
uint32_t quantities_find(const quantities *all, const char *name);
