/* The metrics that a load is fitted to and compared by. Their names are the same in CSV, load
 * models and JSON. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    METRIC_CPU,
    METRIC_SYSTEM,
    METRIC_FAULTS,
    METRIC_RSS,
    METRIC_READ_BYTES, /* From here on, traffic. */
    METRIC_WRITE_BYTES,
    METRIC_SWITCHES,
    METRIC_READ_CALLS, /* These four only say what kind of traffic. */
    METRIC_WRITE_CALLS,
    METRIC_DISK_WRITE_BYTES,
    METRIC_FILE_WAIT,
    METRIC_IPC, /* From here on, they are ratios to instructions in user mode. */
    METRIC_READS,
    METRIC_WRITES,
    METRIC_D1,
    METRIC_I1,
    METRIC_LL, /* Of data and instructions. */
    METRIC_BRANCH,
    METRIC_L2D, /* Its event counts fetches too, so that of METRIC_L2I is taken from it. */
    METRIC_L2I,
    /* From here on, they only refine those above, and yield to them in a conflict. */
    METRIC_D1_WRITE,
    METRIC_LL_WRITE,
    METRIC_LL_FETCH,
    METRIC_LL_ACCESSES,
    METRIC_COUNT
} metric_id;

typedef struct {
    const char *name, *meaning;
    const char *event; /* The hardware event behind it, beside instructions; or NULL. */
    double largest;    /* A target above it is a mistake. */
    double negligible; /* A difference that does not matter, however small the target. */
    double weight;     /* Where targets conflict, the higher weight wins. */
} metric;

extern const metric metrics[METRIC_COUNT];

/* A value for each metric; NAN where it is absent. */
typedef struct {
    double of[METRIC_COUNT];
} metric_values;

/* Bit N stands for metric N. */
typedef uint32_t metric_set;

static inline bool metric_in(metric_set set, metric_id id)
{
    return set >> id & 1;
}

static inline bool metric_is_ratio(metric_id id)
{
    return id >= METRIC_IPC;
}

static inline bool metric_is_detail(metric_id id)
{
    return id >= METRIC_D1_WRITE || (id >= METRIC_READ_CALLS && id < METRIC_IPC);
}

static inline bool metric_is_traffic(metric_id id)
{
    return id >= METRIC_READ_BYTES && id < METRIC_IPC;
}

static inline bool metric_is_bytes(metric_id id)
{
    return id == METRIC_RSS || id == METRIC_READ_BYTES || id == METRIC_WRITE_BYTES ||
           id == METRIC_DISK_WRITE_BYTES;
}

metric_values metrics_absent(void);
metric_set metrics_present(const metric_values *values);

/* Those that a PMU can count. */
metric_set metrics_with_events(void);

/* The summed absolute errors over the summed original values. NAN if only the latter is 0. */
double metric_mean_error(double errors, double originals);

/* Looks a metric up by name, ignoring case. Returns METRIC_COUNT if there is none. */
metric_id metric_find(const char *name);
