/* Reads a trace: the exact sequence of blocks and memory accesses of each process in a tree.
 *
 *     trace_reader *reader = trace_reader_open(whole, process);
 *     for (const trace_event *event; (event = trace_next(reader));) {
 *         if (event->kind != TRACE_BATCH)
 *             continue;
 *         const uint64_t *address = event->batch.addresses;
 *         for (size_t i = 0; i < event->batch.count; i++) {
 *             const trace_block *block = event->batch.executions[i].block;
 *             for (uint32_t j = 0; j < block->access_count; j++)
 *                 use(&block->accesses[j], *address++);
 *         }
 *     }
 *
 * A reader streams: its memory follows the amount of code that ran, not the length of the trace.
 * For a second pass, open another, which numbers everything alike. Readers of one trace may run in
 * different threads. Addresses are run-time addresses. What has an `index` is numbered from 0 with
 * no gaps within its process, and lives until its reader is closed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/failure.h"
#include "format/trace_code.h"
#include "symbols/symbols.h"

/* Code */

typedef struct {
    uint32_t index;
    symbols_binary binary;
    uint64_t bias;       /* A run-time address is the ELF address plus this. */
    uint64_t start, end; /* Of all its segments, .bss included. */
    uint64_t tls_size;   /* Of each thread's block of its thread-locals, or 0. */
} trace_module;

typedef struct {
    const trace_module *module; /* NULL outside any file. */
    uint64_t address;
} trace_place;

/* For keys: from 1, and 0 outside any file. */
static inline uint32_t trace_module_number(const trace_module *module)
{
    return module ? module->index + 1 : 0;
}

/* As objdump shows it. Outside any file, the run-time address. */
static inline uint64_t trace_elf_address(trace_place place)
{
    return place.address - (place.module ? place.module->bias : 0);
}

/* Consecutive instructions from a jump's target to the next jump, and the way that jump went: the
 * two outcomes of a branch are two blocks with one `code_index`. Blocks overlap where code jumps
 * into the middle of another block. */
typedef struct {
    uint32_t index;
    uint32_t code_index; /* Equal for the same instructions; from 0 with no gaps. */
    uint16_t instruction_count, access_count;
    uint8_t jump;                          /* trace_jump */
    bool has_masked_access;                /* So that hot loops test once a block. */
    const trace_access *accesses;          /* In the order they happen. */
    const trace_instruction *instructions; /* At least one. */
    uint64_t start, end;                   /* After a call, `end` is the return address. */
    uint64_t target;                       /* Where it goes, or 0 if that varies. */
    const trace_module *module;            /* NULL outside any file. */
} trace_block;

static inline bool trace_block_is_call(const trace_block *block)
{
    return block->jump == TRACE_JUMP_CALL || block->jump == TRACE_JUMP_INDIRECT_CALL;
}

/* Threads */

typedef struct {
    uint64_t cfa;       /* DWARF's: the stack pointer before the call. */
    trace_place caller; /* The return address. For a signal, the interrupted instruction. */
    uint64_t serial;    /* Differs for every call in the process, so it can key a cache. */
    bool is_signal;
} trace_frame;

/* A byte of the instruction that made the frame. */
static inline trace_place trace_frame_call(const trace_frame *frame)
{
    return (trace_place){frame->caller.module, frame->caller.address - !frame->is_signal};
}

/* The open calls, outermost first. The code that runs belongs to the last frame, and the code at
 * frames[i].caller to frames[i - 1]. A tail call keeps its frame. A thread's first function was
 * never called and has none. longjmp, exceptions and switches between coroutines are followed. */
typedef struct {
    trace_frame *frames;
    size_t depth, capacity;
} trace_stack;

typedef struct trace_phase {
    uint32_t index;
    const char *path; /* "load/parse" */
    const struct trace_phase *parent;
} trace_phase;

typedef struct {
    uint32_t index; /* 0 is the main thread. */
    int32_t tid;
    const char *name; /* The program's, until the thread ends and its own is known. */
    uint64_t stack_start, stack_end;
    const trace_phase *phase; /* The innermost that it opened, or NULL. */
    trace_stack stack;        /* For the thread of a batch, see trace_stack_at(). */
    bool has_ended;
} trace_thread;

/* Memory */

/* The calls that led to an allocation. */
typedef struct {
    uint32_t index;
    uint32_t depth;
    trace_place callers[TRACE_SITE_DEPTH]; /* Return addresses, from the allocator's outwards. */
} trace_site;

/* Events */

typedef struct {
    const trace_block *block;
    uint64_t stack_pointer; /* As the block begins. */
} trace_execution;

/* Consecutive executions by one thread, with no other event among them. */
typedef struct {
    const trace_execution *executions;
    size_t count;
    const uint64_t *addresses; /* One for each access of each execution, in order. */
    size_t address_count;
    uint64_t instruction_count;
    /* A copy of the access that each address belongs to. A loop over these has none of the
     * mispredicted branches of one that goes block by block. */
    const trace_access *accesses;
} trace_batch;

typedef enum {
    TRACE_BATCH,         /* `batch` */
    TRACE_MODULE_LOAD,   /* `module` */
    TRACE_MODULE_UNLOAD, /* `module` */
    TRACE_THREAD_START,
    TRACE_THREAD_END,
    TRACE_THREAD_LOCALS, /* `locals`: where this thread keeps a module's thread-locals. */
    TRACE_ALLOCATE,      /* `allocation`, once the allocator has returned. realloc frees first. */
    TRACE_FREE,          /* `allocation`, with `site` NULL. munmap may free a part of a mapping. */
    TRACE_HEAP_GROW,     /* `allocation`, with no site: what an allocator got by brk or mmap. */
    TRACE_HEAP_SHRINK,   /* The same, given back. */
    TRACE_PHASE_BEGIN,   /* `marked` */
    TRACE_PHASE_END,     /* `marked` */
    TRACE_COUNTER,       /* `counter` */
    TRACE_SIGNAL,        /* `signal`: the thread enters its handler, in a new frame. */
    TRACE_GAP,           /* `skipped`: so many instructions of this thread were left out here. */
} trace_event_kind;

/* Even where a filter left code out of the trace, modules, threads, frames, phases and live
 * allocations are correct at every batch. So a forked child's trace begins with those that it
 * inherited. */
typedef struct {
    trace_event_kind kind;
    const trace_thread *thread; /* Never NULL. */
    const trace_phase *phase;   /* The thread's, or else the main thread's, or NULL. */
    uint64_t instructions;      /* In the batches of this process before the event: its clock. */
    union {
        trace_batch batch;
        const trace_module *module;
        struct {
            const trace_module *module;
            uint64_t address; /* A variable is here plus its offset in the TLS segment. */
        } locals;
        struct {
            uint64_t address, size;
            trace_allocator allocator;
            const trace_site *site;
            uint64_t previous; /* The address that realloc was given, or 0. */
        } allocation;
        const trace_phase *marked;
        struct {
            const char *name;
            double value;
        } counter;
        int signal;
        uint64_t skipped;
    };
} trace_event;

/* A trace and its processes */

/* One program that one process ran: exec begins another. */
typedef struct {
    int32_t pid, parent_pid;
    bool was_forked; /* It began by fork, not by exec. */
    uint64_t start_wall_ns;
    const char *host, *program, *command;
    trace_ending ending;
    trace_totals totals; /* Known without reading it. Of a cut process, up to the cut. */
    uint64_t file_bytes;
} trace_process;

typedef struct trace trace;
typedef struct trace_reader trace_reader;

/* Opens a trace's directory. When given a recording, `why` says which command reads that. */
trace *trace_open(const char *directory, failure *why);
void trace_close(trace *whole);

/* At least one, in the order they started. */
size_t trace_process_count(const trace *whole);
const trace_process *trace_process_at(const trace *whole, size_t index);

/* One line for each file that is cut short or unreadable; NULL past the last. */
const char *trace_warning_at(const trace *whole, size_t index);

trace_reader *trace_reader_open(const trace *whole, size_t process);
void trace_reader_close(trace_reader *reader);

/* Before the first event: makes reading quicker, for a pass that wants only the order of blocks.
 * Addresses, accesses, stack pointers and frames then mean nothing. */
void trace_reader_skip_addresses(trace_reader *reader);

/* The next event, valid until the next call; NULL at the end, at damage or past a limit. */
const trace_event *trace_next(trace_reader *reader);

/* After the last event: one line if the reading ended early, or else NULL. */
const char *trace_reader_damage(const trace_reader *reader);

/* The frames in which an execution of the current batch runs. Within a batch, `execution` must not
 * decrease. They change only after a call or a return. */
const trace_stack *trace_stack_at(trace_reader *reader, size_t execution);

/* The executions of the current batch that follow a call or a return, each with the position of its
 * first address. The list ends with one whose `execution` is beyond the batch. */
typedef struct {
    uint16_t execution, address;
} trace_frame_move;

const trace_frame_move *trace_frame_moves(const trace_reader *reader);

/* Every access that has been met has an index below this. */
uint32_t trace_access_count(const trace_reader *reader);

/* What has been met so far. Each gives NULL past the last. */
const trace_block *trace_block_at(const trace_reader *reader, size_t index);
const trace_thread *trace_thread_at(const trace_reader *reader, size_t index);

/* What names a module's code, or with NULL the process's code outside any file. */
symbols_module *trace_module_names(symbols *names, const trace_process *process,
                                   const trace_module *module);

/* The function and line of a place. Pass a return address less one. To name the code of binaries
 * that have since changed, first call symbols_load_names() on the trace's directory. */
const symbols_location *trace_locate(symbols *names, const trace_process *process,
                                     trace_place place);
