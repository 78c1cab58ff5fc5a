/* Internal state shared by the files that implement variables.h. */
#pragma once

#include "analysis/variables/heap_sites.h"
#include "analysis/variables/regions.h"
#include "analysis/variables/type_guesses.h"

struct variables {
    symbols *names;
    bool wants_fields;
    site_type_list types;
    catalog catalog;
    type_guesses guesses;
    variables_variable *unnamed[SCOPE_OTHER + 1];
    ARRAY(module_data *) modules;
    map module_by_names;
    ARRAY(heap_site *) sites; /* A tree of callers: NULL where further callers matter. */
    map site_by_caller;
};

/* The cached answer for one instruction's access. It is valid while *guard == expected, for
 * addresses with address - (cfa & frame_mask) - low < span. What every access reads fills the first
 * cache line, and what a field needs starts the second. */
typedef struct {
    _Alignas(64) uint64_t low;
    uint64_t span, origin;
    uint64_t frame_mask; /* All ones if `low` and `origin` count from the running call's frame. */
    const uint64_t *guard;
    uint64_t expected;
    uint32_t variable, field;
    bool has_one_field, is_in_caller, has_offset;
    uint32_t frame; /* The position of a caller's frame in its owner's stack. */

    /* Otherwise `field` holds as in a data_leaf. `inverse` is 2^64 / period, rounded up. */
    uint64_t field_low, inverse;
    uint32_t field_span, period, phase, width;

    const trace_block *block; /* One that has this access, or NULL until it is first met. */
    const data_type *type;
    const trace_thread *owner;
    uint64_t cfa, resumes_at; /* Of a caller's frame: what proves that it is still the same. */
} cached_access;

struct variables_tracker {
    variables *all;
    trace_reader *reader;
    ARRAY(module_data *) modules; /* By the trace's numbers, as are the next two. */
    ARRAY(heap_site *) sites;
    cached_access *accesses;
    size_t access_count;
    void *access_storage;                /* The same, before it is aligned. */
    ARRAY(const trace_thread *) threads; /* The live ones. */
    ARRAY(trace_place) last_places;      /* Where each thread's latest batch ended. */
    region_list regions;
    variables_block reported;
    const data_type *last_freed_type;
    ARRAY(variables_hit) hits;

    /* Where the batch is. */
    const trace_thread *thread;
    const trace_stack *stack;
    uint64_t cfa, serial; /* Of the running call, or 0. */

    /* Version counters that cached answers use as their `guard`. */
    uint64_t layout_version; /* Modules, threads and their thread-locals. */
    uint64_t frames_version;
};

/* NULL for code outside any file. */
module_data *tracker_module(variables_tracker *tracker, const trace_module *module);

variables_variable *tracker_unnamed(variables *all, variables_scope scope);

/* Looks up `address`, and caches the answer in `memory`. */
void tracker_look_up(variables_tracker *tracker, const trace_access *access, uint64_t address,
                     cached_access *memory);

/* Finds the field at `offset` of the variable in `memory`, and caches it there with the other
 * offsets at which this access has the same. */
void tracker_find_field(variables_tracker *tracker, const trace_access *access, uint64_t offset,
                        cached_access *memory);
