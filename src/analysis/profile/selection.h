/* Which cost of a recording is wanted, and which of its samples a filter takes. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    const recording *run;
    const recording_cost *cost;
    profile_filter filter;
    /* One flag for each of the recording's. */
    bool *processes, *threads, *phases, *modules, *stacks;

    bool by_time;      /* --from or --to. */
    bool by_code;      /* --module, --function or --cpu, which only samples can answer. */
    bool by_owner;     /* --thread, --process or --rank. */
    size_t rank_count; /* Of the ranks that have a chosen process. */
    arena memory;
} selection;

/* Fails when a filter names what the recording does not have, and then says what it has. Free
 * `chosen` either way. */
bool selection_make(selection *chosen, code_names *names, const profile_filter *filter,
                    failure *why);
void selection_free(selection *chosen);

/* What is counted and not sampled is in no moment, phase or code, so most filters drop it. */
static inline bool selection_takes_unsampled(const selection *chosen)
{
    return !chosen->by_time && !chosen->by_code && chosen->phases[0];
}

/* The part of that which belongs to none of a process's threads, if the filter takes it. */
unsampled_costs selection_rest_of(const selection *chosen, const recording_process *process);

/* All of it that the filter takes. */
unsampled_costs selection_unsampled(const selection *chosen);

/* Cuts a sample that lasted down to its part in the filter's span. Returns false if it has none. */
bool selection_clip(const selection *chosen, recording_sample *sample);

/* For a sample of a chosen thread, which this may clip. */
static inline bool selection_takes(const selection *chosen, recording_sample *sample)
{
    const profile_filter *filter = &chosen->filter;
    if (!chosen->phases[sample->phase] || !chosen->stacks[sample->stack] ||
        (filter->cpu != UINT64_MAX && filter->cpu != sample->cpu))
        return false;
    return sample->duration_ns
               ? selection_clip(chosen, sample)
               : sample->time_ns >= filter->from_ns && sample->time_ns < filter->to_ns;
}

/* Loops with `sample` at each chosen sample of a chosen thread, as cost_each_sample() does. */
#define selection_each_of(thread, sample, chosen)                                                  \
    cost_each_sample(sample, (chosen)->cost, thread, (chosen)->filter.from_ns)                     \
        if (selection_takes(chosen, sample))

/* The same for all chosen threads, one after another. */
#define selection_each(thread, sample, chosen, run)                                                \
    array_each(thread, &(run)->threads)                                                            \
        if ((chosen)->threads[(thread) - (run)->threads.items])                                    \
            selection_each_of(thread, sample, chosen)

/* How often and how long each phase ran in the chosen threads and time. A count is NAN where that
 * is not known. */
profile_durations *profile_phase_durations(arena *memory, const selection *chosen);
