#include "base/macros.h"
#include "tracer/packer/process.h"

/* Far above Valgrind's --max-threads. It bounds memory if the program overwrites the ring. */
enum { MAX_THREAD_SLOTS = 1 << 20 };

static packed_thread **slot_of(packed_process *process, decoder *fields)
{
    uint64_t slot = decode_number(fields) % MAX_THREAD_SLOTS;
    return array_slot(&process->threads, slot);
}

static void drop(packed_process *process, packed_thread **slot)
{
    packed_thread *thread = *slot;
    if (!thread)
        return;
    packed_thread **holders[] = {slot, &process->running, &process->main_thread,
                                 &process->written_thread};
    for (size_t i = 0; i < COUNT_OF(holders); i++)
        if (*holders[i] == thread)
            *holders[i] = NULL;
    array_free(&thread->stack);
    array_free(&thread->locals);
    free(thread);
}

static void switch_to(packed_process *process, packed_thread *thread)
{
    if (process->running && process->running != thread)
        process->has_stale_threads |= process->running->has_stale_frames;
    process->running = thread;
}

void threads_on_start(packed_process *process, decoder *fields)
{
    packed_thread **slot = slot_of(process, fields);
    drop(process, slot);
    packed_thread *thread = *slot = memory_allocate(1, sizeof *thread);
    switch_to(process, thread);
    thread->index = UNWRITTEN;
    thread->tid = decode_number(fields);
    thread->stack_start = decode_number(fields);
    thread->stack_end = decode_number(fields);
    array_push(&thread->stack, (call_frame){.cfa = UINT64_MAX});
    if (!process->written_threads)
        process->main_thread = thread;
    threads_select(process, thread);
}

/* Valgrind also reports the end of a thread that it failed to start. */
void threads_on_end(packed_process *process, decoder *fields)
{
    packed_thread **slot = slot_of(process, fields), *thread = *slot;
    if (!thread)
        return;
    thread->phase = NULL;
    thread->has_stale_frames = false;
    threads_sync(process, thread);
    writer_add_encoded(&process->writer, fields->at, bytes_left(*fields));
    writer_end_record(&process->writer, TRACE_RECORD_THREAD_END);
    drop(process, slot);
}

/* A handler's frame is known once the thread is seen on its new stack. */
static void enter_handler(packed_process *process, packed_thread *thread)
{
    uint64_t lasting;
    frames_mark_stale(thread, thread->stack.count);
    array_push(&thread->stack,
               (call_frame){thread->stack_pointer + CALL_PUSHES_BYTES, thread->interrupted});
    if (markers_allow(process, &lasting)) {
        process_sync(process);
        writer_add(&process->writer, thread->signal);
        writer_end_record(&process->writer, TRACE_RECORD_SIGNAL);
    }
    thread->signal = 0;
}

void threads_on_run(packed_process *process, decoder *fields)
{
    packed_thread *thread = *slot_of(process, fields);
    uint64_t stack_pointer = decode_number(fields);
    switch_to(process, thread);
    if (!thread)
        return;
    thread->has_stale_stack_pointer |= thread->stack_pointer != stack_pointer;
    thread->stack_pointer = stack_pointer;
    if (thread->signal)
        enter_handler(process, thread);
}

void threads_on_signal(packed_process *process, decoder *fields)
{
    threads_on_run(process, fields);
    packed_thread *thread = process->running;
    if (!thread)
        return;
    thread->signal = decode_number(fields);
    thread->interrupted = modules_place(process, decode_number(fields));
    thread->interrupted.is_signal = true;
}

void threads_on_locals(packed_process *process, decoder *fields)
{
    uint64_t number = decode_number(fields), address = decode_number(fields);
    array_each(module, &process->modules)
        if (module->is_loaded && module->tls_number == number)
            array_push(&process->running->locals,
                       (local_block){(uint32_t)(module - process->modules.items), address});
}

void threads_select(packed_process *process, packed_thread *thread)
{
    trace_writer *writer = &process->writer;
    if (thread->index == UNWRITTEN) {
        thread->index = process->written_threads++;
        writer_add(writer, thread->tid);
        writer_add(writer, thread->stack_start);
        writer_add(writer, thread->stack_end);
        writer_end_record(writer, TRACE_RECORD_THREAD);
    } else if (thread != process->written_thread) {
        writer_add(writer, thread->index);
        writer_end_record(writer, TRACE_RECORD_SWITCH);
    }
    process->written_thread = thread;
}

static void write_frames(packed_process *process, packed_thread *thread)
{
    trace_writer *writer = &process->writer;
    const call_stack *stack = &thread->stack;
    writer_add(writer, thread->shared_depth - 1);
    writer_add(writer, stack->count - thread->shared_depth);
    uint64_t cfa = 0;
    for (const call_frame *frame = stack->items + thread->shared_depth;
         frame < stack->items + stack->count; frame++) {
        writer_add(writer, zigzag((int64_t)(frame->cfa - cfa)));
        modules_write_place(process, frame->caller);
        writer_add(writer, frame->caller.is_signal);
        cfa = frame->cfa;
    }
    writer_end_record(writer, TRACE_RECORD_FRAMES);
}

void threads_sync(packed_process *process, packed_thread *thread)
{
    trace_writer *writer = &process->writer;
    threads_select(process, thread);
    modules_sync(process);
    if (thread->has_stale_frames)
        write_frames(process, thread);
    if (thread->has_stale_stack_pointer) {
        writer_add(writer, thread->stack_pointer);
        writer_end_record(writer, TRACE_RECORD_STACK_POINTER);
    }
    if (thread->skipped) {
        writer_add(writer, thread->skipped);
        writer_end_record(writer, TRACE_RECORD_GAP);
    }
    thread->has_stale_frames = thread->has_stale_stack_pointer = false;
    thread->skipped = 0;
    while (thread->written_locals < thread->locals.count) {
        local_block block = thread->locals.items[thread->written_locals++];
        if (!process->modules.items[block.module].is_loaded)
            continue;
        writer_add(writer, block.module);
        writer_add(writer, block.address);
        writer_end_record(writer, TRACE_RECORD_LOCALS);
    }
    markers_sync(process, thread);
}

void threads_forget(packed_process *process)
{
    packed_thread *thread = process->running;
    array_each(slot, &process->threads)
        if (*slot != thread)
            drop(process, slot);
    process->main_thread = thread;
    process->written_thread = NULL;
    process->written_threads = 0;
    if (!thread)
        return;
    thread->index = UNWRITTEN;
    thread->skipped = thread->written_locals = 0;
    thread->written_phase = NULL;
    thread->has_stale_stack_pointer = true;
    frames_mark_stale(thread, 1);
}

void threads_free(packed_process *process)
{
    array_each(slot, &process->threads)
        drop(process, slot);
    array_free(&process->threads);
    array_each(parked, &process->parked)
        array_free(&parked->stack);
    array_free(&process->parked);
    map_free(&process->parked_by_cfa);
}
