/* Finds a recording's processes, and links the programs that each ran. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "analysis/run_directory.h"
#include "base/hash.h"
#include "base/macros.h"
#include "format/header.h"
#include "session/job.h"

/* Further unreadable files are only counted, so that a large job does not flood the terminal. */
enum { MAX_FILE_WARNINGS = 3 };

static const char *intern_field(recording *run, char *field, size_t size)
{
    field[size - 1] = '\0';
    return string_pool_intern(&run->strings, field);
}

recording_ending processes_ending(const process_header *header, bool locked)
{
    if (checked_get(&header->ending) == ENDING_EXIT)
        return ENDED_EXIT;
    if (checked_get(&header->ending) == ENDING_EXEC)
        return ENDED_EXEC;
    return locked || checked_get(&header->ending) == ENDING_STOPPED ? ENDED_RUNNING : ENDED_UNKNOWN;
}

void processes_update(recording_process *process, const process_header *header)
{
    process->was_stopped = checked_get(&header->ending) == ENDING_STOPPED;
    process->notes = checked_get(&header->notes);
    process->event_error = (int)checked_get(&header->event_error);
    process->chunks = checked_get(&header->chunks);
    process->lost = checked_get(&header->lost);
    process->paused_cost = checked_get(&header->paused_cost);
    process->peak_rss_bytes = checked_get(&header->peak_rss_bytes);
    process->cpu_ns = MAX(checked_get(&header->cpu_ns), header->start_cpu_ns);
    process->children_cpu_ns = checked_get(&header->children_cpu_ns);
    process->user_ns = checked_get(&header->user_ns);
    process->system_ns = checked_get(&header->system_ns);
}

recording_process processes_describe(recording *run, const char *file, process_header *header,
                                     bool locked)
{
    recording_process process = {
        .file = arena_string(&run->memory, file),
        .host = intern_field(run, header->host, sizeof header->host),
        .program = intern_field(run, header->program, sizeof header->program),
        .command = intern_field(run, header->command, sizeof header->command),
        .event = intern_field(run, header->event, sizeof header->event),
        .counter_names = intern_field(run, header->counters, sizeof header->counters),
        .pid = header->pid,
        .parent_pid = header->parent_pid,
        .rank = header->rank,
        .rank_index = RECORDING_NONE,
        .pid_namespace = header->pid_namespace,
        .flags = header->flags,
        .ended = processes_ending(header, locked),
        .was_signalled = checked_get(&header->ending) == ENDING_SIGNAL,
        .shape = header->sections,
        .end_ns = checked_get(&header->updated_ns),
        .start_monotonic_ns = header->start_ns,
        .start_wall_ns = header->start_wall_ns,
        .parts = parts_grid_of(header),
        .period = header->period,
        .frequency = header->frequency,
        .tick_ns = header->tick_ns,
        .interval_ns = header->interval_ns,
        .start_cpu_ns = header->start_cpu_ns,
        .main_thread = RECORDING_NONE,
    };
    processes_update(&process, header);
    return process;
}

static int is_process_file(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return dot && strcmp(dot, PROCESS_FILE_SUFFIX) == 0;
}

typedef struct {
    unsigned bad, unwritten, pauses;
    failure first_bad;
} file_tally;

/* Sleeps briefly, and returns true, if a rank has left its job and not yet marked its ending. One
 * with threads runs its destructors in between. All such sleeps together last at most 2 s. */
static bool pause_for_ending(const loader *load, const process_header *header, bool locked,
                             file_tally *files)
{
    enum { PAUSE_US = 10 * 1000, MAX_PAUSES = 200 };
    if (processes_ending(header, locked) != ENDED_RUNNING ||
        checked_get(&header->ending) == ENDING_STOPPED || files->pauses == MAX_PAUSES ||
        !load->run->is_job || !job_has_ended(load->directory, header->rank))
        return false;
    files->pauses++;
    usleep(PAUSE_US);
    return true;
}

static void read_header(loader *load, const char *name, file_tally *files)
{
    recording *run = load->run;
    process_header header;
    bool locked;
    failure why;
    header_state state;
    do
        state = process_file_read_header(load->directory, name, &header, &locked, &why);
    while (state == HEADER_WHOLE && pause_for_ending(load, &header, locked, files));
    if (state == HEADER_WHOLE || state == HEADER_PARTIAL) {
        recording_process process = processes_describe(run, name, &header, locked);
        process.damaged = state == HEADER_PARTIAL;
        array_push(&run->processes, process);
        return;
    }
    if (faccessat(load->directory, name, F_OK, AT_SYMLINK_NOFOLLOW) && errno == ENOENT)
        return; /* It has just aged out of the stretch that is kept. */
    run->complete = false;
    run->lacks_files |= state == HEADER_BAD || !locked;
    if (state == HEADER_UNWRITTEN) {
        files->unwritten += !locked;
        return;
    }
    if (!files->bad++)
        files->first_bad = why;
    if (files->bad <= MAX_FILE_WARNINGS)
        array_push(&run->warnings,
                   arena_format(&run->memory, "%s; that process is left out", why.text));
}

static bool read_headers(loader *load, const char *path, failure *why)
{
    recording *run = load->run;
    struct dirent **entries;
    int count = scandirat(load->directory, ".", &entries, is_process_file, alphasort);
    if (count < 0)
        return fail(why, "cannot list %s: %s", path, strerror(errno));
    file_tally files = {0};
    for (int i = 0; i < count; i++) {
        read_header(load, entries[i]->d_name, &files);
        free(entries[i]);
    }
    free(entries);

    if (!run->processes.count && files.bad)
        return fail(why, "nothing can be read from %s: %s", path, files.first_bad.text);
    if (!run->processes.count)
        return fail(why,
                    "%s holds no process: the program has yet to start, was killed while "
                    "starting, or could not load libsect.so",
                    path);
    if (files.bad > MAX_FILE_WARNINGS)
        array_push(&run->warnings, arena_format(&run->memory, "%u more processes are left out too",
                                                files.bad - MAX_FILE_WARNINGS));
    if (files.unwritten)
        array_push(
            &run->warnings,
            arena_format(&run->memory,
                         "%u %s empty: killed while starting, out of space, or cut short",
                         files.unwritten,
                         files.unwritten == 1 ? "process's file is" : "processes' files are"));
    return true;
}

bool processes_are_same_kind(const recording_process *a, const recording_process *b)
{
    return !((a->flags ^ b->flags) & (PROCESS_COST_IS_TIME | PROCESS_SECTIONS_ONLY)) &&
           ((a->flags & PROCESS_COST_IS_TIME) || strcasecmp(a->event, b->event) == 0);
}

/* Tells the program before `dropped`, if that is among the `count` kept, that it is the last. */
static void unlink_exec(recording_process *kept, size_t count, const recording_process *dropped)
{
    while (count--) {
        recording_process *before = &kept[count];
        if (before->pid == dropped->pid && before->cpu_ns == dropped->inherited_cpu_ns) {
            before->continued = false;
            before->continued_unlike = true;
            return;
        }
    }
}

/* A child can be given other settings, and its costs would not add to the others'. */
static void drop_other_kinds(recording *run)
{
    size_t kept = 0;
    array_each(process, &run->processes) {
        if (processes_are_same_kind(process, run->processes.items))
            run->processes.items[kept++] = *process;
        else if (process->inherited_cpu_ns)
            unlink_exec(run->processes.items, kept, process);
    }
    run->lacks_files |= kept < run->processes.count;
    if (kept < run->processes.count)
        array_push(&run->warnings,
                   arena_format(&run->memory,
                                "%zu of the processes recorded another event or mode than the "
                                "first, and are left out: give them their own SECT_OUTPUT",
                                run->processes.count - kept));
    run->processes.count = kept;
}

static void link_if_exec(recording_process *before, recording_process *after)
{
    bool is_other_rank = before->rank >= 0 && after->rank >= 0 && before->rank != after->rank;
    if (is_other_rank || (after->flags & PROCESS_FORKED) || after->start_cpu_ns < before->cpu_ns ||
        (before->ended != ENDED_EXEC && before->ended != ENDED_UNKNOWN))
        return;
    before->ended = ENDED_EXEC;
    before->continued = true;
    after->inherited_cpu_ns = before->cpu_ns;
    after->inherited_user_ns = before->user_ns;
    after->inherited_system_ns = before->system_ns;
}

void processes_link_execs(recording *run)
{
    map identities = {0};
    uint32_t *latest = memory_allocate(run->processes.count, sizeof *latest);
    for (uint32_t i = 0; i < run->processes.count; i++) {
        recording_process *process = &run->processes.items[i];
        uint64_t place = hash_mix((uintptr_t)process->host) ^ process->pid_namespace;
        uint32_t first = map_intern(&identities, process->pid, place, i);
        if (first != i)
            link_if_exec(&run->processes.items[latest[first]], process);
        latest[first] = i;
    }
    free(latest);
    map_free(&identities);
}

bool processes_load(loader *load, const char *path, failure *why)
{
    run_job job = run_directory_job(load->directory);
    load->run->is_job = job.is_job;
    load->run->job_size = job.size;
    if (!read_headers(load, path, why))
        return false;
    clocks_align(load->run);
    processes_link_execs(load->run);
    drop_other_kinds(load->run);
    return kept_cut(load, why);
}
