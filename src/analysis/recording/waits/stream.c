#include "analysis/recording/waits/stream.h"

#include "analysis/recording/loader.h"
#include "base/macros.h"

/* Looks that found this much less than a thread slept say too little about the rest. */
static const double largest_scale = 4;

const char *wait_reason_name(wait_reason reason)
{
    static const char *const names[WAIT_REASONS] = {"other",   "lock", "condition", "sleep", "file",
                                                    "network", "pipe", "poll",      "child", "cpu"};
    return names[reason];
}

static bool decode_sample(record_cursor *at, sample_record *raw, recording_sample *sample)
{
    decoder *in = &at->fields;
    *raw = (sample_record){0};
    raw->callers = decode_number(in);
    raw->module = decode_number(in);
    raw->address = decode_number(in);
    sample->duration_ns = decode_number(in);
    raw->cost = decode_number(in);
    wait_detail detail = {0};
    detail.looks = decode_number(in);
    uint64_t reason = decode_number(in);
    detail.reason = reason < WAIT_REASONS ? reason : WAIT_OTHER;
    detail.object = decode_number(in);
    detail.holder = decode_number(in);
    sample->detail = detail.bits;
    return !in->failed;
}

static void decode_object(stream_reader *reader, record_cursor *at, uint64_t time_ns)
{
    (void)time_ns;
    process_loader *file = reader->file;
    uint64_t number = decode_number(&at->fields), module = decode_number(&at->fields);
    uint64_t address = decode_number(&at->fields);
    decoder path = decode_string(&at->fields);
    if (records_failed(at) || file->all->is_complete)
        return;
    recording_wait_object object = {file->index, (uint32_t)number, {address, RECORDING_NONE}, NULL};
    if (!address)
        object.path = log_intern_name(file->run, path);
    else if (module)
        object.lock.module = stacks_module(file, module);
    array_push(&file->run->wait_objects, object);
}

typedef struct {
    double sighted_ns, slept_ns; /* What first sights stand for, and what was slept before them. */
    double counted_ns;           /* The rest of the waits, and those for a CPU. */
    double current_ns;           /* The length of the last wait so far. */
} wait_sums;

static void add_sample(recording_thread *thread, wait_sums *sums, const recording_sample *sample)
{
    wait_detail detail = wait_detail_of(sample);
    if (!detail.looks) {
        sums->sighted_ns += (double)sample->duration_ns;
        sums->slept_ns += sample->cost;
        sums->current_ns = 0;
        return;
    }
    sums->counted_ns += sample->cost;
    *(detail.reason == WAIT_CPU ? &thread->waits.queued_ns : &sums->current_ns) += sample->cost;
    thread->waits.longest_ns = MAX(thread->waits.longest_ns, sums->current_ns);
}

/* Whatever of its life a thread was not on a CPU, it waited. */
static void calibrate_thread(const recording *run, recording_thread *thread)
{
    wait_sums sums = {0};
    stream_reader reader = {.run = run, .thread = thread, .stream = STREAM_WAIT};
    while (stream_reader_next_raw(&reader))
        array_each(sample, &reader.samples)
            if (recording_sample_clip(sample, thread->start_ns, thread->end_ns))
                add_sample(thread, &sums, sample);
    stream_reader_close(&reader);

    double sight_scale =
        sums.sighted_ns > 0 ? MIN(sums.slept_ns / sums.sighted_ns, largest_scale) : 0;
    double seen_ns = sums.sighted_ns * sight_scale + sums.counted_ns;
    double life_ns = (double)thread->end_ns - (double)thread->start_ns;
    /* Nothing tells how much of it fell in a pause. */
    bool is_counted = (thread->readings || thread->never_ran) && !thread->gaps.count &&
                      !(run->processes.items[thread->process].notes & NOTE_WAS_PAUSED);
    double off_ns = is_counted ? MAX(life_ns - thread->cpu_ns, 0) : seen_ns;
    thread->waits.scale = seen_ns > off_ns ? off_ns / seen_ns : 1;
    thread->waits.sight_scale = sight_scale * thread->waits.scale;

    thread_totals *totals = &thread->streams[STREAM_WAIT].totals;
    *totals = (thread_totals){.is_counted = is_counted, .sampled = MIN(seen_ns, off_ns)};
    unsampled_add_cause(&totals->unsampled, CAUSE_BETWEEN_LOOKS, off_ns - totals->sampled, 0);
}

static void calibrate(recording *run)
{
    run->streams[STREAM_WAIT] =
        (recording_stream){.is_recorded = !run->sections_only, .unit = UNIT_NANOSECONDS};
    array_each(thread, &run->threads)
        calibrate_thread(run, thread);
}

/* The index after the last instance that comes no later than this phase and start. */
static size_t instance_after(const recording_thread *thread, uint32_t phase, uint64_t start_ns)
{
    size_t low = 0, high = thread->instances.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const recording_instance *at = &thread->instances.items[middle];
        if (at->phase < phase || (at->phase == phase && at->start_ns <= start_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t inherited_phase_at(const recording_thread *thread, uint64_t time_ns)
{
    recording_inherited last = {0};
    array_each(change, &thread->inherited)
        if (change->start_ns <= time_ns && change->start_ns >= last.start_ns)
            last = *change;
    return last.phase;
}

/* A child comes after its parent, so the last phase that is open is the innermost. */
static uint32_t own_phase_at(const recording_thread *thread, uint64_t time_ns)
{
    const recording_instance *instances = thread->instances.items;
    uint32_t found = 0;
    for (size_t first = 0; first < thread->instances.count;) {
        uint32_t phase = instances[first].phase;
        size_t after = instance_after(thread, phase, time_ns);
        if (after > first && instances[after - 1].end_ns >= time_ns)
            found = phase;
        first = instance_after(thread, phase, UINT64_MAX);
    }
    return found ?: inherited_phase_at(thread, time_ns);
}

static uint32_t phase_at(const recording *run, const recording_thread *thread, uint64_t time_ns)
{
    uint32_t own = own_phase_at(thread, time_ns);
    uint32_t main = run->processes.items[thread->process].main_thread;
    return own || main == RECORDING_NONE ? own : own_phase_at(&run->threads.items[main], time_ns);
}

/* A record can stand for many looks. Each gets a sample, at even steps. */
static void add_looks(const stream_reader *reader, recording_sample whole, sample_list *looks)
{
    const recording_thread *thread = reader->thread;
    uint64_t count = wait_detail_of(&whole).looks, start_ns = whole.time_ns - whole.duration_ns;
    double cost = count ? whole.cost * thread->waits.scale
                        : (double)whole.duration_ns * thread->waits.sight_scale;
    count = MIN(MAX(count, 1), whole.duration_ns);
    for (uint64_t i = 1, last_ns = start_ns; i <= count && cost > 0; i++) {
        recording_sample *look = array_push(looks, whole);
        look->time_ns = i == count ? whole.time_ns : start_ns + whole.duration_ns / count * i;
        look->duration_ns = look->time_ns - last_ns;
        look->cost = cost / (double)count;
        look->phase = phase_at(reader->run, thread, look->time_ns);
        last_ns = look->time_ns;
    }
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(((const recording_sample *)left)->time_ns,
                   ((const recording_sample *)right)->time_ns);
}

static void scale(stream_reader *reader)
{
    sample_list looks = {0};
    array_each(sample, &reader->samples)
        if (recording_sample_clip(sample, reader->thread->start_ns, reader->thread->end_ns))
            add_looks(reader, *sample, &looks);
    array_sort(&looks, compare_times);
    array_free(&reader->samples);
    reader->samples = looks;
}

const stream_type wait_stream = {
    .name = "wait",
    .sample_kinds = 1 << RECORD_WAIT,
    .other_kinds = 1 << RECORD_WAIT_OBJECT,
    .decode_sample = decode_sample,
    .decode_other = decode_object,
    .calibrate = calibrate,
    .scale = scale,
};
