/* The internal state of a trace reader, shared by reader.c (chunks), records.c and executions.c. */
#pragma once

#include <zstd.h>

#include "analysis/trace/files.h"
#include "base/map.h"
#include "base/string_pool.h"
#include "format/trace_code.h"

enum {
    /* A batch's executions and addresses then fit in a first-level cache. */
    BATCH_EXECUTIONS = 256,
    BATCH_NUMBERS = 1024, /* A batch ends once it has so many addresses or values. A power of 2. */
    RULE_GROUP = 2,       /* Addresses are computed in groups of this many, to avoid branches. */
    BATCH_VALUES = BATCH_NUMBERS + TRACE_MAX_VALUES,
    /* Padding, since a damaged batch may read this far past a stream's end. */
    STREAM_SLACK_BYTES = 8 * BATCH_VALUES,
};

/* A few bytes of zstd can expand to fill any memory. So descriptions of code, modules, threads,
 * sites and phases are limited to the base size plus this multiple of their file's size. */
enum { DESCRIPTION_BASE_BYTES = 64 << 20, DESCRIPTION_EXPANSION = 4096 };
enum { MAX_MILLION_FRAMES = 16 }; /* Of one thread. */

#define NO_BLOCK UINT32_MAX

typedef struct {
    address_rule rule;
    trace_access access;
} decoded_access;

/* What decoding needs of a block, kept small for the cache's sake. */
typedef struct {
    uint32_t successors[2];
    /* As of the last execution, and shared by the exits of a piece of code. Its decoded accesses
     * lie just below, the first one highest. */
    uint64_t *bases;
    uint64_t counts; /* Of addresses, values and instructions, from the low end. */
    int32_t stack_offset;
    uint16_t stack_base;
    bool moves_frames;
} decoded_block;

enum { COUNT_BITS = 16, COUNT_MASK = (1 << COUNT_BITS) - 1 };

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
    bool skips_addresses;

    /* Positions among the executions of this chunk. */
    uint64_t position, chunk_executions, next_record, next_miss;
    uint32_t previous;

    ARRAY(const trace_block *) blocks;
    ARRAY(decoded_block) decoded; /* The same blocks. */
    ARRAY(trace_module *) modules;
    ARRAY(decoded_thread *) threads;
    ARRAY(trace_site *) sites;
    ARRAY(trace_phase *) phases;
    map code_indices, phase_indices;
    uint32_t access_count;
    string_pool names;
    arena memory, hot_memory;
    uint64_t description_bytes;

    decoded_thread *running;
    uint64_t instructions, calls;
    trace_event event;
    uint32_t sequence[BATCH_EXECUTIONS];
    trace_execution executions[BATCH_EXECUTIONS + 1];
    trace_frame_move frame_moves[BATCH_EXECUTIONS + 1];
    const trace_frame_move *next_frame_move;
    uint64_t differences[BATCH_VALUES];
    uint64_t addresses[BATCH_NUMBERS + TRACE_MAX_ACCESSES + RULE_GROUP];
    trace_access accesses[BATCH_NUMBERS + TRACE_MAX_ACCESSES + RULE_GROUP];
    code_piece piece;
};

typedef enum { RECORD_APPLIED, RECORD_GAVE_EVENT, RECORD_DAMAGED } record_result;

/* Kinds that are unknown are skipped. */
record_result records_apply(trace_reader *reader, uint64_t kind, decoder fields);

/* Makes the event a batch of at least one and at most `limit` executions. False at damage. */
bool executions_decode(trace_reader *reader, size_t limit);

/* Sets `next_miss` from the stream of misses. */
void executions_find_miss(trace_reader *reader, uint64_t after);

static inline void reader_push_frame(trace_reader *reader, trace_stack *stack, uint64_t cfa,
                                     trace_place caller, bool is_signal)
{
    if (stack->depth == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 64;
        stack->frames = memory_resize(stack->frames, stack->capacity, sizeof *stack->frames);
    }
    stack->frames[stack->depth++] = (trace_frame){cfa, caller, ++reader->calls, is_signal};
}
