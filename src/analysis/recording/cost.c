#include "analysis/recording/cost.h"

#include <math.h>

#include "analysis/recording/heap/costs.h"
#include "analysis/recording/loader.h"
#include "analysis/recording/waits/costs.h"
#include "base/units.h"

/* With -e, the CPU stream has counts of an event in place of time. */
static void prepare_cpu(recording_cost *cost, recording *run)
{
    if (cost->unit == UNIT_NANOSECONDS)
        return;
    cost->meaning = cost->label = run->event;
    cost->heading = "Events";
    cost->rate = arena_format(&run->memory, "%s/s", run->event);
    cost->has_system = false;
}

static const char wait_remedy[] =
    "use 'sect record' or SECT_WAITS=1, without --no-waits or --sections-only";

#define OF_HEAP                                                                                    \
    .remedy = "use 'sect record --heap', on a dynamically linked program",                         \
    .record_flag = "--heap", .streams = {STREAM_HEAP}, .stream_count = 1

static const recording_cost costs[COST_COUNT] = {
    [COST_CPU] = {"cpu", "CPU time", "CPU", "cpu-time", "cores", .has_system = true,
                  .streams = {STREAM_CPU}, .stream_count = 1, .prepare = prepare_cpu},
    [COST_WAIT] = {"wait", "waiting", "Wait", "wait-time", "threads", wait_remedy,
                   .streams = {STREAM_WAIT}, .stream_count = 1},
    [COST_BLOCKED] = {"blocked", "waiting while not idle", "Blocked", "blocked-time", "threads",
                      wait_remedy, .streams = {STREAM_WAIT}, .stream_count = 1,
                      .weigh = blocked_weigh, .settle = blocked_settle},
    [COST_WALL] = {"wall", "running and waiting", "Time", "wall-time", "threads", wait_remedy,
                   .has_system = true, .streams = {STREAM_CPU, STREAM_WAIT}, .stream_count = 2},
    [COST_ELAPSED] = {"elapsed", "elapsed time", "Elapsed", "elapsed-time", "share", wait_remedy,
                      .has_system = true, .streams = {STREAM_CPU, STREAM_WAIT}, .stream_count = 2,
                      .prepare = elapsed_prepare, .weigh = elapsed_weigh, .settle = elapsed_settle},
    [COST_ALLOCATED] = {"allocated", "allocated", "Allocated", "alloc_space", "bytes/s", OF_HEAP,
                        .prepare = allocated_prepare},
    [COST_ALLOCATIONS] = {"allocations", "allocations", "Calls", "alloc_objects", "calls/s",
                          OF_HEAP, .prepare = allocations_prepare, .weigh = allocations_weigh},
    [COST_PEAK] = {"peak", "live at the peak", "Peak", "inuse_space", "bytes/s", OF_HEAP,
                   .prepare = peak_prepare, .weigh = heap_live_weigh},
    [COST_LEAKED] = {"leaked", "never freed", "Leaked", "inuse_space", "bytes/s", OF_HEAP,
                     .prepare = leaked_prepare, .weigh = heap_live_weigh},
    [COST_LIVE] = {"live", "live at the end", "Live", "inuse_space", "bytes/s", OF_HEAP,
                   .prepare_at = heap_live_prepare, .weigh = heap_live_weigh},
    [COST_TEMPORARY] = {"temporary", "allocations freed within 1 ms", "Calls", "alloc_objects",
                        "calls/s", OF_HEAP, .prepare = temporary_prepare, .weigh = heap_live_weigh},
};

static const recording_cost *unless_refused(const recording_cost *cost, failure *why)
{
    return !cost->refusal || fail(why, "%s", cost->refusal) ? cost : NULL;
}

const recording_cost *cost_of(const recording *run, cost_id id, failure *why)
{
    loader *load = run->load;
    recording_cost **known = array_slot(&load->costs, id);
    if (*known)
        return unless_refused(*known, why);
    for (size_t i = 0; i < costs[id].stream_count; i++) {
        if (!run->streams[costs[id].streams[i]].is_recorded) {
            fail(why, "--cost %s needs %s samples, and this recording has none: %s", costs[id].name,
                 stream_types[costs[id].streams[i]]->name, costs[id].remedy);
            return NULL;
        }
        if (run->streams[costs[id].streams[i]].unit != run->streams[costs[id].streams[0]].unit) {
            fail(why, "--cost %s needs CPU time, and this recording sampled %s: record without -e",
                 costs[id].name, run->event);
            return NULL;
        }
    }
    recording_cost *cost = *known = arena_clone(&load->run->memory, &costs[id], 1, sizeof *cost);
    cost->run = load->run;
    cost->unit = run->streams[cost->streams[0]].unit;
    if (cost->prepare)
        cost->prepare(cost, load->run);
    if (cost->prepare_at)
        cost->prepare_at(cost, load->run, UINT64_MAX);
    return unless_refused(cost, why);
}

const recording_cost *cost_until(const recording *run, cost_id id, uint64_t to_ns, failure *why)
{
    const recording_cost *whole = cost_of(run, id, why);
    if (!whole || !whole->prepare_at || to_ns > run->duration_ns)
        return whole;
    recording_cost *cost = arena_clone(&run->load->run->memory, whole, 1, sizeof *cost);
    cost->prepare_at(cost, run->load->run, to_ns);
    return cost;
}

const recording_cost *cost_definition(cost_id id)
{
    return &costs[id];
}

bool cost_has_stream(const recording_cost *cost, stream_id stream)
{
    for (size_t i = 0; i < cost->stream_count; i++)
        if (cost->streams[i] == stream)
            return true;
    return false;
}

/* Two typical samples are added, since a part may have had some that were not taken. */
double cost_margin(const recording_cost *cost, double variance)
{
    return cost->grain > 0 ? 1.96 * sqrt(variance + 2 * cost->grain * cost->grain) : NAN;
}

thread_totals cost_of_thread(const recording_cost *cost, const recording_thread *thread)
{
    thread_totals sum = {.is_counted = true};
    for (size_t i = 0; i < cost->stream_count; i++) {
        const thread_totals *part = &thread->streams[cost->streams[i]].totals;
        unsampled_add(&sum.unsampled, &part->unsampled, 1);
        sum.correction += part->correction;
        sum.is_counted &= part->is_counted;
        sum.sampled += part->sampled;
        sum.inferred += part->inferred;
    }
    if (cost->settle)
        cost->settle(cost, thread, &sum);
    return sum;
}

unsampled_costs cost_of_process(const recording_cost *cost, const recording_process *process)
{
    thread_totals sum = {0};
    for (size_t i = 0; i < cost->stream_count; i++)
        unsampled_add(&sum.unsampled, &process->unsampled[cost->streams[i]], 1);
    if (cost->settle)
        cost->settle(cost, NULL, &sum);
    return sum.unsampled;
}

const char *cost_unit_name(cost_unit unit)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "seconds", [UNIT_BYTES] = "bytes"};
    return names[unit];
}

double cost_unit_value(cost_unit unit, double amount)
{
    return unit == UNIT_NANOSECONDS ? amount / NS_PER_SECOND : amount;
}

cost_reader cost_reader_open(const recording_cost *cost, const recording_thread *thread,
                             uint64_t from_ns)
{
    cost_reader reader = {.cost = cost};
    for (size_t i = 0; i < cost->stream_count; i++)
        reader.streams[i] =
            (stream_reader){cost->run, thread, cost->streams[i], .from_ns = from_ns};
    return reader;
}

static void weigh_batch(const recording_cost *cost, stream_reader *stream)
{
    size_t kept = 0;
    array_each(sample, &stream->samples) {
        sample->cost = cost->weigh(cost, stream->thread, sample);
        if (sample->cost != 0)
            stream->samples.items[kept++] = *sample;
    }
    stream->samples.count = kept;
}

/* The first sample of a stream that has not been handed over, or NULL. */
static recording_sample *peek(cost_reader *reader, size_t index)
{
    stream_reader *stream = &reader->streams[index];
    while (reader->taken[index] == stream->samples.count) {
        if (!stream_reader_next(stream))
            return NULL;
        if (reader->cost->weigh)
            weigh_batch(reader->cost, stream);
        reader->taken[index] = 0;
    }
    return &stream->samples.items[reader->taken[index]];
}

/* A batch is the samples of one stream, up to the next sample of another. */
bool cost_reader_next(cost_reader *reader)
{
    recording_sample *first = NULL;
    size_t earliest = 0;
    uint64_t until_ns = UINT64_MAX;
    for (size_t i = 0; i < reader->cost->stream_count; i++) {
        recording_sample *next = peek(reader, i);
        if (next && (!first || next->time_ns < first->time_ns)) {
            until_ns = first ? first->time_ns : until_ns;
            first = next;
            earliest = i;
        } else if (next && next->time_ns < until_ns) {
            until_ns = next->time_ns;
        }
    }
    if (!first)
        return false;
    size_t left = reader->streams[earliest].samples.count - reader->taken[earliest];
    size_t count = until_ns == UINT64_MAX ? left : 1;
    while (count < left && first[count].time_ns <= until_ns)
        count++;
    reader->samples.items = first;
    reader->samples.count = count;
    reader->taken[earliest] += count;
    return true;
}

void cost_reader_close(cost_reader *reader)
{
    for (size_t i = 0; i < reader->cost->stream_count; i++)
        stream_reader_close(&reader->streams[i]);
}
