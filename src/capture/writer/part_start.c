#include "capture/writer/part_start.h"

#include "base/macros.h"

/* So that the record fits in a page, a count takes at most 7 bytes. */
#define LARGEST_COUNT ((1ULL << 49) - 1)

static void log_phase_totals(record_log *log, const marker_block *phase, uint64_t now_ns)
{
    unsigned buckets = DURATION_BUCKETS;
    while (buckets && !phase->durations[buckets - 1])
        buckets--;
    uint8_t *out =
        buckets ? log_begin_at(log, RECORD_PHASE_TOTALS, 2 * MAX_NUMBER_BYTES + 7 * buckets, now_ns)
                : NULL;
    if (!out)
        return;
    out = encode_number(encode_number(out, phase->id), phase->total_ns);
    for (unsigned i = 0; i < buckets; i++)
        out = encode_number(out, phase->durations[i] & LARGEST_COUNT);
    log_commit(log, out);
}

static void log_totals(writer *out, record_log *log, uint64_t now_ns)
{
    const process_header *header = out->file.header;
    log_numbers(log, RECORD_PROCESS_TOTALS, now_ns, checked_get(&header->cpu_ns),
                checked_get(&header->user_ns), checked_get(&header->system_ns),
                checked_get(&header->lost), checked_get(&header->paused_cost));
    for (size_t i = 0; out->markers.count && i < COUNT_OF(out->markers.slots); i++) {
        const marker_block *marker = out->markers.slots[i];
        uint64_t set_ns = marker ? marker->value_ns : 0;
        if (marker && marker->kind == MARKER_PHASE)
            log_phase_totals(log, marker, now_ns);
        else if (set_ns && set_ns <= log->time_ns)
            log_numbers(log, RECORD_VALUE, now_ns, marker->id, log->time_ns - set_ns,
                        marker->value_bits);
    }
}

bool part_start(writer *out, record_log *log, uint64_t now_ns)
{
    if (!log_part_is_over(log, now_ns))
        return false;
    log_release(log);
    log->part = parts_at(out->file.parts, now_ns);
    log->time_ns = MAX(log->time_ns, parts_start_ns(out->file.parts, log->part));
    if (process_file_reach_part(&out->file, log->part))
        log_totals(out, log, now_ns);
    return true;
}

void part_start_thread(record_log *log, int32_t tid, const char *name, size_t name_size)
{
    log_numbers(log, RECORD_THREAD_GOES_ON, log->time_ns, (uint64_t)tid);
    size_t length = 0;
    while (length < name_size && name[length])
        length++;
    uint8_t *out = length ? log_begin(log, RECORD_THREAD_NAME, MAX_NUMBER_BYTES + length) : NULL;
    if (out)
        log_commit(log, encode_string(out, name, length));
}
