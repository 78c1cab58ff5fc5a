/* The second thread of a memory profile: simulates one process's parcels, and adds up the accesses
 * and misses of data by their tags, which are rows. */
#pragma once

#include "analysis/memory/memory_profile.h"
#include "analysis/memory/parcels.h"

typedef struct miss_counter miss_counter;

miss_counter *miss_counter_new(const simulator_options *options);

/* The `work` of a parcel queue. */
void miss_counter_take(void *counter, parcel *next);

/* Adds the counts to the result's rows, and frees the counter. */
void miss_counter_end(miss_counter *self, memory_profile *result);
