/* The rules of the costs that weigh waits: members of their rows in cost.c. */
#pragma once

#include "analysis/recording/cost.h"

/* "blocked" leaves out the waits of threads that have nothing to do, and those for a CPU. */
double blocked_weigh(const recording_cost *cost, const recording_thread *thread,
                     const recording_sample *sample);
void blocked_settle(const recording_cost *cost, const recording_thread *thread,
                    thread_totals *totals);

/* "elapsed" shares each moment among the threads that ran then, or else among those that waited. */
void elapsed_prepare(recording_cost *cost, recording *run);
double elapsed_weigh(const recording_cost *cost, const recording_thread *thread,
                     const recording_sample *sample);
void elapsed_settle(const recording_cost *cost, const recording_thread *thread,
                    thread_totals *totals);
