/* The state of a reader, shared by its three parts: chunks, records and executions. */
#pragma once

#include <zstd.h>

#include "analysis/trace/code.h"
#include "analysis/trace/files.h"
#include "base/map.h"
#include "base/string_pool.h"

enum {
    BATCH_EXECUTIONS = 512,
    BATCH_ADDRESSES = 1024, /* A batch ends once it has more. */
    RULE_GROUP = 4,         /* Addresses are worked out this many at a time, needed or not. */
    STREAM_SLACK_BYTES = 9 * TRACE_MAX_VALUES + 8, /* One execution may read this far too far. */
};

typedef struct decoded_block {
    trace_block block; /* First, so that one address serves for both. */
    struct decoded_block *successors[2];
    uint64_t *predictions; /* One for each value; shared by the exits of a piece of code. */
    const address_rule *rules;
    address_rule stack_pointer;
    uint32_t value_count;
} decoded_block;

typedef struct {
    trace_thread thread;
    uint64_t stack_pointer;
} decoded_thread;

typedef struct {
    uint8_t *bytes;
    size_t capacity;
    decoder rest;
} plain_stream;

struct trace_reader {
    const trace_file *file;
    int descriptor;
    ZSTD_DCtx *unpacker;
    uint64_t next_chunk;
    trace_totals totals; /* Up to the end of this chunk. */
    plain_stream packed, streams[STREAM_COUNT];
    const char *damage;

    /* Positions among the executions of this chunk. */
    uint64_t position, chunk_executions, next_record, next_miss;
    decoded_block *previous, before_first;

    ARRAY(decoded_block *) blocks;
    ARRAY(trace_module *) modules;
    ARRAY(decoded_thread *) threads;
    ARRAY(trace_site *) sites;
    ARRAY(trace_phase *) phases;
    map code_indices, phase_indices;
    uint32_t access_count;
    string_pool names;
    arena memory;

    decoded_thread *running;
    uint64_t instructions, calls;
    trace_event event;
    size_t followed; /* The executions of the batch whose calls and returns are in the frames. */
    trace_execution executions[BATCH_EXECUTIONS + 1];
    uint64_t addresses[BATCH_ADDRESSES + TRACE_MAX_ACCESSES + RULE_GROUP];
    uint64_t bases[BASE_FIRST_VALUE + TRACE_MAX_VALUES];
    code_piece piece;
};

typedef enum { RECORD_APPLIED, RECORD_GAVE_EVENT, RECORD_DAMAGED } record_result;

/* Kinds that are unknown are skipped. */
record_result records_apply(trace_reader *reader, uint64_t kind, decoder fields);

/* Makes the event a batch of at least one and at most `limit` executions. False at damage. */
bool executions_decode(trace_reader *reader, size_t limit);

/* Sets `next_miss` from the stream of misses. */
void executions_find_miss(trace_reader *reader, uint64_t after);

void executions_push_frame(trace_reader *reader, trace_stack *stack, trace_frame frame);
