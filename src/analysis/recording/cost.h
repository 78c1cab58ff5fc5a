/* A cost is what a profile adds up: CPU time, for one. It is made of the samples of one or more
 * streams. Whatever reads a recording takes the cost that the user chose, and knows no more of it
 * than is here. docs/internals/streams.md says how to add one. */
#pragma once

#include "analysis/recording/stream_reader.h"

/* The choices of --cost, in the order of the table in cost.c. The first is the default. */
#define COST_NAMES "cpu|wait|blocked|wall|elapsed|allocated|allocations|peak|leaked|live|temporary"
typedef enum {
    COST_CPU,
    COST_WAIT,
    COST_BLOCKED,
    COST_WALL,
    COST_ELAPSED,
    COST_ALLOCATED,
    COST_ALLOCATIONS,
    COST_PEAK,
    COST_LEAKED,
    COST_LIVE,
    COST_TEMPORARY,
    COST_COUNT
} cost_id;

enum { MAX_COST_STREAMS = 2 };

typedef struct recording_cost recording_cost;
struct recording_cost {
    const char *name;
    const char *meaning;     /* In a sentence, after "1.2 s of": "CPU time". */
    const char *heading;     /* Of a column: "CPU". */
    const char *label;       /* In exports: "cpu-time". */
    const char *rate;        /* What an amount of it in each second is called: "cores". */
    const char *remedy;      /* For a recording that lacks its streams: "record with --heap". */
    const char *record_flag; /* What 'sect record' needs for it, or NULL: "--heap". */
    cost_unit unit;          /* That of its first stream, unless `prepare` sets another. */
    bool has_system;         /* Its samples tell the kernel's part from the rest. */

    stream_id streams[MAX_COST_STREAMS];
    size_t stream_count;

    /* The rest is optional. This runs before the cost's first use, and may change any field. */
    void (*prepare)(recording_cost *cost, recording *run);
    /* In place of that, for a cost that is taken at a moment: the end of the selected time. */
    void (*prepare_at)(recording_cost *cost, recording *run, uint64_t time_ns);
    /* A sample's cost, given the one that its stream gave it. A sample that gets 0 is left out. */
    double (*weigh)(const recording_cost *cost, const recording_thread *thread,
                    const recording_sample *sample);
    /* Changes a thread's totals, which start as the sum of its streams'. With no thread, they hold
     * what is unsampled and belongs to none of a process's threads. */
    void (*settle)(const recording_cost *cost, const recording_thread *thread,
                   thread_totals *totals);
    const void *state;   /* For those two, in the recording's arena. */
    const char *refusal; /* Why this recording cannot give the cost, if `prepare` finds that. */
    /* Where the total is an estimate too: what a typical sample stands for. Any row may lack a few.
     */
    double grain;

    const recording *run;
};

/* It lasts as long as the recording. Fails if that lacks one of its streams. */
const recording_cost *cost_of(const recording *run, cost_id id, failure *why);

/* The same for a selection that ends at `to_ns`. */
const recording_cost *cost_until(const recording *run, cost_id id, uint64_t to_ns, failure *why);

/* Its row of the table, for before there is a recording. */
const recording_cost *cost_definition(cost_id id);

bool cost_has_stream(const recording_cost *cost, stream_id stream);

/* Whether every event was taken as a sample. */
static inline bool cost_is_exact(const recording_cost *cost)
{
    return cost_has_stream(cost, STREAM_HEAP) && cost->grain == 0;
}

/* The 95% margin of an amount with this variance; NAN if the cost has no grain. */
double cost_margin(const recording_cost *cost, double variance);

thread_totals cost_of_thread(const recording_cost *cost, const recording_thread *thread);

/* What is unsampled, and belongs to none of the process's threads. */
unsampled_costs cost_of_process(const recording_cost *cost, const recording_process *process);

/* The unit in which amounts are shown, as JSON names it: "seconds", "bytes" or "count". */
const char *cost_unit_name(cost_unit unit);
/* An amount in that unit. */
double cost_unit_value(cost_unit unit, double amount);

/* Reads one thread's samples of a cost, in order of time. */
typedef struct {
    /* The current batch. The caller may change its samples, which last until the next. */
    struct {
        recording_sample *items;
        size_t count;
    } samples;

    const recording_cost *cost;
    stream_reader streams[MAX_COST_STREAMS];
    size_t taken[MAX_COST_STREAMS]; /* How many samples of each one's batch were handed over. */
} cost_reader;

/* It may leave out samples before `from_ns`. */
cost_reader cost_reader_open(const recording_cost *cost, const recording_thread *thread,
                             uint64_t from_ns);
/* Moves to the next batch. Returns false after the last. */
bool cost_reader_next(cost_reader *reader);
void cost_reader_close(cost_reader *reader);

/* Loops with `sample` at each of those samples. Each loop reads the files again. It is two loops,
 * so `break` does not end it; `return` does. */
#define cost_each_sample(sample, cost, thread, from_ns)                                            \
    for (__attribute__((cleanup(cost_reader_close)))                                               \
         cost_reader reader_ = cost_reader_open(cost, thread, from_ns);                            \
         cost_reader_next(&reader_);)                                                              \
        array_each(sample, &reader_.samples)
