/* The units and ranges of the numbers in a load model or a CSV of targets. */
#pragma once

#include "synth/model/model.h"

/* Each also bounds the sum over a load's slices, so that no time overflows in nanoseconds. */
#define MAX_SECONDS 1e9
#define MAX_INSTRUCTIONS 0x1p62
/* Up to here a double holds every whole number. */
#define MAX_COUNT 0x1p53

typedef enum { IN_NUMBER, IN_WHOLE_NUMBER, IN_CORES, IN_SECONDS, IN_BYTES } quantity_kind;

typedef struct {
    quantity_kind kind;
    double least, most;
} quantity;

quantity quantity_of_metric(metric_id id);
extern const quantity quantity_of_threads, quantity_of_core, quantity_of_seconds;

/* What a unit such as "ms", "%" or "" multiplies by. NAN if it does not suit the kind. */
double quantity_unit(quantity_kind kind, const char *unit);

bool quantity_allows(quantity range, double value);

/* "a size from 0 to 1e+09 bytes, such as 32M" */
const char *quantity_describe(arena *memory, quantity range);

/* As many as the slice's CPU and its waits for files need. */
unsigned quantity_default_threads(const model_slice *slice);

/* Finds a target that contradicts another value of the slice, and puts the reason and remedy in
 * `why`. Returns METRIC_COUNT if there is none. */
metric_id quantity_find_conflict(const model_slice *slice, failure *why);
