/* Decodes the records of a log chunk; format/recording.h lists their fields. It allocates nothing.
 *
 * records_next() moves to a record and keeps the time, whatever the record's kind. A reader then
 * calls the function for that kind if it wants the fields, so skipping a record costs little. */
#pragma once

#include "format/codec.h"

enum { SAMPLE_RECORD_KINDS = RECORD_KERNEL_SAMPLE - RECORD_EVENT_SAMPLE + 1 };

/* Start it as {.rest = bytes}, where the bytes begin with a RECORD_OWNER. To go on with more bytes
 * of the same chunk, replace `rest`. */
typedef struct {
    decoder rest;
    bool has_owner;
    uint64_t costs[SAMPLE_RECORD_KINDS]; /* The last of each kind, which a cost of 0 repeats. */

    /* The current record. */
    record_kind kind;
    uint64_t thread;
    uint64_t time_ns; /* Since the process started. A record with no time has the last one's. */
    decoder fields;   /* Those after `elapsed`. */
} record_cursor;

/* Whether the records ended in one that is malformed. */
static inline bool records_failed(const record_cursor *at)
{
    return at->rest.failed || at->fields.failed;
}

static inline bool records_has_time(record_kind kind)
{
    return kind > RECORD_OWNER && kind != RECORD_THREAD_NAME && kind != RECORD_MODULE &&
           kind != RECORD_FRAMES;
}

static inline bool records_is_sample(record_kind kind)
{
    return kind >= RECORD_EVENT_SAMPLE && kind <= RECORD_KERNEL_SAMPLE;
}

void records_take_owner(record_cursor *at);

/* Returns false at the end, and once a record has been found malformed. */
static inline bool records_next(record_cursor *at)
{
    if (at->rest.at == at->rest.end || records_failed(at))
        return false;
    at->kind = *at->rest.at++;
    at->fields = decode_string(&at->rest);
    if (at->kind == RECORD_OWNER)
        records_take_owner(at);
    else if (records_has_time(at->kind))
        at->time_ns += decode_number(&at->fields);
    at->rest.failed |= !at->has_owner;
    return !records_failed(at);
}

/* Each of the functions below returns false if the record is malformed. */

typedef struct {
    uint64_t callers, module, address, cpu, phase, cost;
} sample_record;

/* Call it for every sample or for none, since a cost may repeat the last. With
 * PROCESS_SAMPLE_COUNTERS, records_counters() then gives the sample's. */
static inline bool records_sample(record_cursor *at, sample_record *sample)
{
    decoder *in = &at->fields;
    sample->callers = decode_number(in);
    sample->module = decode_number(in);
    sample->address = decode_number(in);
    sample->cpu = decode_number(in);
    sample->phase = decode_number(in);
    uint64_t *last = &at->costs[at->kind - RECORD_EVENT_SAMPLE];
    sample->cost = *last = decode_number(in) ?: *last;
    return !in->failed;
}

bool records_counters(record_cursor *at, counter_set *counters);
bool records_thread_begin(record_cursor *at, int32_t *tid, uint64_t *cpu_ns);
bool records_thread_name(record_cursor *at, decoder *name);
bool records_rate(record_cursor *at, uint64_t *period_ns, uint64_t *interval_ns);
bool records_memory(record_cursor *at, uint64_t *resident_bytes);

/* RECORD_PHASE_BEGIN, RECORD_PHASE_END or RECORD_VALUE. */
typedef struct {
    uint64_t marker;
    uint64_t earlier_ns; /* How long before the record the phase began, or the value was set. */
    double value;
} marker_record;

bool records_marker(record_cursor *at, marker_record *marker);

typedef struct {
    uint64_t number, load_bias, size, modified_ns;
    decoder build_id, path;
} module_record;

bool records_module(record_cursor *at, module_record *module);

/* The frames of one RECORD_FRAMES, outermost first. */
typedef struct {
    decoder fields;
    uint64_t parent;          /* Of the first. */
    uint64_t node;            /* The number of the first, and then of the current one. */
    uint64_t module, address; /* Of the current one. */
    uint64_t left;
    bool has_begun;
} frames_record;

frames_record records_frames(decoder fields);

/* Returns false after the last frame. `fields.failed` then tells whether the record was whole. */
static inline bool records_next_frame(frames_record *frames)
{
    if (!frames->left)
        return false;
    frames->left--;
    frames->node += frames->has_begun;
    frames->has_begun = true;
    uint64_t step = decode_number(&frames->fields);
    frames->address += (uint64_t)unzigzag(step >> 1);
    if (step & 1)
        frames->module = decode_number(&frames->fields);
    return !frames->fields.failed;
}
