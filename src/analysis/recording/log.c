/* Reads a process's files for the first time. It checks each chunk, takes in threads, stacks and
 * markers, and notes where each thread's samples are. Definitions can come after their use, so
 * markers and samples are decoded only once all chunks have been seen. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "analysis/recording/stream_reader.h"
#include "base/macros.h"
#include "format/header.h"

/* What is known of a thread until its process has been read. */
typedef struct {
    uint64_t named_ns;
    bool ended;
    log_extent extent;
} thread_progress;

typedef struct {
    recording *run;
    recording_process *process;
    ARRAY(thread_progress) progress;
    map tids; /* Finds a thread for an observer's file. */

    /* Of the file that is being read. */
    process_loader *file;
    ARRAY(chunk_cursor) later; /* The chunks with markers' records, and trees. */
    byte_buffer bytes;

    /* Of the last RECORD_OWNER. An observer's thread is NULL until its tid is known. */
    recording_thread *thread;
    off_t owner_offset;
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
    return &log->progress.items[thread - log->run->threads.items - log->process->first_thread];
}

static bool is_observed(const log_reader *log)
{
    return log->file->phase_file;
}

/* Makes the thread with this index the current one, and adds it if it is the next. */
static void take_thread(log_reader *log, uint32_t index, uint64_t time_ns)
{
    recording *run = log->run;
    if (index == run->threads.count) {
        array_push(&run->threads, (recording_thread){.process = log->file->index,
                                                     .name = log->process->program,
                                                     .start_ns = time_ns,
                                                     .is_only_observed = is_observed(log)});
        array_push(&log->progress, (thread_progress){0});
        log->process->thread_count++;
    }
    log->thread = index == MAP_ABSENT ? NULL : &run->threads.items[index];
}

static void read_owner(log_reader *log, uint64_t number, uint64_t time_ns)
{
    map *threads = &log->file->threads;
    uint32_t index = is_observed(log) ? map_get(threads, 0, number)
                                      : map_intern(threads, 0, number, log->run->threads.count);
    take_thread(log, index, time_ns);
    if (number == 0 && !is_observed(log))
        log->process->main_thread = index;
}

/* An observer numbers threads in its own way, and may see some that the process did not log. */
static void match_thread(log_reader *log, record_cursor *at, uint64_t time_ns)
{
    int32_t tid = (int32_t)decode_number(&at->fields);
    if (log->thread || records_failed(at))
        return;
    uint32_t index = map_intern(&log->tids, 0, (uint32_t)tid, log->run->threads.count);
    take_thread(log, map_intern(&log->file->threads, 0, at->thread, index), time_ns);
    log->run->threads.items[index].tid = tid;
}

static void read_thread(log_reader *log, record_cursor *at, uint64_t time_ns)
{
    thread_progress *progress = progress_of(log, log->thread);
    uint64_t cpu_ns;
    decoder name;
    if (at->kind == RECORD_THREAD_BEGIN && records_thread_begin(at, &log->thread->tid, &cpu_ns)) {
        log->thread->start_ns = time_ns;
        log->thread->start_cpu_ns = cpu_ns;
    } else if (at->kind == RECORD_THREAD_GOES_ON) {
        log->thread->start_ns = log->thread->tid ? log->thread->start_ns : log->process->start_ns;
        log->thread->tid = (int32_t)decode_number(&at->fields);
    } else if (at->kind == RECORD_THREAD_END) {
        progress->ended = true;
    } else if (time_ns >= progress->named_ns && records_thread_name(at, &name)) {
        log->thread->name = log_intern_name(log->run, name);
        progress->named_ns = time_ns;
    }
}

/* Adds the current record, which ends at `end`, to its thread's segment in this chunk. */
static void index_record(log_reader *log, stream_id stream, const chunk_cursor *chunk,
                         const record_cursor *at, off_t end)
{
    thread_stream *part = &log->thread->streams[stream];
    uint64_t time_ns = log->file->start_ns + at->time_ns;
    stream_segment *last =
        part->segments.count ? &part->segments.items[part->segments.count - 1] : NULL;
    if (!last || last->offset < chunk->offset || last->file != log->file->number ||
        last->owner != at->thread)
        last = array_push(&part->segments, (stream_segment){.offset = log->owner_offset,
                                                            .file = log->file->number,
                                                            .owner = at->thread,
                                                            .first_ns = time_ns});
    last->size = (uint32_t)(end - last->offset);
    last->first_ns = MIN(last->first_ns, time_ns);
    last->last_ns = MAX(last->last_ns, time_ns);
}

static bool is_marker(record_kind kind)
{
    return (kind >= RECORD_PHASE_BEGIN && kind <= RECORD_VALUE) || kind == RECORD_INHERITED_PHASE;
}

static bool describes_thread(record_kind kind)
{
    return (kind >= RECORD_THREAD_BEGIN && kind <= RECORD_THREAD_END) ||
           kind == RECORD_THREAD_GOES_ON;
}

/* For a record that belongs to no stream. */
static void read_description(log_reader *log, record_cursor *at, uint64_t time_ns)
{
    if (at->kind == RECORD_OWNER)
        read_owner(log, at->thread, time_ns);
    else if (at->kind == RECORD_MODULE || at->kind == RECORD_FRAMES)
        stacks_collect(log->file, at);
    else if (at->kind == RECORD_THREAD_BEGIN && is_observed(log))
        match_thread(log, at, time_ns);
    else if (at->kind == RECORD_THREAD_GOES_ON && is_observed(log))
        match_thread(log, at, log->process->start_ns);
    else if (at->kind == RECORD_PROCESS_TOTALS || at->kind == RECORD_PHASE_TOTALS)
        kept_read_totals(log->file, at);
    else if (at->kind == RECORD_THREAD_NAME && is_observed(log) && log->thread &&
             !log->thread->is_only_observed)
        return; /* The observer's may be from before the thread named itself. */
    else if (describes_thread(at->kind) && log->thread)
        read_thread(log, at, time_ns);
    else if (at->kind == RECORD_RATE && log->thread)
        rates_read(log->thread, at, time_ns);
}

static void read_log(log_reader *log, const chunk_cursor *chunk, decoder bytes)
{
    if (kept_skips(log->file, log->process->first_part, bytes))
        return;
    record_cursor at = {.rest = bytes};
    unsigned owners = 0;
    bool has_markers = false;
    off_t end = chunk->offset;
    for (record_kind before = 0; records_next(&at); before = at.kind) {
        uint64_t time_ns = log->file->start_ns + at.time_ns;
        stream_id stream = log->file->all->stream_of_kind[at.kind];
        log->owner_offset = at.kind == RECORD_OWNER ? end : log->owner_offset;
        end = chunk->offset + (at.rest.at - bytes.at);
        owners += at.kind == RECORD_OWNER;
        has_markers |= is_marker(at.kind);
        if (stream == SAMPLE_STREAMS)
            read_description(log, &at, time_ns);
        if (!log->thread) {
            log->file->refers_to_nothing |= stream != SAMPLE_STREAMS;
            continue;
        }
        if (stream == STREAM_CPU && is_observed(log) && !log->thread->is_only_observed)
            continue; /* The observer took it for one that the agent had missed. */
        if (stream != SAMPLE_STREAMS)
            index_record(log, stream, chunk, &at, end);
        /* An observer may see a thread for a moment after its last record. */
        if (records_has_time(at.kind) &&
            !(is_observed(log) && progress_of(log, log->thread)->ended))
            log->thread->end_ns = MAX(log->thread->end_ns, time_ns);
        /* The thread that ends a process logs a last reading for each of the others. */
        bool is_anothers = before == RECORD_OWNER && owners > 1;
        if (records_is_sample(at.kind) || (at.kind == RECORD_COUNTERS && !is_anothers))
            gaps_see_record(log->run, log->thread, &progress_of(log, log->thread)->extent, chunk,
                            time_ns);
    }
    log->file->is_malformed |= records_failed(&at);
    if (has_markers && !is_observed(log))
        array_push(&log->later, *chunk);
}

static void read_markers(log_reader *log, decoder bytes)
{
    record_cursor at = {.rest = bytes};
    for (marker_record raw; records_next(&at);) {
        uint32_t thread = map_get(&log->file->threads, 0, at.thread);
        if (!is_marker(at.kind) || !records_marker(&at, &raw) || thread == MAP_ABSENT)
            continue;
        uint64_t end_ns = log->file->start_ns + at.time_ns;
        uint64_t start_ns = end_ns - MIN(raw.earlier_ns, end_ns);
        if (at.kind == RECORD_PHASE_END && raw.earlier_ns > end_ns)
            markers_shorten(log->file, raw.marker, raw.earlier_ns - end_ns);
        if (at.kind == RECORD_VALUE)
            markers_add_value(log->file, raw.marker, start_ns, raw.value);
        else if (at.kind == RECORD_INHERITED_PHASE)
            array_push(&log->run->threads.items[thread].inherited,
                       (recording_inherited){start_ns, markers_phase(log->file, raw.marker)});
        else
            array_push(&log->run->threads.items[thread].instances,
                       (recording_instance){start_ns, end_ns, markers_phase(log->file, raw.marker),
                                            .open = at.kind == RECORD_PHASE_BEGIN});
    }
    log->file->is_malformed |= records_failed(&at);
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

/* The observer logs a reading of any thread that has run. Without events, though, one can begin or
 * end between two of its visits. */
static bool never_ran(const recording_process *process, const recording_thread *thread, bool ended)
{
    bool may_be_missed = process->notes & NOTE_NO_SOURCE && (ended || thread->is_only_observed);
    return process->flags & PROCESS_OUTSIDE && !thread->streams[STREAM_CPU].segments.count &&
           !may_be_missed && !process->damaged && !process->lost &&
           !(process->notes & (NOTE_NO_SPACE | NOTE_NO_DESCRIPTORS));
}

static void finish_threads(log_reader *log)
{
    recording *run = log->run;
    recording_process *process = log->process;
    for (size_t i = process->first_thread; i < run->threads.count; i++)
        process->end_ns = MAX(process->end_ns, run->threads.items[i].end_ns);
    for (size_t i = process->first_thread; i < run->threads.count; i++) {
        recording_thread *thread = &run->threads.items[i];
        const thread_progress *progress = progress_of(log, thread);
        if (!progress->ended)
            thread->end_ns = process->end_ns;
        thread->never_ran = never_ran(process, thread, progress->ended);
        markers_match_instances(run, thread);
        gaps_settle(process, thread, &progress->extent, progress->ended);
    }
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

static process_loader *add_file(loader *all, uint32_t index, const char *name, uint64_t start_ns)
{
    process_loader *file = memory_allocate(1, sizeof *file);
    *file = (process_loader){all,
                             all->run,
                             index,
                             &all->run->processes.items[index],
                             name,
                             all->files.count,
                             .start_ns = start_ns,
                             .copy = kept_copy_of(all, name)};
    array_push(&all->files, file);
    counter_sets_match(file);
    return file;
}

/* `chunks` is how many the file's header says that it has. */
static void read_file(log_reader *log, process_loader *file, uint32_t chunks)
{
    chunk_walk walk = {.file = loader_descriptor(file)};
    if (file->copy) {
        walk = (chunk_walk){walk.file, file->copy->start, .limit = file->copy->end,
                            .damaged = file->copy->is_damaged};
        chunks = 0;
    }
    log->file = file;
    log->later.count = 0;
    for (chunk_cursor chunk; chunks_next(&walk, false, &chunk);) {
        if (chunk.kind == CHUNK_LOG)
            read_log(log, &chunk, process_file_read_chunk(&walk, &chunk, &log->bytes));
        else if (chunk.kind == CHUNK_MARKER && !is_observed(log))
            log_collect_definitions(file, chunk.kind,
                                    process_file_read_chunk(&walk, &chunk, &log->bytes));
        else if (chunk.kind == CHUNK_TREE && log->run->sections_only)
            array_push(&log->later, chunk);
    }
    kept_settle(file);
    markers_define(file);
    stacks_define_frames(file, false);
    array_each(chunk, &log->later) {
        if (chunk->kind == CHUNK_LOG)
            read_markers(log, process_file_read_again(walk.file, chunk->offset, chunk->verified,
                                                      &log->bytes));
        else if (chunk->committed << 32)
            read_tree(file, process_file_read_chunk(&walk, chunk, &log->bytes));
    }
    file->is_malformed |= walk.damaged || walk.started < chunks;
}

/* Returns NULL if the process has no such file. Its times count from the process's start. */
static process_loader *read_observed(log_reader *log, process_loader *own)
{
    recording *run = log->run;
    char name[NAME_MAX + sizeof OBSERVED_FILE_SUFFIX];
    process_file_name_observed(own->name, name, sizeof name);
    if (faccessat(own->all->directory, name, F_OK, 0))
        return NULL;
    process_header header;
    bool locked;
    header_state state =
        process_file_read_header(own->all->directory, name, &header, &locked, &(failure){""});
    own->is_malformed |= state == HEADER_BAD || state == HEADER_PARTIAL;
    if (state == HEADER_BAD || state == HEADER_UNWRITTEN)
        return NULL;

    process_loader *file =
        add_file(own->all, own->index, arena_string(&run->memory, name), own->start_ns);
    file->phase_file = own;
    run->streams[STREAM_WAIT].is_recorded = true;
    file->may_lack_definitions = locked || (checked_get(&header.notes) & NOTE_NO_SPACE);
    /* Of two threads with one tid, the later is found. */
    for (size_t i = run->threads.count; i-- > log->process->first_thread;)
        map_intern(&log->tids, 0, (uint32_t)run->threads.items[i].tid, i);
    read_file(log, file, checked_get(&header.chunks));
    return file;
}

static bool is_damaged(const process_loader *file)
{
    return file->is_malformed || (file->refers_to_nothing && !file->may_lack_definitions);
}

void log_load(loader *all, uint32_t index)
{
    recording *run = all->run;
    recording_process *process = &run->processes.items[index];
    log_reader log = {.run = run, .process = process};
    process->first_thread = run->threads.count;

    process_loader *own =
        add_file(all, index, process->file, process->start_ns - process->skipped_ns);
    own->has_sample_counters = process->flags & PROCESS_SAMPLE_COUNTERS;
    own->may_lack_definitions = process->ended == ENDED_RUNNING || (process->notes & NOTE_NO_SPACE);
    read_file(&log, own, process->chunks);
    const process_loader *observed = read_observed(&log, own);
    streams_survey(run, process);
    process->damaged |= is_damaged(own) || (observed && is_damaged(observed));
    finish_threads(&log);

    array_free(&log.later);
    array_free(&log.bytes);
    array_free(&log.progress);
    map_free(&log.tids);
}
