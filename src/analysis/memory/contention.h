/* Finds the cache lines that threads share, from the bytes that each touches within a stretch of
 * the run (see stretch.h). An access can only find its line taken away if another thread wrote to
 * it, so a thread's accesses and the others' writes bound how often that happens. */
#pragma once

#include "analysis/memory/replay.h"
#include "base/array.h"

enum { CONTENTION_MAX_LINE = 128 };

typedef unsigned __int128 byte_mask; /* A bit for each byte of a line. */

/* What one thread did to one field in one line. */
typedef struct {
    byte_mask touched, written;
    uint64_t reads, writes;
    uint32_t field;
    int32_t tid;
    bool is_chosen;
} contention_use;

typedef struct {
    const variables_field *field;  /* Whose accesses suffer. */
    const variables_field *writer; /* What the other threads write most in those lines. */
    bool is_false;                 /* They write other bytes than those that are used. */
    uint64_t contended;            /* The bound, over all lines and stretches. */
    uint64_t lines;                /* A line counts once for each stretch. */

    /* The line with the highest bound. */
    uint64_t worst, address;
    const trace_process *process;
    ARRAY(contention_use) uses; /* Most accesses first. */
} contention_row;

typedef struct {
    uint32_t line;
    bool has_threads;
    ARRAY(contention_row) rows; /* Highest bound first. */
} contention_profile;

/* The source needs `data` with fields. Its filter chooses whose accesses suffer, and every thread's
 * writes count. Free the result either way. */
bool contention_build(contention_profile *result, replay_source *source, uint32_t line,
                      failure *why);
void contention_free(contention_profile *result);
