/* Which of a recording's samples a filter takes. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    const recording *run;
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

/* For a sample of a chosen thread. */
static inline bool selection_takes(const selection *chosen, const recording_sample *sample)
{
    const profile_filter *filter = &chosen->filter;
    return chosen->phases[sample->phase] && chosen->stacks[sample->stack] &&
           sample->time_ns >= filter->from_ns && sample->time_ns < filter->to_ns &&
           (filter->cpu == UINT64_MAX || filter->cpu == sample->cpu);
}

/* Loops with `sample` at each chosen sample, and `thread` at its thread. */
#define selection_each(thread, sample, chosen, run)                                                \
    array_each(thread, &(run)->threads)                                                            \
        if ((chosen)->threads[(thread) - (run)->threads.items])                                    \
            array_each(sample, &(thread)->samples)                                                 \
                if (selection_takes(chosen, sample))
