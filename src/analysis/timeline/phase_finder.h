/* What the search for phases shares with their naming. */
#pragma once

#include "analysis/profile/call_tree.h"
#include "analysis/timeline/change_points.h"
#include "analysis/timeline/found_phases.h"

#define BLOCK_KEY (1U << 31) /* Marks the key of a context that is a block of addresses. */

typedef struct {
    uint64_t time_ns;
    double cost;
    uint32_t stack;
} finder_sample;

typedef struct {
    code_names *names;
    const selection *chosen;
    ARRAY(finder_sample) samples;    /* By time. */
    ARRAY(recording_gap) long_waits; /* The long intervals in which a thread never slept. */
    /* Keys are functions, each once on a path so that the depth of a recursion means nothing. The
     * leaves are blocks of addresses. */
    call_tree contexts;
    uint32_t *leaves;                   /* For each sampled frame of the recording. */
    const symbols_function **functions; /* By index. */
    uint32_t function_count;
    arena memory;
} finder;

/* Sets each phase's name and its hottest function. */
void phase_finder_name(found_phases *found, finder *find, const change_segments *segments);
