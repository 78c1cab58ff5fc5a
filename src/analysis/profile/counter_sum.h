/* Adds up readings of the hardware counters, and the ratios between them. */
#pragma once

#include "analysis/recording/recording.h"

typedef enum { RATIO_PLAIN, RATIO_SHARE, RATIO_PER_THOUSAND } ratio_form;

typedef struct {
    const char *key, *heading;
    const char *numerator, *denominator; /* Events. */
    ratio_form form;
} counter_ratio;

enum { COUNTER_RATIOS = 11 };
extern const counter_ratio counter_ratios[COUNTER_RATIOS];

/* Values are in the order of the recording's `counter_names`, and so are the masks' bits. */
typedef struct {
    double values[MAX_HARDWARE_COUNTERS];
    uint32_t present, scaled;
    /* Only of readings that had both events, since threads may count different ones. */
    double numerators[COUNTER_RATIOS], denominators[COUNTER_RATIOS];
    uint32_t scaled_ratios;
} counter_sum;

/* Where each ratio's events are in a recording's sets. */
typedef struct {
    int numerators[COUNTER_RATIOS], denominators[COUNTER_RATIOS]; /* Or -1. */
} counter_layout;

counter_layout counter_layout_of(const recording *run);

/* Whether both of a ratio's events were counted. */
bool counter_layout_has(const counter_layout *layout, unsigned ratio);

/* The same, and no earlier ratio tells of its numerator. Text has room for these alone. */
bool counter_layout_prefers(const counter_layout *layout, unsigned ratio);

/* NAN where no reading had both events. */
double counter_sum_ratio(const counter_sum *sum, unsigned ratio);

/* Makes `*sum` in `memory` for the first set that has a hardware counter. */
void counter_sum_add(counter_sum **sum, const counter_set *set, const counter_layout *layout,
                     arena *memory);
