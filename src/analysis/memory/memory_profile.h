/* Adds up a trace's accesses and simulated misses, in one of several views. In every view the rows
 * add up to the totals, except that an access to several fields is among the accesses of each. */
#pragma once

#include "analysis/memory/replay.h"
#include "analysis/memory/simulator.h"
#include "base/string_pool.h"

#define MEMORY_VIEW_NAMES "variable|field|function|line|thread|phase|set|process|time|address"
typedef enum {
    MEMORY_BY_VARIABLE,
    MEMORY_BY_FIELD,
    MEMORY_BY_FUNCTION, /* The innermost, inlined or not. */
    MEMORY_BY_LINE,
    MEMORY_BY_THREAD,
    MEMORY_BY_PHASE,
    MEMORY_BY_SET, /* Of the first-level data cache. */
    MEMORY_BY_PROCESS,
    MEMORY_BY_TIME,    /* Each process in slices of the source's `slice` instructions. */
    MEMORY_BY_ADDRESS, /* Each instruction. */
} memory_view;

/* These need the source's `data`, and their rows have no instructions, fetches or branches. */
static inline bool memory_view_is_of_data(memory_view view)
{
    return view == MEMORY_BY_VARIABLE || view == MEMORY_BY_FIELD || view == MEMORY_BY_SET;
}

typedef struct {
    uint64_t instructions, branches;
    uint64_t accesses[TRACE_MODIFY + 1];       /* By trace_access_kind. */
    uint64_t first_misses[MISS_BRANCH + 1];    /* By miss_kind. */
    uint64_t last_misses[MISS_WRITE + 1];      /* The same. */
    uint64_t first_causes[CAUSE_CONFLICT + 1]; /* By miss_cause, of data alone. */
    uint64_t last_causes[CAUSE_CONFLICT + 1];
    /* Bytes of the first-level lines that its misses fetched, and how many were used. */
    uint64_t fetched_bytes, used_bytes;
} memory_counts;

void memory_counts_add(memory_counts *sum, const memory_counts *part);

static inline uint64_t memory_counts_reads(const memory_counts *counts)
{
    return counts->accesses[TRACE_READ] + counts->accesses[TRACE_MODIFY];
}

static inline uint64_t memory_counts_accesses(const memory_counts *counts)
{
    return memory_counts_reads(counts) + counts->accesses[TRACE_WRITE];
}

static inline uint64_t memory_counts_d1_misses(const memory_counts *counts)
{
    return counts->first_misses[MISS_READ] + counts->first_misses[MISS_WRITE];
}

static inline uint64_t memory_counts_ll_misses(const memory_counts *counts)
{
    return counts->last_misses[MISS_FETCH] + counts->last_misses[MISS_READ] +
           counts->last_misses[MISS_WRITE];
}

/* Fields that do not apply to the view are NULL or 0. */
typedef struct {
    memory_counts counts;
    const char *name;
    const variables_variable *variable;
    const variables_field *field;
    const symbols_location *location; /* Of the row's first instruction, or of one of them. */
    const char *path;                 /* Of that instruction's module. */
    const trace_process *process;
    int32_t tid;
    uint64_t number; /* A set; the instruction at which a slice starts; an ELF address. */
} memory_row;

/* Whether it is the row of hidden code that no shown code called. */
static inline bool memory_row_is_stand_in(const memory_row *row)
{
    return row->location && row->location->frames->function->is_stand_in;
}

#define MEMORY_ORDER_NAMES "d1-misses|ll-misses|i1-misses|branch-misses|accesses|instructions|name"
typedef enum {
    MEMORY_ORDER_D1_MISSES,
    MEMORY_ORDER_LL_MISSES,
    MEMORY_ORDER_I1_MISSES,
    MEMORY_ORDER_BRANCH_MISSES,
    MEMORY_ORDER_ACCESSES,
    MEMORY_ORDER_INSTRUCTIONS,
    MEMORY_ORDER_NAME, /* Sets, slices and addresses by their numbers. */
} memory_order_by;

typedef struct {
    memory_view view;
    memory_order_by order;
    simulator_options simulation;
} memory_query;

typedef struct {
    memory_query query;
    memory_counts totals;
    bool has_instructions; /* In the totals: a filter on a variable leaves only data. */
    ARRAY(memory_row) rows;
    /* By set, a row for each set and variable. By field, a row for each field or group of fields,
     * so that each access is in one. */
    ARRAY(memory_row) cells;
    string_pool strings;
} memory_profile;

/* The result points into what `source` points to. Free it either way. */
bool memory_profile_build(memory_profile *result, replay_source *source, const memory_query *query,
                          failure *why);
void memory_profile_free(memory_profile *result);
