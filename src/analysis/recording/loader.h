/* What the parts of the reader share while a recording is being read. */
#pragma once

#include "analysis/recording/process_file.h"
#include "analysis/recording/recording.h"
#include "base/map.h"
#include "format/records.h"

/* Four times what the agent writes. Some outputs grow with the square of a depth. */
enum { LOADER_MAX_STACK_DEPTH = 4096, LOADER_MAX_PHASE_DEPTH = 256 };

/* Lasts for the whole recording. The maps find what is already in `run`. */
typedef struct {
    recording *run;
    int directory;
    map modules, locations, frames, phases;
    /* For each frame, or 0. Most frames have one callee, so `frames` has only the others. */
    ARRAY(uint32_t) first_callees;
    ARRAY(uint16_t) depths; /* For each frame. */
    failure excess;         /* Of a limit; or empty. What was too deep has been cut. */
} loader;

/* A RECORD_FRAMES that has been read, and is not defined yet. */
typedef struct {
    uint64_t first_node;
    size_t offset; /* In `frame_bytes`, where its fields are a string. */
} pending_frames;

/* Lasts for one process. The maps turn its own numbers into the recording's. */
typedef struct {
    loader *all;
    recording *run;
    uint32_t index;
    recording_process *process;
    map threads, modules, frames, phases, counters;
    ARRAY(uint32_t) early_frames; /* From NODE_FIRST to the first gap; `frames` has the rest. */
    ARRAY(const char *) counter_names; /* Of the program's own counters. */
    int8_t counter_ids[COUNTER_LIMIT]; /* The recording's for each of the process's, or -1. */
    ARRAY(pending_frames) pending_frames;
    byte_buffer frame_bytes;
    ARRAY(marker_block) pending_markers;
    bool refers_to_nothing; /* A number was used and never defined. */
} process_loader;

/* recording.c: starts an empty `run`, which outlives the loader. Close both either way. */
bool loader_open(loader *load, const char *path, failure *why);
void loader_close(loader *load);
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

/* counter_sets.c: the first comes before any of a process's sets is read. */
void counter_sets_match(process_loader *load);
counters_handle counter_sets_read(process_loader *load, record_cursor *at);

/* markers.c: the first defines the `pending_markers`. */
void markers_define(process_loader *load);
uint32_t markers_phase(process_loader *load, uint64_t number);
void markers_add_value(process_loader *load, uint64_t number, uint64_t time_ns, double value);
/* Makes instances of what a thread logged, where each beginning is listed as an open instance. */
void markers_match_instances(recording *run, recording_thread *thread);
/* Once every process is read. */
void markers_finish(loader *load);

/* log.c: reads the rest of a process's file, with raw costs. */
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

/* sample_costs.c: empty sums for a thread; its sums; and its costs, once they are calibrated. */
thread_sums sample_costs_start(const recording *run, const recording_thread *thread);
void sample_costs_add_up(const recording *run, recording_thread *thread);
void sample_costs_scale(const recording *run, recording_thread *thread);

/* costs.c: from the threads' sums, sets their scales and all that is unsampled. Unless the
 * recording has only sections, which this scales, it may be called again as the sums grow. */
void costs_calibrate(recording *run);

/* warnings.c: adds what the processes' notes and endings mean for the numbers. */
void warnings_add(recording *run);
