/* The heap's rows of the table in cost.c. */
#pragma once

#include "analysis/recording/cost.h"

void allocated_prepare(recording_cost *cost, recording *run);

void allocations_prepare(recording_cost *cost, recording *run);
double allocations_weigh(const recording_cost *cost, const recording_thread *thread,
                         const recording_sample *sample);

/* These weigh each sample by the bytes of its block that are live: at the peak, at the end of its
 * process, or at a given time. */
void peak_prepare(recording_cost *cost, recording *run);
void leaked_prepare(recording_cost *cost, recording *run);
void heap_live_prepare(recording_cost *cost, recording *run, uint64_t time_ns);
double heap_live_weigh(const recording_cost *cost, const recording_thread *thread,
                       const recording_sample *sample);

/* The same weigher then counts the calls whose blocks were soon freed. */
void temporary_prepare(recording_cost *cost, recording *run);

/* These are for COST_PEAK. The first gives the peak of some processes alone, from a flag for each.
 */
const recording_cost *heap_peak_among(const recording_cost *peak, const bool *processes,
                                      failure *why);
uint64_t heap_peak_time(const recording_cost *peak);
