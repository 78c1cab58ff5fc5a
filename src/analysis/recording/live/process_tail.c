/* Threads write to their chunks while those are read, so a record can name a stack, a module or a
 * phase from a part of the file that this poll has already passed. It then waits for the next. */
#include "analysis/recording/live/process_tail.h"

#include <unistd.h>

#include "analysis/recording/cpu/stream.h"
#include "base/macros.h"

/* A thread fills in a reserved chunk within microseconds. After this many polls it never will. */
enum { MOST_WAITS = 5 };

/* Each thread writes two logs. */
enum { LOG_OF_SAMPLES, LOG_OF_MARKERS };

/* A chunk that may grow, or that has records left to read. */
typedef struct open_chunk {
    chunk_cursor chunk;
    uint64_t order;    /* Higher for one that was started later. */
    bool is_final;     /* It will not grow any more. */
    uint32_t consumed; /* How many bytes of its records have been handed over. */
    record_cursor records;
    uint32_t owners; /* How many RECORD_OWNER it has had. */
    uint32_t thread;
    uint32_t log; /* Its place in `newest_chunks`; or RECORDING_NONE. */
} open_chunk;

typedef struct {
    uint32_t thread;
    int64_t time_ns;
    counter_set set;
} thread_reading;

typedef struct {
    process_tail *tail;
    bool is_running;
    const recording_cost *cost;
    sample_taker *take;
    void *context;
    byte_buffer bytes;
    ARRAY(thread_reading) last_readings; /* Held back until the end of the poll. */
} poll_state;

process_tail *process_tail_new(loader *all, uint32_t process, int64_t origin_ns)
{
    process_tail *tail = memory_allocate(1, sizeof *tail);
    *tail = (process_tail){{.all = all, .run = all->run, .index = process}, .origin_ns = origin_ns};
    return tail;
}

void process_tail_free(process_tail *tail)
{
    process_loader_free(&tail->load);
    array_free(&tail->chunks);
    array_free(&tail->newest_chunks);
    array_free(&tail->orders);
    free(tail);
}

static int compare_orders(const void *left, const void *right)
{
    return COMPARE(((const open_chunk *)left)->order, ((const open_chunk *)right)->order);
}

/* A file that keeps only the latest stretch can have a new chunk anywhere. */
static void find_reused_chunks(poll_state *poll)
{
    process_tail *tail = poll->tail;
    process_header header = {0};
    (void)!pread(tail->walk.file, &header, sizeof header, 0);
    uint64_t newest = checked_get(&header.newest_part);
    tail->walk.next = 0;
    for (chunk_cursor chunk; chunks_next(&tail->walk, false, &chunk);) {
        uint64_t order = chunk.kind == CHUNK_LOG
                             ? parts_read_label(tail->walk.file, chunk.offset).serial
                             : chunk.kind == CHUNK_MARKER;
        uint64_t *known = array_slot(&tail->orders, chunk.offset / CHUNK_ALIGNMENT);
        if (!order || order == *known || !(uint32_t)chunk.committed)
            continue;
        *known = order;
        chunk_cursor trial = chunk;
        if (chunk.kind != CHUNK_LOG ||
            !kept_skips(&tail->load, newest - MIN(PARTS_PER_STRETCH, newest),
                        process_file_read_chunk(&tail->walk, &trial, &poll->bytes)))
            array_push(&tail->chunks, (open_chunk){chunk, order, .log = RECORDING_NONE});
    }
    size_t kept = 0;
    array_each(open, &tail->chunks)
        if (open->order == tail->orders.items[open->chunk.offset / CHUNK_ALIGNMENT])
            tail->chunks.items[kept++] = *open;
    tail->chunks.count = kept;
    array_sort(&tail->chunks, compare_orders);
}

static void find_chunks(process_tail *tail, bool is_running)
{
    chunk_cursor chunk;
    while (chunks_next(&tail->walk, is_running && tail->waits < MOST_WAITS, &chunk)) {
        tail->waits = 0;
        if (chunk.kind == CHUNK_LOG || chunk.kind == CHUNK_MARKER)
            array_push(&tail->chunks, (open_chunk){chunk, chunk.offset, .log = RECORDING_NONE});
    }
    tail->waits += lseek(tail->walk.file, 0, SEEK_END) > tail->walk.next;
}

/* A log's chunk stops growing when the log starts another. */
static void read_definitions(poll_state *poll, open_chunk *open)
{
    process_tail *tail = poll->tail;
    chunk_cursor *chunk = &open->chunk;
    if (open->is_final)
        return;
    open->is_final =
        open->log != RECORDING_NONE && tail->newest_chunks.items[open->log] > open->order;
    chunks_refresh(&tail->walk, chunk);
    decoder bytes = process_file_read_chunk(&tail->walk, chunk, &poll->bytes);
    log_collect_definitions(&tail->load, chunk->kind, bytes);
    open->is_final |= bytes.failed || (chunk->kind == CHUNK_MARKER && chunk->verified);
    if (chunk->kind == CHUNK_MARKER)
        open->consumed = chunk->verified;
}

static void read_owner(process_tail *tail, open_chunk *open)
{
    recording *run = tail->load.run;
    open->thread = map_intern(&tail->load.threads, 0, open->records.thread, run->threads.count);
    open->owners++;
    if (open->records.thread == 0)
        tail->load.process->main_thread = open->thread;
    if (open->thread < run->threads.count)
        return;
    recording_thread *thread =
        array_push(&run->threads, (recording_thread){.process = tail->load.index,
                                                     .name = tail->load.process->program});
    thread->cpu.sums = cpu_stream_empty_sums(run, thread);
}

static void note_log(process_tail *tail, open_chunk *open, uint32_t which)
{
    open->log = map_intern(&tail->load.threads, 1 + which, open->thread, tail->newest_chunks.count);
    uint64_t *newest = array_slot(&tail->newest_chunks, open->log);
    *newest = MAX(*newest, open->order);
}

static bool is_defined(const map *numbers, uint64_t number)
{
    return !number || map_get(numbers, 0, number) != MAP_ABSENT;
}

/* Returns false if the sample names a stack, module or phase that has not been read yet. */
static bool read_sample(const poll_state *poll, open_chunk *open, stream_id stream)
{
    process_loader *load = &poll->tail->load;
    sample_record raw;
    recording_sample decoded = {.stream = stream};
    if (!stream_types[stream]->decode_sample(&open->records, &raw, &decoded))
        return true;
    if (poll->is_running &&
        !(stacks_has_frame(load, raw.callers) && is_defined(&load->modules, raw.module) &&
          is_defined(&load->phases, raw.phase)))
        return false;
    note_log(poll->tail, open, LOG_OF_SAMPLES);
    followed_sample sample = {(int64_t)(poll->tail->origin_ns + open->records.time_ns),
                              (double)raw.cost,
                              stacks_leaf(load, raw.callers, raw.module, raw.address),
                              markers_phase(load, raw.phase),
                              open->thread,
                              2 * stream + decoded.by_timer};
    recording_thread *thread = &load->run->threads.items[open->thread];
    if (stream == STREAM_CPU)
        thread_sums_add_sample(&thread->cpu.sums, cpu_stream_kind(&decoded), sample.cost);
    if (cost_has_stream(poll->cost, stream))
        poll->take(poll->context, &sample);
    return true;
}

static void take_reading(const poll_state *poll, const thread_reading *reading)
{
    thread_sums *sums = &poll->tail->load.run->threads.items[reading->thread].cpu.sums;
    double before = sums->counted;
    thread_sums_add_reading(sums, &reading->set, &(tick_window){0});
    if (cost_has_stream(poll->cost, STREAM_CPU))
        poll->take(poll->context,
                   &(followed_sample){reading->time_ns, sums->counted - before,
                                      .thread = reading->thread, .source = FOLLOWED_READING});
}

/* The thread that ends a process reads the others' CPU clocks, and nothing else of theirs, into its
 * own chunk. Such a reading must wait for their samples, which may be later in the file. */
static void read_counters(poll_state *poll, open_chunk *open)
{
    thread_reading reading = {.thread = open->thread,
                              .time_ns = (int64_t)(poll->tail->origin_ns + open->records.time_ns)};
    if (!records_counters(&open->records, &reading.set))
        return;
    if (open->owners > 1 && !(reading.set.present & 1U << COUNTER_SWITCHES))
        array_push(&poll->last_readings, reading);
    else
        take_reading(poll, &reading);
}

static void read_thread(recording *run, recording_thread *thread, record_cursor *at)
{
    decoder name;
    if (at->kind == RECORD_THREAD_BEGIN) {
        records_thread_begin(at, &thread->tid, &thread->start_cpu_ns);
    } else if (at->kind == RECORD_THREAD_GOES_ON) {
        thread->tid = (int32_t)decode_number(&at->fields);
    } else if (at->kind == RECORD_THREAD_NAME && records_thread_name(at, &name)) {
        thread->name = log_intern_name(run, name);
    } else if (at->kind == RECORD_RATE) {
        rates_read(thread, at, at->time_ns);
        thread->cpu.sums.period_ns = cpu_stream_empty_sums(run, thread).period_ns;
    }
}

static bool read_record(poll_state *poll, open_chunk *open)
{
    recording *run = poll->tail->load.run;
    record_cursor *at = &open->records;
    stream_id stream = run->load->stream_of_kind[at->kind];
    if (stream < SAMPLE_STREAMS && stream_has_kind(stream_types[stream]->sample_kinds, at->kind))
        return read_sample(poll, open, stream);
    if (at->kind == RECORD_OWNER)
        read_owner(poll->tail, open);
    else if (at->kind == RECORD_COUNTERS)
        read_counters(poll, open);
    else if (at->kind >= RECORD_PHASE_BEGIN && at->kind <= RECORD_VALUE)
        note_log(poll->tail, open, LOG_OF_MARKERS);
    else
        read_thread(run, &run->threads.items[open->thread], at);
    return true;
}

static void read_events(poll_state *poll, open_chunk *open)
{
    const chunk_cursor *chunk = &open->chunk;
    record_cursor *at = &open->records;
    if (open->consumed == chunk->verified)
        return;
    at->rest = process_file_read_again(poll->tail->walk.file, chunk->offset + open->consumed,
                                       chunk->verified - open->consumed, &poll->bytes);
    for (record_cursor before = *at; records_next(at); before = *at) {
        if (!read_record(poll, open)) {
            *at = before;
            break;
        }
    }
    open->consumed = chunk->verified - (records_failed(at) ? 0 : at->rest.end - at->rest.at);
    poll->tail->load.process->damaged |= records_failed(at);
}

void process_tail_read(process_tail *tail, const recording_cost *cost, sample_taker *take,
                       void *context)
{
    recording_process *process = &tail->load.run->processes.items[tail->load.index];
    tail->load.process = process;
    tail->walk.file = process_file_open(tail->load.all->directory, process->file);
    if (tail->walk.file < 0)
        return;
    bool is_running = process->ended == ENDED_RUNNING && !(process->notes & NOTE_NO_SPACE);
    poll_state poll = {tail, is_running, cost, take, .context = context};
    bool reuses_chunks = process->parts.length_ns;
    if (reuses_chunks)
        find_reused_chunks(&poll);
    else
        find_chunks(tail, is_running);
    array_each(open, &tail->chunks)
        read_definitions(&poll, open);
    markers_define(&tail->load);
    stacks_define_frames(&tail->load, is_running);
    size_t kept = 0;
    array_each(open, &tail->chunks) {
        read_events(&poll, open);
        if (!open->is_final || open->consumed < open->chunk.verified)
            tail->chunks.items[kept++] = *open;
    }
    tail->chunks.count = kept;
    array_each(reading, &poll.last_readings)
        take_reading(&poll, reading);
    array_free(&poll.last_readings);
    process->damaged |= tail->walk.damaged && !reuses_chunks;
    array_free(&poll.bytes);
    close(tail->walk.file);
}
