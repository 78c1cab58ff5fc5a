/* A sample of a trace's accesses that is small enough to keep in memory, on which many scenarios
 * can be tried quickly. It is made of bursts, drawn more often where there are more misses. */
#pragma once

#include "analysis/memory/parcels.h"

typedef struct {
    uint64_t serial;
    size_t process;
    double interest, priority;
    double weight; /* How many bursts it stands for, once the sample is closed. */
    ARRAY(uint64_t) addresses;
    ARRAY(trace_access) accesses;
    ARRAY(variables_hit) hits;
    ARRAY(bool) are_counted;
} burst;

typedef struct {
    ARRAY(burst) bursts; /* In order of time, once the sample is closed. */
    size_t capacity;
    double threshold; /* The highest priority of those left out. */

    /* Of the burst that is passing. */
    uint64_t serial, length;
    size_t process;
    burst *kept; /* Or NULL. */
} access_sample;

/* For a trace of so many accesses. */
access_sample sample_new(uint64_t accesses);

/* Takes every parcel, with its hits, and with tags that say which accesses count. `cost` is that of
 * its misses. */
void sample_offer(access_sample *sample, const parcel *next, size_t process, double cost);

void sample_close(access_sample *sample);
void sample_free(access_sample *sample);
