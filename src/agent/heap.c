#include "agent/heap.h"

#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/process.h"
#include "agent/sample/sampler.h"
#include "agent/sample/totals.h"
#include "agent/signals/handler.h"
#include "agent/signals/signal_stack.h"
#include "agent/store/store.h"
#include "agent/thread.h"
#include "base/macros.h"
#include "session/heap_link.h"

#pragma weak sect_heap_library_1

/* How much time a walk may take on average follows from this, as from the time between samples. */
#define WALK_PERIOD_NS (200 * NS_PER_US)

static heap_recorder recorder;
static uint32_t notes;

/* For threads that are not sampled, or no longer. They still free what others allocated. */
static record_log spare_log;
static _Atomic bool spare_is_taken;

typedef struct {
    const heap_allocation *allocation;
    register_set registers;
    bool is_logged;
} allocation_request;

static bool is_in_operator_new(frame caller, record_log *log)
{
    for (size_t i = 0; i < HEAP_NEW_FORMS; i++) {
        heap_code_range code = HEAP_LIBRARY.new_code[i];
        module in;
        /* A module is loaded at a multiple of the page size, so most callers need no look-up. */
        if ((frame_address(caller) - code.start) % 4096 < code.size &&
            modules_find(code.start, log, &in) && caller - frame_in(&in, code.start) < code.size)
            return true;
    }
    return false;
}

/* The walk's first frame is ours. A mapping gets mmap in its place. A block's stack starts where
 * malloc or new was called. */
static bool mend_leaf(call_stack *stack, allocation_kind kind, record_log *log)
{
    module in;
    if (kind == ALLOCATION_MAPPING) {
        bool is_found = modules_find(HEAP_LIBRARY.mmap_code, log, &in);
        stack->frames[0] = frame_in(&in, HEAP_LIBRARY.mmap_code);
        return is_found;
    }
    uint32_t dropped = stack->depth > 1;
    while (dropped + 1 < stack->depth && is_in_operator_new(stack->frames[dropped], log))
        dropped++;
    stack->depth -= dropped;
    __builtin_memmove(stack->frames, stack->frames + dropped, stack->depth * sizeof(frame));
    return true;
}

static void walk_and_log(void *argument)
{
    enum { DEPTH_TO_CALLER = 4 }; /* Ours, two forms of new, and the caller. */
    allocation_request *request = argument;
    const heap_allocation *what = request->allocation;
    thread_state *thread = current_thread;
    bool has_stacks = process.settings.stacks;
    walk_request walk = {.trampoline = handler_trampoline(),
                         .bounds = &thread->bounds,
                         .log = &thread->log,
                         .period_ns = WALK_PERIOD_NS,
                         .depth_limit = has_stacks ? STACK_DEPTH_LIMIT : DEPTH_TO_CALLER};
    call_stack stack;
    if (!walk_stack_from(&walk, &request->registers, &stack) ||
        !mend_leaf(&stack, what->kind, &thread->log))
        return;
    if (!has_stacks) {
        stack.depth = 1;
        stack.whole = false;
    }
    uint64_t callers;
    frame leaf = stack.frames[0];
    request->is_logged =
        stack_table_intern_callers(&process_writer.stacks, &thread->log, &stack, &callers) &&
        log_numbers(&thread->log, RECORD_ALLOCATION, process_now(), callers, frame_module(leaf),
                    frame_address(leaf), sampler_current_cpu(),
                    markers_current_phase(&thread->markers), what->added, what->size,
                    what->interval, what->serial, what->kind, what->address);
}

/* A child of vfork may allocate, and must not touch the file. */
static bool may_log(void)
{
    return process_is_recording() && process_is_current();
}

static bool log_allocation(const heap_allocation *allocation)
{
    /* What a program sets up while paused is what it then works on, so --data needs its site. */
    bool is_for_data = process.settings.data && !process.settings.heap;
    if (!current_thread || (process.paused && !is_for_data) || !may_log())
        return false;
    allocation_request request = {.allocation = allocation};
    signal_mask mask = handler_put_off_signals();
    thread_keep_up(current_thread, process_now());
    registers_here(&request.registers);
    signal_stack_borrow(walk_and_log, &request);
    system_restore_signals(mask);
    return request.is_logged;
}

static void log_without_stack(record_kind kind, const uint64_t *numbers, size_t count)
{
    if (!may_log())
        return;
    signal_mask mask = handler_put_off_signals();
    if (current_thread) {
        thread_keep_up(current_thread, process_now());
        log_number_array(&current_thread->log, kind, process_now(), numbers, count);
    } else {
        while (atomic_exchange(&spare_is_taken, true))
            sys(nanosleep, &(struct timespec){.tv_nsec = NS_PER_US}, NULL);
        totals_start_part(&spare_log, process_now());
        log_number_array(&spare_log, kind, process_now(), numbers, count);
        spare_is_taken = false;
    }
    system_restore_signals(mask);
}

static void log_free(uint64_t serial)
{
    log_without_stack(RECORD_FREE, &serial, 1);
}

static void log_unmap(uint64_t address, uint64_t size, uint64_t next_serial)
{
    log_without_stack(RECORD_UNMAP, (uint64_t[]){address, size, next_serial}, 3);
}

static void log_interval(uint64_t interval)
{
    log_without_stack(RECORD_HEAP_INTERVAL, &interval, 1);
}

void heap_start(void)
{
    const settings *given = &process.settings;
    if (!&HEAP_LIBRARY) {
        if (given->heap && process_is_reporter())
            console_say("allocations are not sampled: add " HEAP_LIBRARY_FILE
                        " to LD_PRELOAD, from the same release as libsect.so");
        return;
    }
    /* Loading the library is enough to ask for samples. */
    bool samples = given->heap || !environment_get("SECT_HEAP");
    if (given->sections_only || !(samples || given->data))
        return;
    recorder =
        (heap_recorder){samples,   given->heap_interval, given->data,    log_allocation, log_free,
                        log_unmap, log_interval,         system_allocate};
    spare_log = writer_new_log(&process_writer);
    notes = HEAP_LIBRARY.start(&recorder) | (samples ? NOTE_HEAP_SAMPLED : 0);
    process_note(notes);
}

void heap_after_fork(void)
{
    if (!recorder.log_allocation)
        return;
    HEAP_LIBRARY.after_fork();
    spare_log = writer_new_log(&process_writer);
    spare_is_taken = false;
    if (process_is_recording())
        process_note(notes);
}
