/* What the parts of the reader share while a recording is open. */
#pragma once

#include "analysis/recording/heap/blocks.h"
#include "analysis/recording/process_file.h"
#include "analysis/recording/recording.h"
#include "base/map.h"
#include "format/records.h"

/* Appends an item that the caller must then set, and gives its address. For the loops over samples:
 * array_push() builds its value elsewhere and copies it, which took a sixth of a report's time. */
#define loader_append(array)                                                                       \
    ({                                                                                             \
        if ((array)->count == (array)->capacity) {                                                 \
            array_push(array, (typeof(*(array)->items)){0});                                       \
            (array)->count--;                                                                      \
        }                                                                                          \
        &(array)->items[(array)->count++];                                                         \
    })

/* Four times what the agent writes. Some outputs grow with the square of a depth. */
enum { LOADER_MAX_STACK_DEPTH = 4096, LOADER_MAX_PHASE_DEPTH = 256 };

/* The stack that a sample's own numbers led to when they were last seen. */
typedef struct cached_leaf {
    uint64_t address;
    uint32_t file, callers, module;
    uint32_t stack; /* 0 in an unused entry. */
} cached_leaf;

/* Enough for the hot stacks of most programs, and small enough for the processor's L2 cache. */
enum { LEAF_CACHE_BITS = 14 };

/* Where a file's chunks are among the loader's `copies`. */
typedef struct {
    off_t start, end;
    bool is_damaged;
} kept_copy;

/* The maps find what is already in `run`. */
typedef struct loader {
    recording *run;
    int directory;
    map modules, locations, frames, phases;
    /* For each frame, or 0. Most frames have one callee, so `frames` has only the others. */
    ARRAY(uint32_t) first_callees;
    ARRAY(uint16_t) depths; /* For each frame. */
    failure excess;         /* Of a limit; or empty. What was too deep has been cut. */

    /* Every sample has been read once. From then on no stack is added, since callers have tables
     * with an entry for each. */
    bool is_complete;
    ARRAY(struct process_loader *) files;
    const struct process_loader *open_file; /* One is open at a time, as `descriptor`. */
    int descriptor;
    bool has_changed;                         /* A file no longer has what it had. */
    uint8_t stream_of_kind[UINT8_MAX + 1];    /* For each kind of record; or SAMPLE_STREAMS. */
    cached_leaf leaves[1 << LEAF_CACHE_BITS]; /* In pairs, the newer first. */
    ARRAY(struct recording_cost *) costs;     /* By cost_id, or NULL until its first use. */
    heap_block_list heap_blocks;
    bool has_heap_blocks;

    /* Of the files that keep only the latest stretch. */
    int copies; /* A file in memory, or -1. */
    off_t copies_end;
    ARRAY(kept_copy) kept_copies;
    map copy_indexes; /* By a hash of the name. */
} loader;

/* A RECORD_FRAMES that has been read, and is not defined yet. */
typedef struct {
    uint64_t first_node;
    size_t offset; /* In `frame_bytes`, where its fields are a string. */
} pending_frames;

/* One file of a process: its own, or an observer's. The maps turn the file's numbers into the
 * recording's. */
typedef struct process_loader {
    loader *all;
    recording *run;
    uint32_t index; /* Of the process. */
    recording_process *process;
    const char *name;
    uint32_t number;        /* In the loader's `files`. */
    uint64_t start_ns;      /* What its times count from. */
    const kept_copy *copy;  /* What is read in its place, or NULL. */
    uint64_t totals_ns;     /* The time of the totals that its stretch starts from, or 0. */
    uint64_t skipped_nodes; /* So that the numbers of those that are left fit in a cached_leaf. */
    bool has_sample_counters;
    const struct process_loader *phase_file; /* The one whose numbers its phases have, or NULL. */
    map threads, modules, frames, phases, counters;
    ARRAY(uint32_t) early_frames; /* From NODE_FIRST to the first gap; `frames` has the rest. */
    ARRAY(const char *) counter_names; /* Of the program's own counters. */
    int8_t counter_ids[COUNTER_LIMIT]; /* The recording's for each of the process's, or -1. */
    bool keeps_counter_ids;            /* None of those differs from the process's. */
    uint32_t named_counters;           /* As bits, those that are not -1. */
    ARRAY(pending_frames) pending_frames;
    byte_buffer frame_bytes;
    ARRAY(marker_block) pending_markers;
    bool refers_to_nothing; /* A number was used and never defined. */
    /* That is no damage: a running process may have defined something in a chunk after that chunk
     * was read, and one that ran out of space may have had no room to. */
    bool may_lack_definitions;
    bool is_malformed; /* One of its chunks or records is. */
} process_loader;

/* recording.c: an empty recording, to be closed either way. */
bool loader_open(recording **run, const char *path, failure *why);
/* Takes from the first process what all must have in common. */
void loader_take_kind(recording *run, const recording_process *first);
/* The file's descriptor, or -1. It lasts until that of another file is asked for. */
int loader_descriptor(const process_loader *file);
/* Warns, once, that a file has changed since it was first read. */
void loader_note_change(const process_loader *file);
void loader_note_excess(process_loader *load, const char *what, int limit);

/* processes.c: what a header says. Its times still count from the process's own start. */
recording_process processes_describe(recording *run, const char *file, process_header *header,
                                     bool locked);
recording_ending processes_ending(const process_header *header, bool locked);
/* Whether the costs of two processes can be added. */
bool processes_are_same_kind(const recording_process *a, const recording_process *b);
/* Tells each program of the one that its process ran before it. They must be in order. */
void processes_link_execs(recording *run);
/* Takes what changes in a header as the process runs, but for its ending. */
void processes_update(recording_process *process, const process_header *header);
/* Reads the headers into `processes`, in order, and links each exec. */
bool processes_load(loader *load, const char *path, failure *why);

/* clocks.c: puts the processes' times on one clock, and sorts them by their starts. */
void clocks_align(recording *run);

/* kept.c: if the run keeps only the latest stretch, copies its files, and leaves only the processes
 * of that stretch, with times that count from its start. */
bool kept_cut(loader *load, failure *why);
const kept_copy *kept_copy_of(const loader *load, const char *name);
/* Returns true for a log chunk from before that part, and then takes in its modules. */
bool kept_skips(process_loader *file, uint64_t first_part, decoder bytes);
/* Takes off what the process and its pending markers had counted before the stretch. The second
 * comes after all records. */
void kept_read_totals(process_loader *file, record_cursor *at);
void kept_settle(process_loader *file);

/* ranks.c: lists the ranks, once the processes' ends are known. */
void ranks_gather(recording *run);

/* stacks.c. A definition may come later in the file than its use, so frames are only collected at
 * first. */
/* Takes in the current record, if it defines a module or frames. */
void stacks_collect(process_loader *load, record_cursor *at);
/* With `may_wait`, frames whose callers are not known yet are left for the next call. */
void stacks_define_frames(process_loader *load, bool may_wait);
bool stacks_has_frame(const process_loader *load, uint64_t number);
uint32_t stacks_module(process_loader *load, uint64_t number);
/* The frame for a sampled address under the process's node `callers`. */
uint32_t stacks_leaf(process_loader *load, uint64_t callers, uint64_t module, uint64_t address);

/* The first of the two entries in which the cache may have this key. */
static inline cached_leaf *stacks_cache_entry(const process_loader *load, const cached_leaf *key)
{
    uint64_t hash = (key->address + ((uint64_t)key->callers << 24)) * 0x9e3779b97f4a7c15;
    return &load->all->leaves[(hash >> (64 - LEAF_CACHE_BITS)) & ~1ULL];
}

/* It has no branches, since which entry of a pair matches cannot be predicted. */
static inline uint32_t stacks_if_cached(const cached_leaf *entry, const cached_leaf *key)
{
    uint64_t difference = (entry->address ^ key->address) | (entry->callers ^ key->callers) |
                          (entry->module ^ key->module) | (entry->file ^ key->file);
    return entry->stack & -(uint32_t)(difference == 0);
}

/* As stacks_leaf(), through the cache. Once the loader is complete, a new stack gives
 * RECORDING_NONE. */
static inline uint32_t stacks_cached_leaf(process_loader *load, const cached_leaf *key)
{
    cached_leaf *pair = stacks_cache_entry(load, key);
    uint32_t stack = stacks_if_cached(&pair[0], key) | stacks_if_cached(&pair[1], key);
    if (stack)
        return stack;
    uint64_t callers =
        key->callers < NODE_FIRST ? key->callers : key->callers + load->skipped_nodes;
    pair[1] = pair[0];
    pair[0] = *key;
    return pair[0].stack = stacks_leaf(load, callers, key->module, key->address);
}

/* counter_sets.c: the first comes before any of a process's sets is read. */
void counter_sets_match(process_loader *load);
/* Returns false if the record is malformed. */
bool counter_sets_read(process_loader *load, record_cursor *at, counter_set *set);

/* markers.c: the first defines the `pending_markers`. */
void markers_define(process_loader *load);
uint32_t markers_phase(process_loader *load, uint64_t number);
void markers_add_value(process_loader *load, uint64_t number, uint64_t time_ns, double value);
/* Takes off a phase's total what one instance spent before the recording's start. */
void markers_shorten(process_loader *load, uint64_t number, uint64_t excess_ns);
/* Makes instances of what a thread logged, where each beginning is listed as an open instance. */
void markers_match_instances(recording *run, recording_thread *thread);
/* Once every process is read. */
void markers_finish(loader *load);

/* log.c: reads a process's files for the first time. */
void log_load(loader *all, uint32_t index);
/* Takes in what the new bytes of a chunk define. Markers and frames are left pending. */
void log_collect_definitions(process_loader *load, chunk_kind kind, decoder bytes);
void process_loader_free(process_loader *load);
/* A string field, from the recording's pool. */
const char *log_intern_name(recording *run, decoder bytes);

/* rates.c: takes in a RECORD_RATE; and lists the recording's rates once every process is read. */
void rates_read(recording_thread *thread, record_cursor *at, uint64_t time_ns);
void rates_gather(recording *run);

/* gaps.c: how far a thread's samples and readings have got. Start it zeroed. */
typedef struct {
    uint64_t last_ns;
    off_t chunk;    /* The offset of the one that the last is in. */
    bool may_go_on; /* That chunk is full enough to have had another after it. */
} log_extent;
/* For each sample and reading. */
void gaps_see_record(const recording *run, recording_thread *thread, log_extent *extent,
                     const chunk_cursor *chunk, uint64_t time_ns);
/* Once the ends of the process and the thread are known. */
void gaps_settle(const recording_process *process, recording_thread *thread,
                 const log_extent *extent, bool has_ended);

/* warnings.c: adds what the processes' notes and endings mean for the numbers. */
void warnings_add(recording *run);
