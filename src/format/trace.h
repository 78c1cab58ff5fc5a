/* The bytes of a trace. docs/internals/trace-format.md is the specification; this is the same in C.
 * Everything here is little-endian, and what is released never changes its meaning. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include "format/codec.h"

#define TRACE_VERSION 1
#define TRACE_RUN_MAGIC "sect-trace"
#define TRACE_LOG_FILE "valgrind.log"
#define TRACE_FILE_SUFFIX ".blocks"
#define TRACE_FILE_MAGIC "SECTBLKS"
#define TRACE_CHUNK_MAGIC 0x4b484354 /* "TCHK" */

/* Its fields follow, and then the chunks. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t field_bytes;
    uint32_t checksum; /* Of the fields. */
} trace_file_header;

enum { TRACE_FILE_FORKED = 1 << 0 };

typedef enum { TRACE_CUT, TRACE_EXITED, TRACE_EXECUTED } trace_ending;

typedef struct {
    uint64_t instructions, blocks, reads, writes, modifies; /* `reads` includes `modifies`. */
    uint64_t skipped;                                       /* Instructions left out. */
} trace_totals;

typedef enum {
    STREAM_RECORDS,
    STREAM_PICKS,  /* A bit for each execution: which successor of the block before. */
    STREAM_MISSES, /* The executions for which that successor is another block. */
    STREAM_LEADS,  /* A byte for each value. */
    STREAM_TAILS,  /* What did not fit in those bytes. */
    STREAM_COUNT,
} trace_stream;

/* Its streams follow, each a zstd frame with its size and checksum, or nothing. */
typedef struct {
    uint32_t magic;
    uint32_t checksum;   /* Of the rest of this header. */
    trace_totals totals; /* Of the file, up to the end of this chunk. */
    uint32_t ending;     /* trace_ending: TRACE_CUT in all but the last chunk. */
    uint32_t stream_bytes[STREAM_COUNT];
} trace_chunk_header;

static_assert(sizeof(trace_file_header) == 20 && sizeof(trace_chunk_header) == 80,
              "the layouts are released");

static inline uint32_t checksum_of_chunk(const trace_chunk_header *header)
{
    return checksum_add(CHECKSUM_START, &header->totals,
                        sizeof *header - offsetof(trace_chunk_header, totals));
}

enum {
    TRACE_MAX_FIELD_BYTES = 1 << 16,
    TRACE_MAX_STREAM_BYTES = 1 << 26, /* Packed or not. */
    TRACE_MAX_INSTRUCTIONS = 255,     /* These four are of one piece of code. */
    TRACE_MAX_EXITS = 1023,
    TRACE_MAX_ACCESSES = 4095,
    TRACE_MAX_VALUES = 4095,
    TRACE_SITE_DEPTH = 16,
    TRACE_MAX_PHASE_DEPTH = 64,
    TRACE_MAX_NAME_BYTES = 255,
};

typedef enum {
    TRACE_RECORD_CODE = 1,
    TRACE_RECORD_MODULE,
    TRACE_RECORD_UNLOAD,
    TRACE_RECORD_THREAD,
    TRACE_RECORD_SWITCH,
    TRACE_RECORD_THREAD_END,
    TRACE_RECORD_STACK_POINTER,
    TRACE_RECORD_FRAMES,
    TRACE_RECORD_LOCALS,
    TRACE_RECORD_SITE,
    TRACE_RECORD_ALLOCATE,
    TRACE_RECORD_FREE,
    TRACE_RECORD_HEAP_GROW,
    TRACE_RECORD_HEAP_SHRINK,
    TRACE_RECORD_PHASE_BEGIN,
    TRACE_RECORD_PHASE_END,
    TRACE_RECORD_COUNTER,
    TRACE_RECORD_SIGNAL,
    TRACE_RECORD_GAP,
    TRACE_RECORD_KINDS,
} trace_record_kind;

typedef enum {
    TRACE_READ,
    TRACE_WRITE,
    TRACE_MODIFY, /* One instruction reads and writes one place. Totals count it as a read. */
} trace_access_kind;

enum { TRACE_ACCESS_MASKED = 4 };

/* How a block was left. */
typedef enum {
    TRACE_JUMP_NONE,      /* It runs on into the next instruction. */
    TRACE_JUMP_NOT_TAKEN, /* A conditional branch. Each round of a `rep` instruction is one too. */
    TRACE_JUMP_TAKEN,
    TRACE_JUMP_DIRECT,
    TRACE_JUMP_INDIRECT,
    TRACE_JUMP_CALL,
    TRACE_JUMP_INDIRECT_CALL,
    TRACE_JUMP_RETURN,
    TRACE_JUMP_SYSTEM_CALL,
} trace_jump;

typedef enum {
    TRACE_BY_MALLOC,
    TRACE_BY_CALLOC,
    TRACE_BY_REALLOC,
    TRACE_BY_MEMALIGN,       /* And aligned_alloc and valloc. */
    TRACE_BY_POSIX_MEMALIGN, /* Which stores its result, where the others return it. */
    TRACE_BY_NEW,
    TRACE_BY_NEW_ARRAY,
    TRACE_BY_MMAP, /* And mremap. Not what malloc or the dynamic loader maps for itself. */
    TRACE_ALLOCATOR_COUNT,
} trace_allocator;

/* An address is a base plus a constant. The values of an execution are the bases after these. */
enum { BASE_CODE, BASE_STACK_POINTER, BASE_FIRST_VALUE };

/* A value's difference from its prediction, zigzagged, is a lead byte and up to 8 tail bytes. A
 * class is a range of leads that have as many tail bytes; the lead gives the bits above them. */
typedef struct {
    uint8_t first_lead, tail_bytes;
} trace_lead_class;

static const trace_lead_class trace_lead_classes[] = {
    {0, 0}, {128, 1}, {192, 2}, {224, 3}, {240, 4}, {248, 5}, {249, 6}, {250, 8},
};
