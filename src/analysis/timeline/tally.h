/* The sums from which a timeline's metrics are worked out. For the files of this folder. */
#pragma once

#include "analysis/timeline/quantities.h"
#include "analysis/timeline/timeline.h"

/* Only the quantities that are needed have a column. These are always the first. */
enum { COLUMN_OF_CPU, COLUMN_OF_ASLEEP, COLUMN_OF_PREEMPTED, COLUMN_OF_SAMPLES };

typedef struct {
    double sum;
    double lacking_s; /* The CPU time for which the quantity was not read. */
} tally_cell;

typedef struct {
    timeline_lane lane;
    tally_cell *cells; /* By point, and then by column. */
    bool *is_present;  /* By point: its phase was open or sampled. */
    bool *is_cut;      /* By point: one of its threads has a gap there. */
    ARRAY(timeline_span) open;
    double open_s; /* How long its phase was open, or NAN. */
} tally_lane;

typedef struct {
    const recording *run;
    const selection *chosen;
    timeline *result;
    timeline_split split;
    bool by_samples;
    quantities known;
    ARRAY(const quantity *) columns;
    uint32_t scaled; /* The counters of which some reading was. */

    ARRAY(tally_lane) lanes;
    uint32_t *lane_of;   /* For each thread, process, CPU or phase; or RECORDING_NONE. */
    double *kept, *lost; /* By slice: the cost of the samples that were kept, and of the rest. */
    arena memory;
} tally;

/* The slice that holds a time, or the nearest. */
size_t tally_slice_at(const timeline *whole, uint64_t time_ns);

/* Whether work was done in a slice, and none of its samples were kept. */
static inline bool tally_lost_slice(const tally *sums, size_t slice)
{
    return sums->lost[slice] > 0 && sums->kept[slice] == 0;
}

/* Once the columns are known. It fails if the lanes would have too many points. */
bool tally_make_lanes(tally *sums, failure *why);

/* Sets a lane's span to the part of this one that the timeline covers. */
void tally_place_lane(const timeline *whole, timeline_lane *lane, timeline_span life);

/* Of a thread, process, CPU or phase; NULL if it has none. */
tally_lane *tally_lane_numbered(const tally *sums, uint32_t number);

/* Of a split that does not depend on the sample. */
tally_lane *tally_lane_of_thread(const tally *sums, const recording_thread *thread);

/* Adds a chosen thread's readings or samples to its lanes. */
void tally_add_thread(tally *sums, uint32_t index);

/* Fills in the columns of levels. */
void tally_add_levels(tally *sums);

/* Sets each lane's `open_s`, for a split or a filter by phase. */
void tally_time_phases(tally *sums);
