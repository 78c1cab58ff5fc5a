/* Reads one process's records. Definitions can come after their use, so it takes two passes. */
#include <string.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"

/* What is known of a thread until its process has been read. */
typedef struct {
    uint64_t named_ns;
    bool ended;
} thread_progress;

typedef struct {
    process_loader load;
    ARRAY(decoder) frame_records;
    ARRAY(thread_progress) progress;

    /* These start anew with each RECORD_OWNER. */
    recording_thread *thread;
    uint64_t time_ns;
    uint64_t last_costs[SAMPLE_KERNEL_TICK + 1];
} log_reader;

typedef void record_reader(log_reader *log, record_kind kind, decoder *fields);

const char *log_decode_name(recording *run, decoder *fields)
{
    decoder bytes = decode_string(fields);
    size_t length = bytes.end - bytes.at;
    char *copy = memcpy(memory_allocate(length + 1, 1), bytes.at, length);
    const char *name = string_pool_intern(&run->strings, copy);
    free(copy);
    return name;
}

static thread_progress *progress_of(log_reader *log, const recording_thread *thread)
{
    size_t index = thread - log->load.run->threads.items;
    return &log->progress.items[index - log->load.process->first_thread];
}

static uint64_t read_time(log_reader *log, decoder *fields)
{
    log->time_ns += decode_number(fields);
    log->thread->end_ns = MAX(log->thread->end_ns, log->time_ns);
    return log->time_ns;
}

static void read_owner(log_reader *log, record_kind kind, decoder *fields)
{
    (void)kind;
    recording *run = log->load.run;
    recording_process *process = log->load.process;
    uint64_t number = decode_number(fields);
    log->time_ns = process->start_ns + decode_number(fields);
    memset(log->last_costs, 0, sizeof log->last_costs);

    uint32_t index = map_intern(&log->load.threads, 0, number, run->threads.count);
    if (index == run->threads.count) {
        array_push(&run->threads, (recording_thread){.process = log->load.index,
                                                     .name = process->program,
                                                     .start_ns = log->time_ns});
        array_push(&log->progress, (thread_progress){0});
        process->thread_count++;
    }
    if (number == 0)
        process->main_thread = index;
    log->thread = &run->threads.items[index];
}

static void read_thread(log_reader *log, record_kind kind, decoder *fields)
{
    thread_progress *progress = progress_of(log, log->thread);
    if (kind == RECORD_THREAD_BEGIN) {
        log->thread->start_ns = read_time(log, fields);
        log->thread->tid = (int32_t)decode_number(fields);
        log->thread->startup_cost = (double)decode_number(fields);
    } else if (kind == RECORD_THREAD_END) {
        read_time(log, fields);
        progress->ended = true;
    } else if (log->time_ns >= progress->named_ns) {
        log->thread->name = log_decode_name(log->load.run, fields);
        progress->named_ns = log->time_ns;
    }
}

static void read_sample(log_reader *log, record_kind kind, decoder *fields)
{
    recording_sample sample = {.time_ns = read_time(log, fields),
                               .kind = kind - RECORD_EVENT_SAMPLE};
    uint64_t callers = decode_number(fields), module = decode_number(fields);
    uint64_t address = decode_number(fields);
    sample.cpu = (uint16_t)decode_number(fields);
    sample.phase = markers_phase(&log->load, decode_number(fields));
    uint64_t *cost = &log->last_costs[sample.kind];
    *cost = decode_number(fields) ?: *cost;
    sample.cost = (double)*cost;
    if (log->load.process->flags & PROCESS_SAMPLE_COUNTERS)
        sample.counters = counter_sets_read(&log->load, fields);
    if (fields->failed)
        return;
    sample.stack = stacks_leaf(&log->load, callers, module, address);
    array_push(&log->thread->samples, sample);
}

static void read_measurement(log_reader *log, record_kind kind, decoder *fields)
{
    uint64_t time_ns = read_time(log, fields);
    if (kind == RECORD_COUNTERS) {
        recording_interval interval = {0, time_ns, counter_sets_read(&log->load, fields)};
        if (!fields->failed)
            array_push(&log->thread->intervals, interval);
    } else {
        recording_memory point = {time_ns, decode_number(fields) * 1024};
        if (!fields->failed)
            array_push(&log->load.process->memory, point);
    }
}

static void read_marker(log_reader *log, record_kind kind, decoder *fields)
{
    uint64_t time_ns = read_time(log, fields), number = decode_number(fields);
    uint64_t earlier_ns = kind == RECORD_PHASE_BEGIN ? 0 : decode_number(fields);
    uint64_t bits = kind == RECORD_VALUE ? decode_number(fields) : 0;
    uint64_t start_ns = time_ns - MIN(earlier_ns, time_ns);
    if (fields->failed)
        return;
    if (kind == RECORD_VALUE)
        markers_add_value(&log->load, number, start_ns, bits);
    else
        array_push(&log->thread->instances,
                   (recording_instance){start_ns, time_ns, markers_phase(&log->load, number),
                                        .open = kind == RECORD_PHASE_BEGIN});
}

static void read_definition(log_reader *log, record_kind kind, decoder *fields)
{
    if (kind == RECORD_MODULE)
        stacks_define_module(&log->load, fields);
    else if (kind == RECORD_FRAMES)
        array_push(&log->frame_records, *fields);
}

static void read_event(log_reader *log, record_kind kind, decoder *fields)
{
    static record_reader *const readers[] = {
        [RECORD_OWNER] = read_owner,          [RECORD_THREAD_BEGIN] = read_thread,
        [RECORD_THREAD_NAME] = read_thread,   [RECORD_THREAD_END] = read_thread,
        [RECORD_EVENT_SAMPLE] = read_sample,  [RECORD_USER_SAMPLE] = read_sample,
        [RECORD_KERNEL_SAMPLE] = read_sample, [RECORD_COUNTERS] = read_measurement,
        [RECORD_MEMORY] = read_measurement,   [RECORD_PHASE_BEGIN] = read_marker,
        [RECORD_PHASE_END] = read_marker,     [RECORD_VALUE] = read_marker,
    };
    if ((size_t)kind >= COUNT_OF(readers) || !readers[kind])
        return;
    if (log->thread || kind == RECORD_OWNER)
        readers[kind](log, kind, fields);
    else
        fields->failed = true;
}

static void read_records(log_reader *log, const process_file *file, record_reader *read)
{
    array_each(chunk, &file->chunks) {
        decoder in = {chunk->payload, chunk->payload + chunk->size, false};
        log->thread = NULL;
        while (chunk->kind == CHUNK_LOG && in.at < in.end && !in.failed) {
            record_kind kind = *in.at++;
            decoder fields = decode_string(&in);
            if (!in.failed)
                read(log, kind, &fields);
            in.failed |= fields.failed;
        }
        log->load.process->damaged |= in.failed;
    }
}

static void add_section(const section *leaf, void *context)
{
    process_loader *load = context;
    recording_section merged = {load->index, *leaf};
    merged.leaf.module = stacks_module(load, leaf->module);
    array_push(&load->run->sections, merged);
}

static void read_trees(process_loader *load, const process_file *file)
{
    array_each(chunk, &file->chunks) {
        const section_tree *tree = (const section_tree *)chunk->payload;
        if (chunk->kind == CHUNK_TREE && section_tree_is_valid(tree, chunk->size))
            section_tree_visit(tree, add_section, load);
        else
            load->process->damaged |= chunk->kind == CHUNK_TREE;
    }
}

static int compare_samples(const void *left, const void *right)
{
    const recording_sample *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static int compare_intervals(const void *left, const void *right)
{
    const recording_interval *a = left, *b = right;
    return COMPARE(a->end_ns, b->end_ns);
}

static int compare_memory(const void *left, const void *right)
{
    const recording_memory *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static void order_thread(recording_thread *thread)
{
    for (size_t i = 1; i < thread->samples.count; i++) {
        if (thread->samples.items[i].time_ns < thread->samples.items[i - 1].time_ns) {
            array_sort(&thread->samples, compare_samples);
            break;
        }
    }
    array_sort(&thread->intervals, compare_intervals);
    uint64_t start_ns = thread->start_ns;
    array_each(interval, &thread->intervals) {
        interval->start_ns = MIN(start_ns, interval->end_ns);
        start_ns = interval->end_ns;
    }
}

static void finish_threads(log_reader *log)
{
    recording *run = log->load.run;
    recording_process *process = log->load.process;
    for (size_t i = process->first_thread; i < run->threads.count; i++)
        process->end_ns = MAX(process->end_ns, run->threads.items[i].end_ns);
    for (size_t i = process->first_thread; i < run->threads.count; i++) {
        recording_thread *thread = &run->threads.items[i];
        if (!progress_of(log, thread)->ended)
            thread->end_ns = process->end_ns;
        order_thread(thread);
        markers_match_instances(run, thread);
        /* What follows the last sample may be lost, and must not pass for sleep. */
        if (process->damaged && thread->samples.count)
            thread->end_ns = thread->samples.items[thread->samples.count - 1].time_ns;
    }
    array_sort(&process->memory, compare_memory);
}

void process_loader_free(process_loader *load)
{
    map *maps[] = {&load->threads, &load->modules, &load->frames, &load->phases, &load->counters};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    array_free(&load->counter_names);
    array_free(&load->early_frames);
}

static void free_reader(log_reader *log)
{
    process_loader_free(&log->load);
    array_free(&log->frame_records);
    array_free(&log->progress);
}

void log_load(loader *all, uint32_t index)
{
    recording *run = all->run;
    recording_process *process = &run->processes.items[index];
    process_file file = process_file_read(all->directory, process->file, run->sections_only);
    log_reader log = {.load = {.all = all, .run = run, .index = index, .process = process}};
    process->first_thread = run->threads.count;

    counter_sets_match(&log.load);
    read_records(&log, &file, read_definition);
    markers_define(&log.load, &file);
    stacks_define_frames(&log.load, log.frame_records.items, log.frame_records.count);
    read_records(&log, &file, read_event);
    read_trees(&log.load, &file);

    /* A running process may have defined something in a chunk after that chunk was read, and one
     * that ran out of space may have had no room to. */
    bool may_lack_definitions = process->ended == ENDED_RUNNING || (process->notes & NOTE_NO_SPACE);
    process->damaged |= file.damaged || file.started < process->chunks ||
                        (log.load.refers_to_nothing && !may_lack_definitions);
    finish_threads(&log);
    free_reader(&log);
    process_file_free(&file);
}
