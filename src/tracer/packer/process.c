#include "tracer/packer/process.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

void process_notify(packer_status *status, packer_notice_kind kind, const char *format, ...)
{
    packer_notice *notice = &status->notices[kind];
    if (atomic_exchange(&notice->is_taken, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice->text.text, sizeof notice->text.text, format, arguments);
    va_end(arguments);
    notice->is_ready = true;
}

packed_process *process_new(const packer_settings *settings, packer_status *status)
{
    packed_process *process = memory_allocate(1, sizeof *process);
    failure impossible;
    *process = (packed_process){
        .settings = settings,
        .status = status,
        .names = symbols_open(&(symbols_options){.detail = SYMBOLS_TABLES}, &impossible),
        .program = "",
        .previous_block = UNWRITTEN,
        .piece = memory_allocate(1, sizeof *process->piece),
        .is_paused = settings->starts_paused,
    };
    return process;
}

static void on_process(packed_process *process, decoder *fields)
{
    trace_writer *writer = &process->writer;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    process->pid = (int32_t)decode_number(fields);
    writer_add(writer, process->is_forked ? TRACE_FILE_FORKED : 0);
    writer_add(writer, (uint64_t)process->pid);
    writer_add(writer, decode_number(fields));
    writer_add(writer, clock_now_ns(CLOCK_REALTIME));
    writer_add(writer, CALL_PUSHES_BYTES ? EM_X86_64 : EM_AARCH64);
    writer_add_text(writer, host);
    process->program = bytes_copy_string(fields, &process->memory);
    writer_add_text(writer, process->program);
    writer_add_text(writer, bytes_copy_string(fields, &process->memory));
    writer_create_file(writer, process->status->run.directory, process->pid);
    process->status->programs++;
    if (process->running)
        process->running->tid = (uint64_t)process->pid;
}

static void on_code(packed_process *process, decoder *fields)
{
    fields->failed |= !codes_define(process, fields);
}

static void on_unknown_instruction(packed_process *process, decoder *fields)
{
    enum { EVEX_PREFIX = 0x62 };
    code_place place = modules_place(process, decode_number(fields));
    decoder bytes = decode_string(fields);
    bool is_avx512 = CALL_PUSHES_BYTES > 0 && bytes_integer_at(bytes, 0, 1) == EVEX_PREFIX;
    const char *spelled = "";
    for (; bytes.at < bytes.end; bytes.at++)
        spelled = arena_format(&process->memory, "%s%02x ", spelled, *bytes.at);
    const symbols_location *location = modules_locate(process, place);
    process_notify(process->status, NOTICE_UNKNOWN_INSTRUCTION,
                   "Valgrind lacks %s instruction (%s...) in %.400s of %s, and gave the program "
                   "SIGILL: build it without %s, or use a newer Valgrind",
                   is_avx512 ? "an AVX-512" : "an", spelled,
                   location ? location->frames[0].function->name : "generated code",
                   process->program,
                   is_avx512 ? "-march=native or with -mno-avx512f" : "-march=native");
}

static const struct {
    void (*handle)(packed_process *, decoder *);
    bool needs_thread;
} events[WIRE_KINDS] = {
    [WIRE_PROCESS] = {on_process, false},
    [WIRE_CODE] = {on_code, false},
    [WIRE_THREAD_START] = {threads_on_start, false},
    [WIRE_THREAD_END] = {threads_on_end, false},
    [WIRE_RUN] = {threads_on_run, false},
    [WIRE_SIGNAL] = {threads_on_signal, false},
    [WIRE_LOCALS] = {threads_on_locals, true},
    [WIRE_CODE_MAPPED] = {modules_on_code_mapped, false},
    [WIRE_MAPPED] = {allocations_on_mapped, false},
    [WIRE_UNMAPPED] = {allocations_on_unmapped, false},
    [WIRE_ENTER] = {allocations_on_enter, true},
    [WIRE_LEAVE] = {allocations_on_leave, true},
    [WIRE_MARKER] = {markers_on_marker, true},
    [WIRE_UNKNOWN_INSTRUCTION] = {on_unknown_instruction, false},
};

static const uint8_t *consume_event(packed_process *process, decoder rest)
{
    bytes_take(&rest, sizeof(uint32_t));
    decoder fields = bytes_take(&rest, bytes_integer(&rest, sizeof(uint32_t)));
    uint64_t kind = decode_number(&fields);
    if (fields.failed || kind >= WIRE_KINDS || (events[kind].needs_thread && !process->running))
        return NULL;
    events[kind].handle(process, &fields);
    return fields.failed ? NULL : rest.at;
}

static void explain_error(const packed_process *process)
{
    int error = process->writer.error;
    if (error == EPROTO)
        process_notify(process->status, NOTICE_PROCESS_LOST,
                       "the trace of %s ends early, because the tracer's memory was overwritten: "
                       "look for a stray write with valgrind",
                       process->program);
    else if (error)
        process_notify(process->status, NOTICE_CANNOT_WRITE,
                       "cannot write to %.600s (%s), so the trace ends here and the program runs "
                       "on: %s, or keep less with --phase, --function or --burst",
                       process->status->run.directory, strerror(error),
                       error == EFBIG ? "raise ulimit -f" : "make room");
}

static void publish(packed_process *process)
{
    packer_status *status = process->status;
    trace_totals now = process->writer.totals, before = process->published;
    explain_error(process);
    status->file_bytes += process->writer.file_bytes - process->published_bytes;
    process->published_bytes = process->writer.file_bytes;
    status->instructions += now.instructions - before.instructions;
    status->accesses += now.reads + now.writes - before.reads - before.writes;
    status->skipped += now.skipped - before.skipped;
    process->published = now;
}

void process_consume(packed_process *process, const uint8_t *bytes, size_t length)
{
    const uint8_t *at = bytes, *end = bytes + length;
    while (at && at < end && !process->writer.error) {
        decoder rest = {at, end, false};
        at = bytes_integer_at(rest, 0, sizeof(uint32_t)) == WIRE_EVENT
                 ? consume_event(process, rest)
                 : blocks_consume(process, at, end);
    }
    if (!at)
        process->writer.error = EPROTO;
    publish(process);
}

void process_sync(packed_process *process)
{
    threads_select(process, process->running);
    modules_sync(process);
    allocations_sync(process);
    /* A thread that is kept may use the locals and the phase of one that is not. */
    if (process->has_stale_threads)
        array_each(thread, &process->threads)
            if (*thread && *thread != process->running && (*thread)->has_stale_frames)
                threads_sync(process, *thread);
    process->has_stale_threads = false;
    if (process->main_thread)
        markers_sync(process, process->main_thread);
    threads_sync(process, process->running);
}

void process_become_child(packed_process *process)
{
    /* After an error the packer stopped following, so the child has nothing to build on. */
    int error = process->writer.error;
    writer_close(&process->writer);
    process->writer.error = error;
    process->is_forked = true;
    process->published = (trace_totals){0};
    process->published_bytes = process->written_modules = 0;
    codes_forget(process);
    threads_forget(process);
    allocations_forget(process);
}

void process_finish(packed_process *process, trace_ending ending)
{
    if (process->writer.is_open) {
        array_each(thread, &process->threads)
            if (*thread)
                threads_sync(process, *thread);
        writer_write_chunk(&process->writer, ending);
        publish(process);
        if (!process->writer.error)
            modules_save_names(process);
    }
    writer_close(&process->writer);
    threads_free(process);
    allocations_free(process);
    modules_free(process);
    array_free(&process->codes);
    array_free(&process->blocks);
    array_free(&process->phases);
    map_free(&process->phases_by_name);
    symbols_close(process->names);
    arena_free(&process->memory);
    free(process->piece);
    free(process);
}
