/* Tells how well a profile is sampled: at what rates, what no sample covers, and why. */
#pragma once

#include "analysis/profile/profile.h"

/* Adds to `notes` what is worth saying. A plain run at one rate gets nothing. */
void sampling_notes_add(profile *result);

/* Samples a CPU-second at that rate; 0 where they follow a count of events. */
double sampling_frequency(recording_rate rate);

/* The most samples a CPU-second that the timer gave where it sampled alone; 0 if it never did. */
double sampling_timer_frequency(const recording *run);
