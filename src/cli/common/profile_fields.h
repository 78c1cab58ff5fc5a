/* The fields that a profile's row can have, as cells of a table. docs/reference/json.md explains
 * each. */
#pragma once

#include "analysis/profile/profile.h"
#include "output/table.h"

typedef enum {
    FIELD_NONE,
    NAME,
    MODULE,
    FILE_NAME,
    LINE,
    PATH,
    DEPTH,
    INLINED,
    SELF,
    TOTAL,
    SYSTEM,
    SAMPLES,
    SELF_SHARE,
    SELF_ERROR,
    TOTAL_SHARE,
    TOTAL_ERROR,
    SELF_MARGIN,
    TOTAL_MARGIN,
    COUNTED,
    ESTIMATED,
    LOWER_BOUND,
    START,
    SIZE,
    LOWEST,
    HIGHEST,
    RETURNS,
    FUNCTIONS,
    COUNT,
    OPEN,
    WALL,
    MEDIAN,
    P99,
    APPROXIMATE,
    CPU,
    PID,
    TID,
    PARENT_PID,
    RANK,
    HOST,
    ENDED,
    LIFETIME,
    ASLEEP,
    PREEMPTED,
    PEAK_MEMORY,
    COMMAND,
    CALLS,
    FILES,
    HOLDERS,
    SCOPE,
    DATA_SIZE,
    FOOTPRINT,
    FOOTPRINT_IS_BOUND,
    ACCESSORS,
    MPI_COST,
    MPI_SHARE,
    /* Three spreads over the ranks, each with these four in this order. */
    SELF_MIN,
    SELF_MEAN,
    SELF_MAX,
    SELF_SLOWEST,
    TOTAL_MIN,
    TOTAL_MEAN,
    TOTAL_MAX,
    TOTAL_SLOWEST,
    WALL_MIN,
    WALL_MEAN,
    WALL_MAX,
    WALL_SLOWEST,
    FIELD_COUNT
} profile_field;

table_column profile_field_column(const recording_cost *cost, profile_field field);

/* Whether the profile's JSON and CSV have the field. */
bool profile_field_is_in(profile_field field, const profile *result);

/* Sets the cells that the row has, and leaves the others. */
void profile_fields_fill(const profile *result, const profile_row *row,
                         table_cell cells[FIELD_COUNT]);

/* The cell of CALLS, which profile_fields_fill() leaves alone. */
json_t *profile_calls_json(const profile *result, const profile_row *row);

/* A cost as JSON has it: in seconds, if it is time. */
column_type profile_cost_column(cost_unit unit);
double profile_cost_value(const recording_cost *cost, double amount);

/* A cost as text, with its unit if it is time. */
const char *profile_cost_text(arena *memory, const recording_cost *cost, double amount);

/* The same for a profile's total, with its margin if it has one. */
const char *profile_total_text(arena *memory, const profile *result);
