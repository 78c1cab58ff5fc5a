#include "analysis/recording/unsampled.h"

#define CAUSE(name, meaning)                                                                       \
    {                                                                                              \
        name, {"(not sampled: user, " name ")", "(not sampled: kernel, " name ")"}, meaning        \
    }

static const struct {
    const char *name, *rows[2], *meaning;
} causes[UNSAMPLED_CAUSES] = {
    [CAUSE_BETWEEN_TICKS] = CAUSE(
        "between ticks",
        "threads ran between the kernel's ticks, where the timer cannot see them. A busy machine "
        "gives a woken thread its turn just after a tick: record on a quieter one"),
    [CAUSE_BETWEEN_SAMPLES] =
        CAUSE("between samples", "threads ended, were stopped or slowed down before their next "
                                 "sample was due: raise the rate with -F, or record for longer"),
    [CAUSE_NO_SIGNAL] =
        CAUSE("no signal", "threads ran on and the sampling signal did not reach sect, as happens "
                           "when a program blocks that signal or takes it over"),
    [CAUSE_NO_TIMER] =
        CAUSE("no timer", "only a timer finds the callers of kernel time, and threads had none"),
    [CAUSE_OUTSIDE] =
        CAUSE("from outside",
              "where there is no agent, kernel time is known by thread only, and has no callers"),
    [CAUSE_NO_SOURCE] =
        CAUSE("no source", "nothing could sample these threads, so only their totals are known"),
    [CAUSE_LOST] =
        CAUSE("lost", "samples were taken, and the recording had no room for them or is damaged"),
    [CAUSE_UNSEEN_THREADS] =
        CAUSE("unseen threads", "the process ran threads that sect did not see start, such as "
                                "those made by a raw clone, by io_uring or inside the C library"),
    [CAUSE_THREAD_EXIT] = CAUSE("thread exit", "threads were ending, after their last reading"),
    [CAUSE_BETWEEN_LOOKS] = {"between looks",
                             {"(not sampled: between looks)", "(not sampled: between looks)"},
                             "threads waited before the first look at them or after the last, or "
                             "in a process that sect may not read"},
};

const char *unsampled_row_name(unsigned kind)
{
    return kind == UNSAMPLED_STARTUP ? "(start-up)"
                                     : causes[(kind - 1) / 2].rows[unsampled_is_in_kernel(kind)];
}

const char *unsampled_cause_name(unsampled_cause cause)
{
    return causes[cause].name;
}

const char *unsampled_cause_meaning(unsampled_cause cause)
{
    return causes[cause].meaning;
}

void unsampled_add(unsampled_costs *sum, const unsampled_costs *part, double factor)
{
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        sum->of[kind] += part->of[kind] * factor;
}

void unsampled_add_cause(unsampled_costs *sum, unsampled_cause cause, double cost, double in_kernel)
{
    sum->of[unsampled_kind(cause, false)] += cost * (1 - in_kernel);
    sum->of[unsampled_kind(cause, true)] += cost * in_kernel;
}

double unsampled_total(const unsampled_costs *costs)
{
    double sum = 0;
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        sum += costs->of[kind];
    return sum;
}

double unsampled_in_kernel(const unsampled_costs *costs)
{
    double sum = 0;
    for (unsampled_cause cause = 0; cause < UNSAMPLED_CAUSES; cause++)
        sum += costs->of[unsampled_kind(cause, true)];
    return sum;
}
