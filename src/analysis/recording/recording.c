#include "analysis/recording/recording.h"

#include <string.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "analysis/recording/stream_reader.h"
#include "analysis/run_directory.h"
#include "base/macros.h"

static recording *new_recording(void)
{
    recording *run = memory_allocate(1, sizeof *run);
    run->complete = true;
    array_push(&run->frames, (recording_frame){NODE_WHOLE, RECORDING_NONE});
    array_push(&run->frames, (recording_frame){NODE_CUT, RECORDING_NONE});
    array_push(&run->phases, (recording_phase){.name = "(none)"});
    return run;
}

void loader_take_kind(recording *run, const recording_process *first)
{
    run->event = first->event;
    run->sections_only = first->flags & PROCESS_SECTIONS_ONLY;
    run->streams[STREAM_CPU] = (recording_stream){
        true, .unit = first->flags & PROCESS_COST_IS_TIME ? UNIT_NANOSECONDS : UNIT_COUNT};
    run->streams[STREAM_HEAP] =
        (recording_stream){recording_has_note(run, NOTE_HEAP_SAMPLED), .unit = UNIT_BYTES};
}

static bool load_contents(loader *load, failure *why)
{
    recording *run = load->run;
    loader_take_kind(run, run->processes.items);
    for (uint32_t i = 0; i < run->processes.count; i++) {
        log_load(load, i);
        const recording_process *process = &run->processes.items[i];
        run->duration_ns = MAX(run->duration_ns, process->end_ns);
        run->lost += process->lost;
        run->complete &=
            !process->damaged && (process->ended == ENDED_EXIT || process->ended == ENDED_EXEC);
    }
    ranks_gather(run);
    rates_gather(run);
    markers_finish(load);
    load->is_complete = true;
    for (stream_id id = 0; id < SAMPLE_STREAMS; id++)
        if (run->streams[id].is_recorded)
            stream_types[id]->calibrate(run);
    warnings_add(run);
    return !*load->excess.text || fail(why, "%s", load->excess.text);
}

bool loader_open(recording **run, const char *path, failure *why)
{
    *run = new_recording();
    loader *load = (*run)->load = memory_allocate(1, sizeof *load);
    load->run = *run;
    load->descriptor = load->copies = -1;
    for (unsigned kind = 0; kind < COUNT_OF(load->stream_of_kind); kind++)
        load->stream_of_kind[kind] = stream_of_kind(kind);
    load->directory = run_directory_open(&run_recording, path, why);
    return load->directory >= 0;
}

int loader_descriptor(const process_loader *file)
{
    loader *load = file->all;
    if (file->copy)
        return load->copies;
    if (load->open_file != file) {
        if (load->descriptor >= 0)
            close(load->descriptor);
        load->descriptor = process_file_open(load->directory, file->name);
        load->open_file = file;
    }
    return load->descriptor;
}

void loader_note_change(const process_loader *file)
{
    recording *run = file->run;
    if (!file->all->has_changed)
        array_push(&run->warnings,
                   arena_format(&run->memory,
                                "%s changed or was removed while it was being read, so some of its "
                                "samples are left out: read a copy of the recording",
                                file->name));
    file->all->has_changed = true;
    run->complete = false;
}

static void close_loader(loader *load)
{
    array_each(file, &load->files) {
        process_loader_free(*file);
        free(*file);
    }
    array_free(&load->files);
    array_free(&load->costs);
    array_free(&load->heap_blocks);
    map_free(&load->modules);
    map_free(&load->locations);
    map_free(&load->frames);
    array_free(&load->first_callees);
    array_free(&load->depths);
    map_free(&load->phases);
    if (load->directory >= 0)
        close(load->directory);
    if (load->descriptor >= 0)
        close(load->descriptor);
    if (load->copies >= 0)
        close(load->copies);
    array_free(&load->kept_copies);
    map_free(&load->copy_indexes);
    free(load);
}

void loader_note_excess(process_loader *load, const char *what, int limit)
{
    load->process->damaged = true;
    fail(&load->all->excess, "%s has %s more than %d deep, which sect never records: remove it",
         load->process->file, what, limit);
}

recording *recording_open(const char *directory, failure *why)
{
    recording *run;
    if (loader_open(&run, directory, why) && processes_load(run->load, directory, why) &&
        load_contents(run->load, why))
        return run;
    recording_close(run);
    return NULL;
}

void recording_close(recording *run)
{
    close_loader(run->load);
    array_each(thread, &run->threads) {
        for (stream_id id = 0; id < SAMPLE_STREAMS; id++)
            array_free(&thread->streams[id].segments);
        array_free(&thread->cpu.last_windows);
        array_free(&thread->instances);
        array_free(&thread->inherited);
        array_free(&thread->rates);
        array_free(&thread->gaps);
    }
    array_free(&run->counter_names);
    array_free(&run->warnings);
    array_free(&run->processes);
    array_free(&run->ranks);
    array_free(&run->rates);
    array_free(&run->threads);
    array_free(&run->modules);
    array_free(&run->locations);
    array_free(&run->frames);
    array_free(&run->phases);
    array_free(&run->phase_parts);
    array_free(&run->values);
    array_free(&run->counter_sites);
    array_free(&run->sections);
    array_free(&run->wait_objects);
    array_free(&run->sampled_cpus);
    string_pool_free(&run->strings);
    arena_free(&run->memory);
    free(run);
}

void recording_drop_arguments(recording *run)
{
    array_each(process, &run->processes)
        process->command = process->program;
}

bool recording_has_flag(const recording *run, uint32_t flags)
{
    array_each(process, &run->processes)
        if (process->flags & flags)
            return true;
    return false;
}

bool recording_has_note(const recording *run, uint32_t notes)
{
    array_each(process, &run->processes)
        if (process->notes & notes)
            return true;
    return false;
}

const recording_process *recording_first_process(const recording *run)
{
    bool by_rank = run->is_job && run->ranks.count;
    return &run->processes.items[by_rank ? run->ranks.items[0].first_process : 0];
}

bool recording_has_many_hosts(const recording *run)
{
    return recording_count_hosts(run) > 1;
}

size_t recording_count_hosts(const recording *run)
{
    map hosts = {0};
    array_each(process, &run->processes)
        map_intern(&hosts, 0, (uintptr_t)process->host, 0);
    size_t count = hosts.count;
    map_free(&hosts);
    return count;
}

const char *recording_source(const recording *run)
{
    if (!recording_samples_time(run))
        return "perf-event";
    if (!strcasecmp(run->event, "timer"))
        return "timer";
    /* A launcher may have had an event before it denied them to the program. */
    double timer_lead_ns = 0;
    array_each(process, &run->processes) {
        double own_ns = (double)process->cpu_ns - (double)process->inherited_cpu_ns;
        if (process->notes & NOTE_USED_EVENT)
            timer_lead_ns -= own_ns;
        else if (recording_used_timer_alone(process))
            timer_lead_ns += own_ns + 1;
    }
    return timer_lead_ns > 0 ? "timer" : "task-clock";
}
