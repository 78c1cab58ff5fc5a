/* What the views share while a profile is being built. */
#pragma once

#include "analysis/profile/selection.h"
#include "analysis/recording/intervals.h"

typedef struct builder {
    profile *result;
    const profile_query *query;
    const recording *run;
    code_names *names;
    selection chosen;
    counter_layout counters;

    profile_cost *stacks; /* Of the chosen samples that end at each frame. */
    double *passes;       /* How many of them end at it or pass through it. */
    bool takes_unsampled; /* See selection_takes_unsampled(). */
} builder;

static inline void cost_add(profile_cost *sum, const profile_cost *part)
{
    sum->cost += part->cost;
    sum->system += part->system;
    sum->samples += part->samples;
    sum->squares += part->squares;
    sum->counted += part->counted;
    sum->incomplete += part->incomplete;
}

static inline void cost_add_sample(profile_cost *sum, const recording_sample *sample)
{
    sum->cost += sample->cost;
    sum->system += sample->in_kernel ? sample->cost : 0;
    sum->samples++;
    sum->squares += sample->cost * sample->cost * (1 - sample->chance);
}

static inline void cost_add_counted(profile_cost *sum, double cost)
{
    sum->cost += cost;
    sum->counted += cost;
}

static inline void cost_add_unsampled(profile_cost *sum, const unsampled_costs *costs)
{
    cost_add_counted(sum, unsampled_total(costs));
    sum->system += unsampled_in_kernel(costs);
}

/* The cost of a leaf of a section tree, whose samples all weigh the same. */
profile_cost cost_of_leaf(const section *leaf);

/* Whether the filter takes this section of a --sections-only recording. */
bool builder_takes_section(const builder *build, const recording_section *part);

/* Whether the view should call spread_costs(). */
static inline bool builder_wants_spreads(const builder *build)
{
    return build->query->with_spreads && build->result->rank_count > 1 &&
           !build->run->sections_only;
}

/* The result is valid until the next row is added. */
profile_row *builder_add_row(builder *build, const char *name);

/* Adds a row for each kind of unsampled cost that there is, and that reaches `min_cost`. */
typedef struct {
    uint32_t of[UNSAMPLED_KINDS]; /* Their indices, or RECORDING_NONE. */
} counted_rows;
counted_rows builder_add_counted_rows(builder *build, const unsampled_costs *costs,
                                      double min_cost);

void builder_add_counters(builder *build, profile_row *row, const counter_set *counters);

/* Whether an interval's counters belong to what the time filter takes, and not to a pause. */
bool builder_takes_interval(const builder *build, const recording_interval *interval);

/* Sets `variance` in the rows and the result. The finder gives the index of a sample's row. */
typedef uint32_t sample_row_finder(const recording_sample *sample, const void *context);
void builder_add_variances(builder *build, sample_row_finder *row_of, const void *context);

/* Each view adds its rows. */
void view_code(builder *build); /* Functions, lines or modules. */
void view_tree(builder *build);
void view_sections(builder *build);
void view_threads(builder *build);
void view_processes(builder *build);
void view_ranks(builder *build);
void view_cpus(builder *build);
void view_phases(builder *build);
void view_reasons(builder *build);
void view_locks(builder *build);
