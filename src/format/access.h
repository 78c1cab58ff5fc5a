/* The access that a sample waited for, as a process with PROCESS_DATA keeps it at the end of each
 * CPU sample. docs/internals/data.md has the method. Async-signal-safe. */
#pragma once

#include "format/codec.h"

#ifdef __x86_64__
enum { ACCESSES_ARE_FOUND = true };
#else
enum { ACCESSES_ARE_FOUND = false };
#endif

/* The writer has allowed for the branches that start this near to the sampled address. */
enum { ACCESS_SEEN_BEHIND = 64, ACCESS_SEEN_AHEAD = 192 };

typedef enum {
    ACCESS_NONE,  /* The instruction that had just finished touches no memory. */
    ACCESS_LOST,  /* It does, and the address is not known. */
    ACCESS_EXACT, /* But for the one-byte displacement of an EVEX instruction. */
    ACCESS_ARRAY, /* The address without its index, which was overwritten. */
    ACCESS_NEXT,  /* A load replaced its own base. This is where it would load from next. */
    ACCESS_KINDS
} access_kind;

typedef enum {
    PLACE_MEMORY, /* `address` is a run-time address, in none of the other places. */
    PLACE_MODULE, /* It is an ELF address in `module`. */
    PLACE_THREAD, /* It is an offset in the thread-locals of `module`; or with module 0, nothing. */
    PLACE_STACK,
    PLACE_FRAME, /* On the stack, in the frame of the call that is at `code` in `module`. */
    ACCESS_PLACES
} access_place;

typedef struct {
    access_kind kind;
    access_place place;
    int32_t distance; /* From the sampled address to the instruction. */
    uint32_t reach;   /* How many bytes of code before that the address was worked out from. */
    uint64_t address; /* From ACCESS_EXACT on. It was mapped, so it is not just any value. */
    uint64_t module, code;
    uint64_t below_cfa; /* From `address` up to the frame's canonical address. */
} sample_access;

enum { MAX_ACCESS_BYTES = 7 * MAX_NUMBER_BYTES };

uint8_t *access_encode(uint8_t *out, const sample_access *access);

/* A kind or a place that is not known gives ACCESS_LOST. */
void access_decode(decoder *in, sample_access *access);
