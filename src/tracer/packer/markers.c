/* Handles the markers of sect.h, and decides from them and from bursts which code is kept. */
#include "tracer/packer/process.h"

/* Bounds memory where a program makes up a new name for every phase. */
enum { MAX_MARKER_NAMES = 1024 };

bool markers_allow(const packed_process *process, uint64_t *lasting)
{
    const packer_settings *settings = process->settings;
    bool is_in_burst = true;
    *lasting = UINT64_MAX;
    if (settings->burst) {
        const trace_totals *totals = &process->writer.totals;
        uint64_t clock = (totals->instructions + totals->skipped) % settings->burst_period;
        is_in_burst = clock < settings->burst;
        *lasting = (is_in_burst ? settings->burst : settings->burst_period) - clock;
    }
    const open_phase *phase = process->running->phase
                                  ?: process->main_thread ? process->main_thread->phase
                                                          : NULL;
    return is_in_burst && !process->is_paused &&
           (!settings->phase_count || (phase && phase->is_chosen)) &&
           (!settings->function_count || process->running->function_depth);
}

static void write_phases(packed_process *process, packed_thread *thread, open_phase *wanted)
{
    uint32_t depth = wanted ? wanted->depth : 0;
    while (thread->written_phase != wanted) {
        if (thread->written_phase && thread->written_phase->depth >= depth) {
            writer_end_record(&process->writer, TRACE_RECORD_PHASE_END);
            thread->written_phase = thread->written_phase->parent;
        } else if (wanted) {
            write_phases(process, thread, wanted->parent);
            writer_add_text(&process->writer, wanted->name);
            writer_end_record(&process->writer, TRACE_RECORD_PHASE_BEGIN);
            thread->written_phase = wanted;
        }
    }
}

void markers_sync(packed_process *process, packed_thread *thread)
{
    if (thread->written_phase == thread->phase)
        return;
    threads_select(process, thread);
    write_phases(process, thread, thread->phase);
}

static void drop_marker(packed_process *process)
{
    process_notify(process->status, NOTICE_MARKERS_DROPPED,
                   "some markers of %s were ignored: give each a name, balance their ends, and "
                   "stay within %d names and %d levels",
                   process->program, MAX_MARKER_NAMES, TRACE_MAX_PHASE_DEPTH);
}

static bool is_chosen_path(const packer_settings *settings, const char *path)
{
    for (size_t i = 0; i < settings->phase_count; i++) {
        size_t length = strlen(settings->phases[i]);
        if (!strncmp(path, settings->phases[i], length) && (!path[length] || path[length] == '/'))
            return true;
    }
    return false;
}

/* The phase or counter of this name under `parent`, or NULL if it is past a limit. */
static open_phase *find_phase(packed_process *process, open_phase *parent, decoder name)
{
    size_t length = bytes_left(name);
    uint32_t group = parent ? parent->index + 1 : 0, depth = parent ? parent->depth + 1 : 1;
    uint64_t hash = hash_bytes(name.at, length);
    uint32_t index = map_get(&process->phases_by_name, group, hash);
    if (index != MAP_ABSENT)
        return process->phases.items[index];
    if (!length || depth > TRACE_MAX_PHASE_DEPTH || process->phases.count == MAX_MARKER_NAMES)
        return NULL;

    open_phase *phase = arena_allocate(&process->memory, 1, sizeof *phase);
    *phase = (open_phase){parent, .index = (uint32_t)process->phases.count, .depth = depth};
    phase->path = phase->name = arena_copy(&process->memory, (const char *)name.at, length);
    if (parent)
        phase->path = arena_format(&process->memory, "%s/%s", parent->path, phase->name);
    phase->is_chosen = is_chosen_path(process->settings, phase->path);
    map_intern(&process->phases_by_name, group, hash, phase->index);
    return *array_push(&process->phases, phase);
}

static void begin_phase(packed_process *process, packed_thread *thread, decoder name)
{
    open_phase *phase = thread->ignored_phases ? NULL : find_phase(process, thread->phase, name);
    if (!phase) {
        thread->ignored_phases++;
        drop_marker(process);
        return;
    }
    thread->phase = phase;
    if (phase->is_chosen)
        process->status->has_entered_phase = true;
}

/* The end is written at once if the beginning was, so that two instances never run together. */
static void end_phase(packed_process *process, packed_thread *thread)
{
    if (thread->ignored_phases) {
        thread->ignored_phases--;
    } else if (!thread->phase) {
        drop_marker(process);
    } else {
        bool was_written = thread->written_phase == thread->phase;
        thread->phase = thread->phase->parent;
        if (was_written)
            markers_sync(process, thread);
    }
}

static void set_counter(packed_process *process, decoder name, uint64_t bits)
{
    uint64_t lasting;
    if (!find_phase(process, NULL, name)) {
        drop_marker(process);
    } else if (markers_allow(process, &lasting)) {
        process_sync(process);
        writer_add_string(&process->writer, name.at, bytes_left(name));
        writer_add(&process->writer, bits);
        writer_end_record(&process->writer, TRACE_RECORD_COUNTER);
    }
}

void markers_on_marker(packed_process *process, decoder *fields)
{
    uint64_t role = decode_number(fields);
    decoder name = decode_string(fields);
    if (role == WATCH_PHASE_BEGIN)
        begin_phase(process, process->running, name);
    else if (role == WATCH_PHASE_END)
        end_phase(process, process->running);
    else if (role == WATCH_COUNTER)
        set_counter(process, name, decode_number(fields));
    else
        process->is_paused = role == WATCH_PAUSE;
    if (role == WATCH_RESUME)
        process->status->has_resumed = true;
}
