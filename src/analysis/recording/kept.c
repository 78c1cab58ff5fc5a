/* Makes a recording that keeps only the latest stretch read like one that began there. Its chunks
 * are overwritten and its files removed as it runs, so they are first copied into memory. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"

typedef struct {
    chunk_cursor chunk;
    uint64_t serial;
} listed_chunk;

static int compare_serials(const void *left, const void *right)
{
    const listed_chunk *a = left, *b = right;
    return COMPARE(a->serial, b->serial) ?: COMPARE(a->chunk.offset, b->chunk.offset);
}

static bool append_chunk(loader *load, const chunk_cursor *chunk, decoder payload)
{
    size_t size = (size_t)(payload.end - payload.at);
    size_t units = howmany(sizeof(chunk_header) + size, CHUNK_ALIGNMENT);
    chunk_header header = {CHUNK_MAGIC, chunk->kind, (uint16_t)units, chunk->committed};
    off_t start = load->copies_end;
    load->copies_end += (off_t)(units * CHUNK_ALIGNMENT);
    return !ftruncate(load->copies, load->copies_end) &&
           pwrite(load->copies, &header, sizeof header, start) == sizeof header &&
           pwrite(load->copies, payload.at, size, start + (off_t)sizeof header) == (ssize_t)size;
}

/* The copy has its chunks in the order in which they were started. */
static bool copy_chunks(loader *load, chunk_walk *walk)
{
    ARRAY(listed_chunk) listed = {0};
    for (chunk_cursor chunk; chunks_next(walk, false, &chunk);)
        array_push(&listed,
                   (listed_chunk){chunk, parts_read_label(walk->file, chunk.offset).serial});
    array_sort(&listed, compare_serials);
    byte_buffer bytes = {0};
    bool is_copied = true;
    array_each(each, &listed) {
        chunks_refresh(walk, &each->chunk);
        decoder payload = process_file_read_chunk(walk, &each->chunk, &bytes);
        if (is_copied && payload.at < payload.end)
            is_copied = append_chunk(load, &each->chunk, payload);
    }
    array_free(&bytes);
    array_free(&listed);
    return is_copied;
}

static bool has_header(header_state state)
{
    return state == HEADER_WHOLE || state == HEADER_PARTIAL;
}

/* `newest_part` is raised to the file's, as it is after the copy. */
static bool copy_file(loader *load, const char *name, uint64_t *newest_part)
{
    process_header header;
    bool was_locked, locked;
    if (!has_header(
            process_file_read_header(load->directory, name, &header, &was_locked, &(failure){""})))
        return true;
    chunk_walk walk = {.file = process_file_open(load->directory, name)};
    kept_copy copy = {.start = load->copies_end};
    if (walk.file < 0)
        return true;
    bool is_copied = copy_chunks(load, &walk);
    close(walk.file);
    copy.end = load->copies_end;
    /* A chunk that is being used again looks damaged for a moment. So does one whose writer was
     * killed then. */
    copy.is_damaged =
        !was_locked && (walk.damaged || walk.started + 1 < checked_get(&header.chunks));
    map_intern(&load->copy_indexes, 0, hash_string(name, NAME_MAX), load->kept_copies.count);
    array_push(&load->kept_copies, copy);
    if (has_header(
            process_file_read_header(load->directory, name, &header, &locked, &(failure){""})))
        *newest_part = MAX(*newest_part, checked_get(&header.newest_part));
    return is_copied;
}

/* A process that sleeps writes nothing, and its stretch moves on all the same. */
static void extend_to_now(recording_process *process)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (process->ended == ENDED_RUNNING && !process->was_stopped && !strcmp(host, process->host) &&
        !(process->flags & PROCESS_OWN_CLOCK) && !(process->notes & NOTE_SANDBOXED) &&
        now_ns > process->start_monotonic_ns)
        process->end_ns =
            MAX(process->end_ns, process->start_ns + now_ns - process->start_monotonic_ns);
}

/* Raises `intact_ns` to the time from which the process's copies have everything. */
static bool copy_process(loader *load, recording_process *process, uint64_t *intact_ns)
{
    char observed[NAME_MAX + sizeof OBSERVED_FILE_SUFFIX];
    process_file_name_observed(process->file, observed, sizeof observed);
    uint64_t newest = 0;
    if (!copy_file(load, process->file, &newest) || !copy_file(load, observed, &newest))
        return false;
    if (process->ended == ENDED_UNKNOWN)
        process->end_ns =
            MAX(process->end_ns, process->start_ns + parts_start_ns(process->parts, newest));
    if (newest > PARTS_RETAINED)
        *intact_ns = MAX(*intact_ns, process->start_ns +
                                         parts_start_ns(process->parts, newest - PARTS_RETAINED));
    return true;
}

/* The start of the part that lies a whole stretch before the end; or 0. */
static uint64_t wanted_start_ns(const recording *run)
{
    const recording_process *last = NULL;
    array_each(process, &run->processes)
        if (process->parts.length_ns && (!last || process->end_ns > last->end_ns))
            last = process;
    if (!last)
        return 0;
    uint64_t length_ns = last->parts.length_ns;
    uint64_t back_ns = PARTS_PER_STRETCH * length_ns +
                       (last->parts.lead_ns + last->end_ns - last->start_ns) % length_ns;
    return last->end_ns - MIN(back_ns, last->end_ns);
}

/* Hosts' clocks differ a little, so each process starts with its own part that is nearest. */
static void cut_process(recording_process *process, uint64_t start_ns)
{
    if (process->start_ns >= start_ns) {
        process->start_ns -= start_ns;
        process->end_ns -= start_ns;
        return;
    }
    process->first_part =
        parts_at(process->parts, start_ns - process->start_ns + process->parts.length_ns / 2);
    process->skipped_ns = parts_start_ns(process->parts, process->first_part);
    uint64_t first_ns = process->start_ns + process->skipped_ns;
    process->end_ns -= MIN(first_ns, process->end_ns);
    process->start_ns = 0;
    if (!process->first_part)
        return;
    /* Unless a record says otherwise, it has done nothing since. */
    process->inherited_cpu_ns = process->start_cpu_ns = process->cpu_ns;
    process->inherited_user_ns = process->user_ns;
    process->inherited_system_ns = process->system_ns;
}

static void cut_run(recording *run, uint64_t start_ns)
{
    size_t kept = 0;
    array_each(process, &run->processes) {
        /* Only to within a part is it known when a process was killed in its sleep. */
        uint64_t doubt_ns = process->ended == ENDED_UNKNOWN ? process->parts.length_ns / 2 : 0;
        if (process->end_ns + doubt_ns < start_ns)
            continue;
        cut_process(process, start_ns);
        process->children_cpu_ns = 0; /* Nothing tells when they used it. */
        run->processes.items[kept++] = *process;
    }
    run->processes.count = kept;
    run->start_wall_ns += start_ns;
    run->is_cut = true;
}

bool kept_cut(loader *load, failure *why)
{
    recording *run = load->run;
    if (!recording_has_flag(run, PROCESS_KEEPS_LATEST))
        return true;
    load->copies = memfd_create("recording", MFD_CLOEXEC);
    load->copies_end = CHUNK_ALIGNMENT;
    uint64_t intact_ns = 0, end_ns = 0;
    array_each(process, &run->processes)
        extend_to_now(process);
    array_each(process, &run->processes) {
        if (process->parts.length_ns && !copy_process(load, process, &intact_ns))
            return fail(why, "cannot copy %s into memory (%s): check ulimit -f, or keep less",
                        process->file, strerror(errno));
        end_ns = MAX(end_ns, process->end_ns);
    }
    uint64_t start_ns = MIN(MAX(wanted_start_ns(run), intact_ns), end_ns);
    if (start_ns)
        cut_run(run, start_ns);
    return true;
}

const kept_copy *kept_copy_of(const loader *load, const char *name)
{
    uint32_t index = map_get(&load->copy_indexes, 0, hash_string(name, NAME_MAX));
    return index == MAP_ABSENT ? NULL : &load->kept_copies.items[index];
}

bool kept_skips(process_loader *file, uint64_t first_part, decoder bytes)
{
    if (!first_part || parts_label(bytes.at, (size_t)(bytes.end - bytes.at)).part >= first_part)
        return false;
    for (record_cursor at = {.rest = bytes}; records_next(&at);)
        if (at.kind == RECORD_MODULE)
            stacks_collect(file, &at);
    return true;
}

static void take_process_totals(recording_process *process, decoder *in)
{
    uint64_t cpu_ns = decode_number(in), user_ns = decode_number(in);
    uint64_t system_ns = decode_number(in), lost = decode_number(in), paused = decode_number(in);
    process->inherited_cpu_ns = process->start_cpu_ns = MIN(cpu_ns, process->cpu_ns);
    process->inherited_user_ns = MIN(user_ns, process->user_ns);
    process->inherited_system_ns = MIN(system_ns, process->system_ns);
    process->lost -= MIN(lost, process->lost);
    process->paused_cost -= MIN(paused, process->paused_cost);
}

static void take_phase_totals(process_loader *file, decoder *in)
{
    uint64_t id = decode_number(in), total_ns = decode_number(in);
    array_each(block, &file->pending_markers) {
        if (block->id != id)
            continue;
        block->total_ns -= MIN(total_ns, block->total_ns);
        for (unsigned i = 0; i < DURATION_BUCKETS && in->at < in->end; i++) {
            uint64_t count = decode_number(in);
            block->durations[i] -= MIN(count, block->durations[i]);
        }
    }
}

void kept_read_totals(process_loader *file, record_cursor *at)
{
    if (!file->process->first_part || file->phase_file)
        return;
    if (at->kind == RECORD_PROCESS_TOTALS && !file->totals_ns) {
        file->totals_ns = at->time_ns;
        take_process_totals(file->process, &at->fields);
    } else if (at->kind == RECORD_PHASE_TOTALS && at->time_ns == file->totals_ns) {
        take_phase_totals(file, &at->fields);
    }
}

void kept_settle(process_loader *file)
{
    if (!file->process->first_part || file->phase_file || file->totals_ns)
        return;
    file->process->lost = file->process->paused_cost = 0;
    array_each(block, &file->pending_markers) {
        block->total_ns = 0;
        memset(block->durations, 0, sizeof block->durations);
    }
}
