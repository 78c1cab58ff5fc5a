/* Finds true and false sharing of cache lines, from the bytes that each thread touches within a
 * parallel region (see parallel_region.h). An access can find its line invalidated only if another
 * thread wrote to it, so a thread's accesses and the others' writes give an upper bound on
 * contended accesses. */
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
    const variables_field *field;  /* The field whose accesses are slowed. */
    const variables_field *writer; /* What the other threads write most in those lines. */
    /* False sharing: the others write different bytes of the line. */
    bool is_false;
    uint64_t contended; /* The upper bound, over all lines and parallel regions. */
    uint64_t lines;     /* A line counts once for each parallel region. */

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

/* The source needs `data` with fields. Its filter chooses the accesses to report, but every
 * thread's writes count. Free the result even after a failure. */
bool contention_build(contention_profile *result, replay_source *source, uint32_t line,
                      failure *why);
void contention_free(contention_profile *result);
