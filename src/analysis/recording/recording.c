#include "analysis/recording/recording.h"

#include <string.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "analysis/run_directory.h"
#include "base/macros.h"

static recording *new_recording(void)
{
    recording *run = memory_allocate(1, sizeof *run);
    run->complete = true;
    array_push(&run->frames, (recording_frame){NODE_WHOLE, RECORDING_NONE});
    array_push(&run->frames, (recording_frame){NODE_CUT, RECORDING_NONE});
    array_push(&run->phases, (recording_phase){.name = "(none)"});
    array_push(&run->packed_counters, 0);
    return run;
}

static bool load_contents(loader *load, failure *why)
{
    recording *run = load->run;
    run->event = run->processes.items[0].event;
    run->cost_is_time = run->processes.items[0].flags & PROCESS_COST_IS_TIME;
    run->sections_only = run->processes.items[0].flags & PROCESS_SECTIONS_ONLY;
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
    array_each(thread, &run->threads)
        sample_costs_add_up(run, thread);
    costs_calibrate(run);
    array_each(thread, &run->threads)
        sample_costs_scale(run, thread);
    warnings_add(run);
    return !*load->excess.text || fail(why, "%s", load->excess.text);
}

bool loader_open(loader *load, const char *path, failure *why)
{
    *load = (loader){.run = new_recording(),
                     .directory = run_directory_open(&run_recording, path, why)};
    return load->directory >= 0;
}

void loader_close(loader *load)
{
    map_free(&load->modules);
    map_free(&load->locations);
    map_free(&load->frames);
    array_free(&load->first_callees);
    array_free(&load->depths);
    map_free(&load->phases);
    if (load->directory >= 0)
        close(load->directory);
}

void loader_note_excess(process_loader *load, const char *what, int limit)
{
    load->process->damaged = true;
    fail(&load->all->excess, "%s has %s more than %d deep, which sect never records: remove it",
         load->process->file, what, limit);
}

recording *recording_open(const char *directory, failure *why)
{
    loader load;
    if (!loader_open(&load, directory, why) || !processes_load(&load, directory, why) ||
        !load_contents(&load, why)) {
        recording_close(load.run);
        load.run = NULL;
    }
    loader_close(&load);
    return load.run;
}

void recording_close(recording *run)
{
    array_each(thread, &run->threads) {
        array_free(&thread->samples);
        array_free(&thread->intervals);
        array_free(&thread->instances);
        array_free(&thread->rates);
        array_free(&thread->gaps);
    }
    array_each(process, &run->processes)
        array_free(&process->memory);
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
    array_free(&run->packed_counters);
    string_pool_free(&run->strings);
    arena_free(&run->memory);
    free(run);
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
    if (!run->cost_is_time)
        return "perf-event";
    bool by_timer = !strcasecmp(run->event, "timer");
    array_each(process, &run->processes)
        by_timer |= recording_used_timer_alone(process);
    return by_timer && !recording_has_note(run, NOTE_USED_EVENT) ? "timer" : "task-clock";
}
