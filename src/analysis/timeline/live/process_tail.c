/* Threads write to their chunks while those are read, so a record can name a stack, a module or a
 * phase from a part of the file that this poll has already passed. It then waits for the next. */
#include "analysis/timeline/live/process_tail.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

enum { MOST_WAITS = 5 };
enum { LOG_OF_SAMPLES, LOG_OF_MARKERS };

/* A chunk that may grow, or that has records left to read. */
typedef struct chunk_cursor {
    off_t offset;
    chunk_kind kind;
    uint32_t room, verified, checksum, consumed; /* Of its payload. */
    bool is_final;                               /* It will not grow past `verified`. */

    uint32_t thread; /* Or RECORDING_NONE. */
    uint32_t log;    /* Its place in `newest_log`; or RECORDING_NONE. */
    uint64_t time_ns, costs[SAMPLE_KERNEL_TICK + 1];
} chunk_cursor;

typedef struct {
    process_tail *tail;
    int file;
    bool is_running;
    sample_taker *take;
    void *context;
} reading;

process_tail *process_tail_new(loader *all, uint32_t process, int64_t origin_ns)
{
    process_tail *tail = memory_allocate(1, sizeof *tail);
    *tail = (process_tail){
        {.all = all, .run = all->run, .index = process}, origin_ns, .next_offset = CHUNK_ALIGNMENT};
    return tail;
}

void process_tail_free(process_tail *tail)
{
    process_loader_free(&tail->load);
    array_each(record, &tail->frames)
        free((void *)record->at);
    array_free(&tail->frames);
    array_free(&tail->cursors);
    array_free(&tail->newest_log);
    free(tail);
}

static void find_chunks(const reading *in)
{
    process_tail *tail = in->tail;
    for (chunk_header header;
         pread(in->file, &header, sizeof header, tail->next_offset) == sizeof header;) {
        bool is_chunk = header.magic == CHUNK_MAGIC && header.size;
        if (!header.magic && in->is_running && tail->waits++ < MOST_WAITS)
            return;
        if (is_chunk && (header.kind == CHUNK_LOG || header.kind == CHUNK_MARKER))
            array_push(&tail->cursors,
                       (chunk_cursor){tail->next_offset, header.kind,
                                      header.size * CHUNK_ALIGNMENT - sizeof header,
                                      .checksum = CHECKSUM_START, .thread = RECORDING_NONE,
                                      .log = RECORDING_NONE});
        tail->waits = is_chunk ? 0 : tail->waits;
        tail->load.process->damaged |= header.magic && !is_chunk;
        tail->next_offset += (off_t)(is_chunk ? header.size : 1) * CHUNK_ALIGNMENT;
        if (!in->is_running)
            tail->next_offset = process_file_skip_hole(in->file, tail->next_offset);
    }
}

/* Part of a payload, with zeros past the file's end. The caller frees it. */
static uint8_t *read_bytes(const reading *in, const chunk_cursor *cursor, size_t start, size_t size)
{
    uint8_t *bytes = memory_allocate(size, 1);
    off_t offset = cursor->offset + (off_t)(sizeof(chunk_header) + start);
    if (pread(in->file, bytes, size, offset) != (ssize_t)size)
        in->tail->load.process->damaged = true;
    return bytes;
}

static void collect_definitions(process_tail *tail, decoder records)
{
    while (records.at < records.end && !records.failed) {
        record_kind kind = *records.at++;
        decoder fields = decode_string(&records);
        if (kind == RECORD_MODULE) {
            stacks_define_module(&tail->load, &fields);
        } else if (kind == RECORD_FRAMES && !records.failed) {
            size_t size = fields.end - fields.at;
            const uint8_t *copy = memcpy(memory_allocate(size, 1), fields.at, size);
            array_push(&tail->frames, (decoder){copy, copy + size, false});
        }
    }
}

static void define_marker(const reading *in, chunk_cursor *cursor)
{
    uint8_t *block = read_bytes(in, cursor, 0, sizeof(marker_block));
    process_file file = {
        .chunks = {&(process_chunk){CHUNK_MARKER, block, sizeof(marker_block)}, 1, 1}};
    markers_define(&in->tail->load, &file);
    free(block);
    cursor->consumed = cursor->verified;
    cursor->is_final = true;
}

/* Verifies what is new in a chunk, and takes in its definitions. A log's chunk stops growing when
 * the log starts another. */
static void read_definitions(const reading *in, chunk_cursor *cursor)
{
    process_tail *tail = in->tail;
    chunk_header header;
    if (cursor->is_final ||
        pread(in->file, &header, sizeof header, cursor->offset) != sizeof header)
        return;
    cursor->is_final =
        cursor->log != RECORDING_NONE && tail->newest_log.items[cursor->log] > cursor->offset;
    uint32_t size = MIN((uint32_t)header.committed, cursor->room);
    if (size <= cursor->verified)
        return;
    size -= cursor->verified;
    uint8_t *bytes = read_bytes(in, cursor, cursor->verified, size);
    cursor->checksum = checksum_add(cursor->checksum, bytes, size);
    if (cursor->checksum != header.committed >> 32) {
        tail->load.process->damaged = cursor->is_final = true;
    } else {
        cursor->verified += size;
        if (cursor->kind == CHUNK_MARKER)
            define_marker(in, cursor);
        else
            collect_definitions(tail, (decoder){bytes, bytes + size, false});
    }
    free(bytes);
}

static bool is_defined(const reading *in, const map *numbers, uint64_t number, uint64_t first)
{
    return !in->is_running || number < first || map_get(numbers, 0, number) != MAP_ABSENT;
}

static void define_frames(const reading *in)
{
    process_tail *tail = in->tail;
    array_sort(&tail->frames, stacks_compare_first_nodes);
    size_t kept = 0;
    array_each(record, &tail->frames) {
        decoder fields = *record;
        decode_number(&fields);
        if (!in->is_running || stacks_has_frame(&tail->load, decode_number(&fields))) {
            fields = *record;
            stacks_define_frames(&tail->load, &fields, 1);
            free((void *)record->at);
        } else {
            tail->frames.items[kept++] = *record;
        }
    }
    tail->frames.count = kept;
}

static void read_owner(process_tail *tail, chunk_cursor *cursor, decoder *fields)
{
    recording *run = tail->load.run;
    cursor->thread = map_intern(&tail->load.threads, 0, decode_number(fields), run->threads.count);
    cursor->time_ns = decode_number(fields);
    memset(cursor->costs, 0, sizeof cursor->costs);
    if (cursor->thread == run->threads.count)
        array_push(&run->threads, (recording_thread){.process = tail->load.index,
                                                     .name = tail->load.process->program});
}

static void note_log(process_tail *tail, chunk_cursor *cursor, uint32_t which)
{
    cursor->log =
        map_intern(&tail->load.threads, 1 + which, cursor->thread, tail->newest_log.count);
    if (cursor->log == tail->newest_log.count)
        array_push(&tail->newest_log, 0);
    tail->newest_log.items[cursor->log] = MAX(tail->newest_log.items[cursor->log], cursor->offset);
}

/* False when it has to wait. */
static bool read_sample(const reading *in, chunk_cursor *cursor, record_kind kind, decoder *fields)
{
    process_loader *load = &in->tail->load;
    uint64_t time_ns = cursor->time_ns + decode_number(fields);
    uint64_t callers = decode_number(fields), module = decode_number(fields);
    uint64_t address = decode_number(fields);
    decode_number(fields); /* The CPU. */
    uint64_t phase = decode_number(fields), *cost = &cursor->costs[kind - RECORD_EVENT_SAMPLE];
    if ((in->is_running && !stacks_has_frame(load, callers)) ||
        !is_defined(in, &load->modules, module, 1) || !is_defined(in, &load->phases, phase, 1))
        return false;
    *cost = decode_number(fields) ?: *cost;
    cursor->time_ns = time_ns;
    note_log(in->tail, cursor, LOG_OF_SAMPLES);
    if (!fields->failed)
        in->take(in->context,
                 &(followed_sample){(int64_t)(in->tail->origin_ns + time_ns), (double)*cost,
                                    stacks_leaf(load, callers, module, address),
                                    markers_phase(load, phase), cursor->thread});
    return true;
}

static bool read_record(const reading *in, chunk_cursor *cursor, record_kind kind, decoder *fields)
{
    recording *run = in->tail->load.run;
    if (kind == RECORD_OWNER)
        read_owner(in->tail, cursor, fields);
    if (kind <= RECORD_OWNER || kind == RECORD_MODULE || kind == RECORD_FRAMES ||
        kind > RECORD_VALUE || cursor->thread == RECORDING_NONE)
        return true;
    if (kind >= RECORD_EVENT_SAMPLE && kind <= RECORD_KERNEL_SAMPLE)
        return read_sample(in, cursor, kind, fields);
    recording_thread *thread = &run->threads.items[cursor->thread];
    if (kind == RECORD_THREAD_NAME)
        thread->name = log_decode_name(run, fields);
    else
        cursor->time_ns += decode_number(fields);
    if (kind == RECORD_THREAD_BEGIN)
        thread->tid = (int32_t)decode_number(fields);
    if (kind >= RECORD_PHASE_BEGIN)
        note_log(in->tail, cursor, LOG_OF_MARKERS);
    return true;
}

static void read_events(const reading *in, chunk_cursor *cursor)
{
    size_t size = cursor->verified - cursor->consumed;
    if (!size)
        return;
    uint8_t *bytes = read_bytes(in, cursor, cursor->consumed, size);
    decoder records = {bytes, bytes + size, false};
    while (records.at < records.end && !records.failed) {
        record_kind kind = *records.at++;
        decoder fields = decode_string(&records);
        if (!records.failed && !read_record(in, cursor, kind, &fields))
            break;
        cursor->consumed = cursor->verified - (records.failed ? 0 : records.end - records.at);
        in->tail->load.process->damaged |= records.failed || fields.failed;
    }
    free(bytes);
}

void process_tail_read(process_tail *tail, sample_taker *take, void *context)
{
    recording_process *process = &tail->load.run->processes.items[tail->load.index];
    tail->load.process = process;
    reading in = {
        tail, openat(tail->load.all->directory, process->file, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
        process->ended == ENDED_RUNNING && !(process->notes & NOTE_NO_SPACE), take, context};
    if (in.file < 0)
        return;
    find_chunks(&in);
    array_each(cursor, &tail->cursors)
        read_definitions(&in, cursor);
    define_frames(&in);
    size_t kept = 0;
    array_each(cursor, &tail->cursors) {
        read_events(&in, cursor);
        if (!cursor->is_final || cursor->consumed < cursor->verified)
            tail->cursors.items[kept++] = *cursor;
    }
    tail->cursors.count = kept;
    close(in.file);
}
