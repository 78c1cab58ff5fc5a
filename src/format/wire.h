/* What passes between the Valgrind tool and its packer. Both come from one build, so unlike the
 * trace's format this may change freely.
 *
 * The tool fills the segments of a shared ring in turn. An execution is a block's 32-bit number
 * and then its 64-bit values. An event is WIRE_EVENT, a 32-bit length, a kind and its fields. Each
 * full segment is announced on a socket, and given back by one byte. */
#pragma once

#include <stdint.h>

#include "format/trace.h"

#define WIRE_SOCKET_OPTION "--packer-fd="
#define WIRE_LOG_OPTION "--log-fd="
#define WIRE_EVENT UINT32_MAX

enum {
    WIRE_SEGMENTS = 8,
    WIRE_SEGMENT_BYTES = 512 << 10,
    WIRE_SLACK_BYTES = 128 << 10, /* No execution or event is larger. */
    WIRE_MAX_WATCHES = 128,
};

#ifdef __x86_64__
enum { CALL_PUSHES_BYTES = 8 };
#else
enum { CALL_PUSHES_BYTES = 0 };
#endif

/* The functions whose calls the tool reports. The packer finds them in symbol tables. */
typedef enum {
    WATCH_NONE,
    WATCH_MALLOC,
    WATCH_CALLOC,
    WATCH_REALLOC,
    WATCH_REALLOCARRAY,
    WATCH_MEMALIGN,
    WATCH_POSIX_MEMALIGN,
    WATCH_VALLOC,
    WATCH_NEW,
    WATCH_NEW_ARRAY,
    WATCH_FREE,
    WATCH_PHASE_BEGIN, /* From here on, the markers. */
    WATCH_PHASE_END,
    WATCH_COUNTER,
    WATCH_PAUSE,
    WATCH_RESUME,
} watch_role;

typedef enum { OWNER_PROGRAM, OWNER_ALLOCATOR, OWNER_LOADER } mapping_owner;

typedef struct {
    uint64_t address, role;
} wire_watch;

typedef struct {
    uint64_t cursor; /* The tool's address of the next free byte. The packer reads it only once the
                        tool has gone, to learn how much of the last segment is filled. */
    uint64_t limit;  /* Past it, the segment is full. */
    uint64_t segment_start;
    uint64_t announced; /* Segments so far. */

    /* The answer to WIRE_CODE_MAPPED. */
    uint64_t loader_start, loader_end;
    uint64_t watch_count;
    wire_watch watches[WIRE_MAX_WATCHES];

    _Alignas(4096) uint8_t segments[WIRE_SEGMENTS][WIRE_SEGMENT_BYTES];
} wire_ring;

typedef enum {
    MESSAGE_HELLO,   /* A program begins, or a forked child does. `value` is its ring's id. */
    MESSAGE_SEGMENT, /* `value` is its length. */
    MESSAGE_FORK,    /* Comes with the child's socket. */
    MESSAGE_EXIT,    /* Answered once the packer is sure to be waited for. */
} wire_message_kind;

typedef struct {
    int32_t kind, value;
} wire_message;

typedef enum {
    WIRE_PROCESS,             /* pid, parent's pid, program, command */
    WIRE_CODE,                /* start, and the rest of a TRACE_RECORD_CODE */
    WIRE_THREAD_START,        /* slot, tid, stack start, stack end */
    WIRE_THREAD_END,          /* slot, name */
    WIRE_RUN,                 /* slot, stack pointer. What follows is this thread's. */
    WIRE_SIGNAL,              /* slot, stack pointer, number, interrupted address */
    WIRE_LOCALS,              /* the loader's number of a module, address */
    WIRE_CODE_MAPPED,         /* address, offset, whether the loader or the kernel did it, path */
    WIRE_MAPPED,              /* address, size, mapping_owner */
    WIRE_UNMAPPED,            /* address, size */
    WIRE_ENTER,               /* role, three arguments */
    WIRE_LEAVE,               /* result */
    WIRE_MARKER,              /* role, name, bits of a double */
    WIRE_UNKNOWN_INSTRUCTION, /* address, bytes */
    WIRE_KINDS,
} wire_event_kind;
