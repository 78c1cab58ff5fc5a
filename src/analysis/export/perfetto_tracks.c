/* Perfetto's tracks: one for each process and thread, with phases and waits as slices, and
 * counters. */
#include "analysis/export/perfetto_writer.h"
#include "analysis/profile/wait_objects.h"
#include "analysis/recording/waits/stream.h"
#include "analysis/timeline/activity.h"
#include "base/macros.h"
#include "base/units.h"
#include "output/table.h"

enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_COMMAND_LINE, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum { COUNTER_UNIT_NAME = 6 };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23, EVENT_VALUE = 44 };
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_COUNTER = 4 };

static void add_name(perfetto_writer *writer, unsigned field, const char *name)
{
    protobuf_string(&writer->packet, field, table_printable(&writer->memory, name));
}

static uint32_t pid_of(const perfetto_writer *writer, uint32_t process)
{
    return perfetto_id(writer, process, writer->run->processes.items[process].pid);
}

/* The programs that one process ran share its tracks. Their children take the numbers below these.
 */
static uint64_t process_track(const perfetto_writer *writer, uint32_t process)
{
    return (uint64_t)pid_of(writer, process) << 32;
}

static uint64_t thread_track(const perfetto_writer *writer, const recording_thread *thread)
{
    return process_track(writer, thread->process) |
           perfetto_id(writer, thread->process, thread->tid);
}

static void describe_process(perfetto_writer *writer, uint32_t index)
{
    const recording_process *process = &writer->run->processes.items[index];
    protobuf *out = perfetto_begin(writer, PACKET_TRACK_DESCRIPTOR, UINT64_MAX);
    protobuf_number(out, TRACK_UUID, process_track(writer, index));
    size_t fields = protobuf_begin(out, TRACK_PROCESS);
    protobuf_number(out, PROCESS_PID, pid_of(writer, index));
    add_name(writer, PROCESS_COMMAND_LINE, process->command);
    const char *rank =
        process->rank < 0 ? "" : arena_format(&writer->memory, "rank %d: ", process->rank);
    add_name(writer, PROCESS_NAME, arena_format(&writer->memory, "%s%s", rank, process->program));
    protobuf_end(out, fields);
    perfetto_end(writer);
}

static void describe_thread(perfetto_writer *writer, const recording_thread *thread)
{
    protobuf *out = perfetto_begin(writer, PACKET_TRACK_DESCRIPTOR, UINT64_MAX);
    protobuf_number(out, TRACK_UUID, thread_track(writer, thread));
    size_t fields = protobuf_begin(out, TRACK_THREAD);
    protobuf_number(out, THREAD_PID, pid_of(writer, thread->process));
    protobuf_number(out, THREAD_TID, perfetto_id(writer, thread->process, thread->tid));
    add_name(writer, THREAD_NAME, thread->name);
    protobuf_end(out, fields);
    perfetto_end(writer);
}

/* Times outside the filter's span move to its edge. */
static protobuf *begin_event(perfetto_writer *writer, uint64_t track, unsigned type,
                             uint64_t time_ns)
{
    const profile_filter *filter = &writer->chosen->filter;
    protobuf *out = perfetto_begin(writer, PACKET_TRACK_EVENT,
                                   MIN(MAX(time_ns, filter->from_ns), filter->to_ns));
    protobuf_number(out, EVENT_TYPE, type);
    protobuf_number(out, EVENT_TRACK, track);
    return out;
}

static bool overlaps_filter(const perfetto_writer *writer, uint64_t start_ns, uint64_t end_ns)
{
    return end_ns >= writer->chosen->filter.from_ns && start_ns < writer->chosen->filter.to_ns;
}

/* A parent's index is below its children's. */
static int compare_instances(const void *left, const void *right)
{
    const recording_instance *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->phase, b->phase);
}

static void end_slice(perfetto_writer *writer, uint64_t track, uint64_t time_ns)
{
    begin_event(writer, track, TYPE_END, time_ns);
    perfetto_end(writer);
}

static void add_phases(perfetto_writer *writer, const recording_thread *thread)
{
    ARRAY(recording_instance) instances = {0};
    array_each(instance, &thread->instances)
        if (writer->chosen->phases[instance->phase] &&
            overlaps_filter(writer, instance->start_ns, instance->end_ns))
            array_push(&instances, *instance);
    array_sort(&instances, compare_instances);

    uint64_t track = thread_track(writer, thread);
    ARRAY(uint64_t) ends = {0}; /* Of the slices that are open, outermost first. */
    array_each(instance, &instances) {
        while (ends.count && ends.items[ends.count - 1] <= instance->start_ns)
            end_slice(writer, track, ends.items[--ends.count]);
        begin_event(writer, track, TYPE_BEGIN, instance->start_ns);
        add_name(writer, EVENT_NAME, writer->run->phases.items[instance->phase].path);
        perfetto_end(writer);
        array_push(&ends, instance->end_ns);
    }
    while (ends.count)
        end_slice(writer, track, ends.items[--ends.count]);
    array_free(&ends);
    array_free(&instances);
}

/* Its number is then `child_tracks`. */
static protobuf *begin_child_track(perfetto_writer *writer, uint64_t parent, const char *name)
{
    protobuf *out = perfetto_begin(writer, PACKET_TRACK_DESCRIPTOR, UINT64_MAX);
    protobuf_number(out, TRACK_UUID, ++writer->child_tracks);
    protobuf_number(out, TRACK_PARENT, parent);
    add_name(writer, TRACK_NAME, name);
    return out;
}

static void begin_wait(perfetto_writer *writer, const map *objects, const recording_thread *thread,
                       const recording_sample *look, uint64_t start_ns)
{
    arena memory = {0};
    const recording_wait_object *object = wait_objects_find(objects, writer->run, thread, look);
    const char *name = wait_reason_name(wait_detail_of(look).reason);
    if (object)
        name = arena_format(&memory, "%s: %s", name,
                            wait_objects_name(writer->names, object, &memory));
    protobuf_string(begin_event(writer, writer->child_tracks, TYPE_BEGIN, start_ns), EVENT_NAME,
                    table_printable(&memory, name));
    perfetto_end(writer);
    arena_free(&memory);
}

static bool goes_on(const recording_sample *last, const recording_sample *look)
{
    return look->time_ns - look->duration_ns <= last->time_ns && look->stack == last->stack &&
           wait_detail_of(look).reason == wait_detail_of(last).reason &&
           wait_detail_of(look).object == wait_detail_of(last).object;
}

/* A slice for each row of looks that found the thread in one place. Waits for a CPU are only known
 * as sums over time, and have none. */
static void add_waits(perfetto_writer *writer, const map *objects, const recording_thread *thread)
{
    recording_sample last = {0};
    selection_each_of(thread, look, writer->chosen) {
        if (look->stream != STREAM_WAIT || wait_detail_of(look).reason == WAIT_CPU)
            continue;
        if (!last.time_ns) {
            begin_child_track(writer, thread_track(writer, thread), "waits (sampled)");
            perfetto_end(writer);
        } else if (!goes_on(&last, look)) {
            end_slice(writer, writer->child_tracks, last.time_ns);
        }
        if (!last.time_ns || !goes_on(&last, look))
            begin_wait(writer, objects, thread, look,
                       MAX(look->time_ns - look->duration_ns, last.time_ns));
        last = *look;
    }
    if (last.time_ns)
        end_slice(writer, writer->child_tracks, last.time_ns);
}

/* `unit` may be NULL. */
static uint64_t add_counter_track(perfetto_writer *writer, uint64_t parent, const char *name,
                                  const char *unit)
{
    protobuf *out = begin_child_track(writer, parent, name);
    size_t fields = protobuf_begin(out, TRACK_COUNTER);
    if (unit)
        protobuf_string(out, COUNTER_UNIT_NAME, unit);
    protobuf_end(out, fields);
    perfetto_end(writer);
    return writer->child_tracks;
}

static void add_value(perfetto_writer *writer, uint64_t track, uint64_t time_ns, double value)
{
    protobuf_double(begin_event(writer, track, TYPE_COUNTER, time_ns), EVENT_VALUE, value);
    perfetto_end(writer);
}

/* One counter of one thread, as a rate. */
typedef struct {
    counter_id id;
    const char *name;
    uint64_t track; /* 0 until the counter moves. */
    uint64_t until_ns;
} rate_track;

/* A value lasts until the next, so a rate returns to 0 wherever the thread did not run. */
static void add_rate(perfetto_writer *writer, const recording_thread *thread, rate_track *rate,
                     const activity_span *span, const counter_set *counters)
{
    bool is_cpu = rate->id == COUNTER_CPU_NS;
    double amount = is_cpu ? span->cpu_ns : (double)counters->values[rate->id] * span->share;
    if (amount <= 0 || span->end_ns <= span->start_ns ||
        !overlaps_filter(writer, span->start_ns, span->end_ns))
        return;
    if (!rate->track)
        rate->track = add_counter_track(writer, thread_track(writer, thread), rate->name,
                                        is_cpu ? "cores" : "per second");
    else if (span->start_ns > rate->until_ns)
        add_value(writer, rate->track, rate->until_ns, 0);
    double per_ns = amount / (double)(span->end_ns - span->start_ns);
    add_value(writer, rate->track, span->start_ns, is_cpu ? per_ns : per_ns * NS_PER_SECOND);
    rate->until_ns = span->end_ns;
}

static void add_rates(perfetto_writer *writer, const recording_thread *thread)
{
    static const rate_track common[] = {
        {COUNTER_CPU_NS, .name = "cpu"},
        {COUNTER_FAULTS, .name = "faults"},
        {COUNTER_MAJOR_FAULTS, .name = "major_faults"},
        {COUNTER_SWITCHES, .name = "switches"},
        {COUNTER_PREEMPTIONS, .name = "preemptions"},
    };
    const recording *run = writer->run;
    ARRAY(rate_track) rates = {0};
    array_append(&rates, common, COUNT_OF(common));
    for (size_t i = 0; i < run->counter_names.count; i++)
        array_push(&rates, (rate_track){COUNTER_HARDWARE + i, .name = run->counter_names.items[i]});
    activity found = {0};
    intervals_each(interval, run, thread) {
        activity_place(&found, run, thread, interval);
        array_each(span, &found.spans)
            array_each(rate, &rates)
                add_rate(writer, thread, rate, span, &interval->counters);
    }
    array_each(rate, &rates)
        if (rate->track)
            add_value(writer, rate->track, rate->until_ns, 0);
    activity_free(&found);
    array_free(&rates);
}

static void add_memory(perfetto_writer *writer, uint32_t process)
{
    uint64_t track = 0;
    memory_list sizes =
        intervals_read_memory(writer->run, &writer->run->processes.items[process], NULL);
    array_each(reading, &sizes) {
        if (!overlaps_filter(writer, reading->time_ns, reading->time_ns))
            continue;
        track = track ?: add_counter_track(writer, process_track(writer, process), "rss", "bytes");
        add_value(writer, track, reading->time_ns, (double)reading->resident_bytes);
    }
    array_free(&sizes);
}

static void add_program_counters(perfetto_writer *writer)
{
    map tracks = {0};
    array_each(value, &writer->run->values) {
        if (!writer->chosen->processes[value->process] ||
            !overlaps_filter(writer, value->time_ns, value->time_ns))
            continue;
        uint32_t track =
            map_intern(&tracks, value->process, (uintptr_t)value->name, writer->child_tracks + 1);
        if (track > writer->child_tracks)
            add_counter_track(writer, process_track(writer, value->process), value->name, NULL);
        add_value(writer, track, value->time_ns, value->value);
    }
    map_free(&tracks);
}

void perfetto_add_tracks(perfetto_writer *writer)
{
    const recording *run = writer->run;
    for (uint32_t i = 0; i < run->processes.count; i++) {
        if (!writer->chosen->processes[i])
            continue;
        describe_process(writer, i);
        add_memory(writer, i);
    }
    map objects = wait_objects_index(run);
    array_each(thread, &run->threads) {
        if (!writer->chosen->threads[thread - run->threads.items])
            continue;
        describe_thread(writer, thread);
        add_phases(writer, thread);
        if (cost_has_stream(writer->chosen->cost, STREAM_WAIT))
            add_waits(writer, &objects, thread);
        add_rates(writer, thread);
    }
    map_free(&objects);
    add_program_counters(writer);
}
