/* The packer's model of its traced process, and the files that maintain it. The model follows
 * everything that happens, but changes are written to the trace only just before a block is kept.
 * So what comes and goes during a pause takes no space, and a forked child's file is simply one to
 * which nothing has been written yet. Each part has a `_sync` function that writes its pending
 * changes, and a `_forget` that marks everything unwritten after a fork. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/map.h"
#include "format/trace_code.h"
#include "symbols/bytes.h"
#include "symbols/symbols.h"

#include "format/wire.h"
#include "tracer/packer/packer.h"
#include "tracer/packer/writer.h"

#define UNWRITTEN UINT32_MAX

typedef struct {
    uint64_t address;
    uint32_t module; /* Its position plus 1, or 0 outside any. */
    uint32_t is_signal;
} code_place;

typedef struct {
    symbols_binary binary;
    symbols_module *names; /* Once one has been looked up. */
    uint64_t bias, start, end, tls_size;
    uint64_t tls_number; /* The loader's, or 0. */
    bool is_loaded;
    int held_file; /* See mapped_file.h. It is -1 for one of the system's. */
} packed_module;

typedef struct {
    uint64_t cfa;
    code_place caller;
} call_frame;

/* The first frame is a sentinel, above every address. */
typedef ARRAY(call_frame) call_stack;

typedef struct {
    call_stack stack; /* Empty once it has been resumed. */
    size_t function_depth;
} parked_stack;

typedef struct open_phase {
    struct open_phase *parent;
    const char *name, *path;
    uint32_t index, depth;
    bool is_chosen;
} open_phase;

typedef struct {
    uint32_t module;
    uint64_t address;
} local_block;

typedef struct {
    uint32_t index; /* In the file, or UNWRITTEN. */
    uint64_t tid, stack_start, stack_end, stack_pointer;
    uint64_t skipped; /* Instructions left out since the thread was last written. */

    call_stack stack;
    /* While the frames are stale: how many of those already written still hold. */
    size_t shared_depth;
    bool has_stale_frames, has_stale_stack_pointer;
    size_t function_depth; /* Of the chosen function that it is in, or 0. */
    code_place interrupted;
    uint64_t signal; /* Whose handler it is about to enter, or 0. */

    open_phase *phase, *written_phase;
    uint64_t ignored_phases; /* Open ones that were past a limit. */

    ARRAY(local_block) locals;
    size_t written_locals;

    watch_role role; /* The allocator that it is in, with its arguments. */
    uint64_t arguments[3];
    uint32_t site;
} packed_thread;

typedef struct {
    uint32_t value; /* The position of the one that is 0 when the lane is off. */
    bool is_write;
} masked_lane;

typedef struct {
    code_place start;
    const masked_lane *lanes;
    decoder description;
    uint32_t first_block, block_count, value_count, lane_count;
} packed_code;

/* Those of a block that the hot loop reads come first. */
typedef struct {
    uint32_t successors[2];
    uint32_t index; /* In the file, or UNWRITTEN. */
    uint16_t value_count, stack_base;
    uint64_t *predictions;
    uint64_t stack_offset;
    uint64_t instructions_and_modifies, reads_and_writes; /* Two 32-bit counts each. */
    uint8_t jump;
    bool is_chosen, has_masked_access;
    uint32_t code;
    code_place end;
} packed_block;

typedef struct {
    uint32_t index; /* In the file, or UNWRITTEN. */
    uint32_t depth;
    code_place callers[TRACE_SITE_DEPTH];
} packed_site;

typedef struct {
    const packer_settings *settings;
    packer_status *status;
    wire_ring *ring;
    trace_writer writer;
    arena memory;
    symbols *names;
    bool is_forked;
    int32_t pid;
    const char *program;
    trace_totals published; /* What `status` has been told. */
    uint64_t published_bytes;

    ARRAY(packed_module) modules;
    size_t written_modules;

    ARRAY(packed_code) codes;
    ARRAY(packed_block) blocks; /* By the tool's number. */
    uint32_t written_blocks, previous_block;
    code_piece *piece;

    ARRAY(packed_thread *) threads; /* By the tool's slot; some are NULL. */
    packed_thread *running, *main_thread, *written_thread;
    uint32_t written_threads;
    bool has_stale_threads; /* Besides the running one. */
    ARRAY(parked_stack) parked;
    map parked_by_cfa;

    void *heap, *mappings; /* Trees of tsearch(). */
    struct allocation *unwritten_first, *unwritten_last;
    ARRAY(packed_site) sites;
    map sites_by_hash;
    uint32_t written_sites;

    bool is_paused;
    ARRAY(open_phase *) phases;
    map phases_by_name;
} packed_process;

/* process.c */

packed_process *process_new(const packer_settings *settings, packer_status *status);
void process_consume(packed_process *process, const uint8_t *bytes, size_t length);
/* Makes this the state of a forked child, which has only the running thread and no file yet. */
void process_become_child(packed_process *process);
/* Ends the file, and frees `process`. */
void process_finish(packed_process *process, trace_ending ending);
/* Writes all pending changes, so that the running thread's blocks can follow. */
void process_sync(packed_process *process);
void process_notify(packer_status *status, packer_notice_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* codes.c */
bool codes_define(packed_process *process, decoder *fields);
void codes_write(packed_process *process, const packed_code *code);
void codes_forget(packed_process *process);

/* blocks.c */
/* Consumes executions up to the next event. Returns where it stopped, or NULL if one names an
 * unknown block. */
const uint8_t *blocks_consume(packed_process *process, const uint8_t *at, const uint8_t *end);

/* modules.c */

void modules_on_code_mapped(packed_process *process, decoder *fields);
void modules_on_unmapped(packed_process *process, uint64_t start, uint64_t size);
void modules_sync(packed_process *process);
code_place modules_place(const packed_process *process, uint64_t address);
void modules_write_place(packed_process *process, code_place place);
const symbols_location *modules_locate(packed_process *process, code_place place);
/* Adds the names of the code in the file to those that the trace keeps. */
void modules_save_names(packed_process *process);
void modules_free(packed_process *process);

/* threads.c */

void threads_on_start(packed_process *process, decoder *fields);
void threads_on_end(packed_process *process, decoder *fields);
void threads_on_run(packed_process *process, decoder *fields);
void threads_on_signal(packed_process *process, decoder *fields);
void threads_on_locals(packed_process *process, decoder *fields);
/* Switches the trace to this thread, so that the following records belong to it. */
void threads_select(packed_process *process, packed_thread *thread);
void threads_sync(packed_process *process, packed_thread *thread);
void threads_forget(packed_process *process);
void threads_free(packed_process *process);

/* frames.c: the exceptions to the rule that a call pushes a frame and a return pops it. */

void frames_irregular_call(packed_thread *thread, call_frame frame);
void frames_irregular_exit(packed_process *process, packed_thread *thread, bool is_return);
void frames_mark_stale(packed_thread *thread, size_t shared_depth);

/* allocations.c */

void allocations_on_enter(packed_process *process, decoder *fields);
void allocations_on_leave(packed_process *process, decoder *fields);
void allocations_on_mapped(packed_process *process, decoder *fields);
void allocations_on_unmapped(packed_process *process, decoder *fields);
void allocations_sync(packed_process *process);
void allocations_forget(packed_process *process);
void allocations_free(packed_process *process);

/* markers.c */

void markers_on_marker(packed_process *process, decoder *fields);
void markers_sync(packed_process *process, packed_thread *thread);
/* Whether the running thread's next block is kept. `lasting` becomes the number of instructions
 * after which a burst begins or ends. */
bool markers_allow(const packed_process *process, uint64_t *lasting);
