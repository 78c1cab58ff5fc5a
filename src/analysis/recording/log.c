/* Reads one process's records. Definitions can come after their use, so it takes two passes. */
#include <string.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"

/* What is known of a thread until its process has been read. */
typedef struct {
    uint64_t named_ns;
    bool ended;
    log_extent extent;
} thread_progress;

typedef struct {
    process_loader load;
    ARRAY(chunk_cursor) logs; /* And trees. */
    ARRAY(thread_progress) progress;
    recording_thread *thread; /* Of the last RECORD_OWNER. */
    byte_buffer bytes;
} log_reader;

const char *log_intern_name(recording *run, decoder bytes)
{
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

static void read_owner(log_reader *log, uint64_t number, uint64_t time_ns)
{
    recording *run = log->load.run;
    recording_process *process = log->load.process;
    uint32_t index = map_intern(&log->load.threads, 0, number, run->threads.count);
    if (index == run->threads.count) {
        array_push(&run->threads, (recording_thread){.process = log->load.index,
                                                     .name = process->program,
                                                     .start_ns = time_ns});
        array_push(&log->progress, (thread_progress){0});
        process->thread_count++;
    }
    if (number == 0)
        process->main_thread = index;
    log->thread = &run->threads.items[index];
}

static void read_thread(log_reader *log, record_cursor *at, uint64_t time_ns)
{
    thread_progress *progress = progress_of(log, log->thread);
    uint64_t cpu_ns;
    decoder name;
    if (at->kind == RECORD_THREAD_BEGIN && records_thread_begin(at, &log->thread->tid, &cpu_ns)) {
        log->thread->start_ns = time_ns;
        log->thread->start_cpu_ns = cpu_ns;
    } else if (at->kind == RECORD_THREAD_END) {
        progress->ended = true;
    } else if (time_ns >= progress->named_ns && records_thread_name(at, &name)) {
        log->thread->name = log_intern_name(log->load.run, name);
        progress->named_ns = time_ns;
    }
}

static void read_sample(log_reader *log, record_cursor *at, uint64_t time_ns)
{
    sample_record raw;
    records_sample(at, &raw);
    bool has_counters = log->load.process->flags & PROCESS_SAMPLE_COUNTERS;
    counters_handle counters = has_counters ? counter_sets_read(&log->load, at) : 0;
    if (!records_failed(at))
        array_push(&log->thread->samples,
                   (recording_sample){time_ns, (double)raw.cost,
                                      stacks_leaf(&log->load, raw.callers, raw.module, raw.address),
                                      markers_phase(&log->load, raw.phase), counters,
                                      (uint16_t)raw.cpu, at->kind - RECORD_EVENT_SAMPLE});
}

static void read_marker(log_reader *log, record_cursor *at, uint64_t time_ns)
{
    marker_record raw;
    if (!records_marker(at, &raw))
        return;
    uint64_t start_ns = time_ns - MIN(raw.earlier_ns, time_ns);
    if (at->kind == RECORD_VALUE)
        markers_add_value(&log->load, raw.marker, start_ns, raw.value);
    else
        array_push(&log->thread->instances,
                   (recording_instance){start_ns, time_ns, markers_phase(&log->load, raw.marker),
                                        .open = at->kind == RECORD_PHASE_BEGIN});
}

static void read_event(log_reader *log, record_cursor *at)
{
    uint64_t time_ns = log->load.process->start_ns + at->time_ns, bytes;
    if (at->kind == RECORD_OWNER)
        read_owner(log, at->thread, time_ns);
    else if (at->kind >= RECORD_THREAD_BEGIN && at->kind <= RECORD_THREAD_END)
        read_thread(log, at, time_ns);
    else if (records_is_sample(at->kind))
        read_sample(log, at, time_ns);
    else if (at->kind >= RECORD_PHASE_BEGIN && at->kind <= RECORD_VALUE)
        read_marker(log, at, time_ns);
    else if (at->kind == RECORD_MEMORY && records_memory(at, &bytes))
        array_push(&log->load.process->memory, (recording_memory){time_ns, bytes});
    else if (at->kind == RECORD_RATE)
        rates_read(log->thread, at, time_ns);
    else if (at->kind == RECORD_COUNTERS)
        array_push(&log->thread->intervals,
                   (recording_interval){0, time_ns, counter_sets_read(&log->load, at)});
    if (records_has_time(at->kind))
        log->thread->end_ns = MAX(log->thread->end_ns, time_ns);
}

static void read_events(log_reader *log, int file, const chunk_cursor *chunk)
{
    record_cursor at = {
        .rest = process_file_read_again(file, chunk->offset, chunk->verified, &log->bytes)};
    unsigned owners = 0;
    for (record_kind before = 0; records_next(&at); before = at.kind) {
        read_event(log, &at);
        owners += at.kind == RECORD_OWNER;
        /* The thread that ends a process logs a last reading for each of the others. */
        bool is_anothers = before == RECORD_OWNER && owners > 1;
        if (records_is_sample(at.kind) || (at.kind == RECORD_COUNTERS && !is_anothers))
            gaps_see_record(log->load.run, log->thread, &progress_of(log, log->thread)->extent,
                            chunk, log->load.process->start_ns + at.time_ns);
    }
    log->load.process->damaged |= records_failed(&at);
}

void log_collect_definitions(process_loader *load, chunk_kind kind, decoder bytes)
{
    if (kind == CHUNK_MARKER && bytes.at < bytes.end)
        array_append(&load->pending_markers, bytes.at, 1);
    for (record_cursor at = {bytes, .has_owner = true}; kind == CHUNK_LOG && records_next(&at);)
        stacks_collect(load, &at);
}

static void add_section(const section *leaf, void *context)
{
    process_loader *load = context;
    recording_section merged = {load->index, *leaf};
    merged.leaf.module = stacks_module(load, leaf->module);
    array_push(&load->run->sections, merged);
}

static void read_tree(process_loader *load, decoder bytes)
{
    const section_tree *tree = (const section_tree *)bytes.at;
    if (section_tree_is_valid(tree, bytes.end - bytes.at))
        section_tree_visit(tree, add_section, load);
    else
        load->process->damaged = true;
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
        const thread_progress *progress = progress_of(log, thread);
        if (!progress->ended)
            thread->end_ns = process->end_ns;
        order_thread(thread);
        markers_match_instances(run, thread);
        gaps_settle(process, thread, &progress->extent, progress->ended);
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
    array_free(&load->pending_frames);
    array_free(&load->frame_bytes);
}

static void free_reader(log_reader *log)
{
    process_loader_free(&log->load);
    array_free(&log->logs);
    array_free(&log->bytes);
    array_free(&log->progress);
}

void log_load(loader *all, uint32_t index)
{
    recording *run = all->run;
    recording_process *process = &run->processes.items[index];
    chunk_walk walk = {.file = process_file_open(all->directory, process->file)};
    log_reader log = {.load = {.all = all, .run = run, .index = index, .process = process}};
    process->first_thread = run->threads.count;

    counter_sets_match(&log.load);
    for (chunk_cursor chunk; chunks_next(&walk, false, &chunk);) {
        if (chunk.kind == CHUNK_LOG || chunk.kind == CHUNK_MARKER)
            log_collect_definitions(&log.load, chunk.kind,
                                    process_file_read_chunk(&walk, &chunk, &log.bytes));
        if (chunk.kind == CHUNK_LOG || (chunk.kind == CHUNK_TREE && run->sections_only))
            array_push(&log.logs, chunk);
    }
    markers_define(&log.load);
    stacks_define_frames(&log.load, false);
    array_each(chunk, &log.logs) {
        if (chunk->kind == CHUNK_LOG)
            read_events(&log, walk.file, chunk);
        else if (chunk->committed << 32)
            read_tree(&log.load, process_file_read_chunk(&walk, chunk, &log.bytes));
    }

    /* A running process may have defined something in a chunk after that chunk was read, and one
     * that ran out of space may have had no room to. */
    bool may_lack_definitions = process->ended == ENDED_RUNNING || (process->notes & NOTE_NO_SPACE);
    process->damaged |= walk.damaged || walk.started < process->chunks ||
                        (log.load.refers_to_nothing && !may_lack_definitions);
    finish_threads(&log);
    free_reader(&log);
    if (walk.file >= 0)
        close(walk.file);
}
