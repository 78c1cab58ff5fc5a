#include "analysis/recording/live/follower.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "analysis/recording/live/process_tail.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"

bool follower_open(follower *follow, const char *directory, failure *why)
{
    *follow = (follower){.ended_ns = INT64_MIN, .start_ns = INT64_MAX};
    return loader_open(&follow->run, directory, why);
}

void follower_close(follower *follow)
{
    array_each(tail, &follow->tails)
        process_tail_free(*tail);
    array_free(&follow->tails);
    map_free(&follow->seen);
    recording_close(follow->run);
}

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* When a process started, by our monotonic clock. Only one that runs here surely has the same
 * clock; any other is placed by the wall clock. */
static int64_t origin_of(const recording_process *process)
{
    bool is_apart = process->rank >= 0 || (process->flags & PROCESS_OWN_CLOCK);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!is_apart && process->ended == ENDED_RUNNING && strcmp(host, process->host) == 0)
        return (int64_t)process->start_monotonic_ns;
    return (int64_t)(clock_ns(CLOCK_MONOTONIC) - clock_ns(CLOCK_REALTIME) + process->start_wall_ns);
}

static void add_process(follower *follow, const recording_process *process)
{
    recording *run = follow->run;
    if (!run->processes.count)
        loader_take_kind(run, process);
    else if (!processes_are_same_kind(process, run->processes.items))
        return;
    int64_t origin_ns = origin_of(process);
    follow->start_ns = MIN(follow->start_ns, origin_ns);
    array_push(&follow->tails,
               process_tail_new(follow->run->load, run->processes.count, origin_ns));
    array_push(&run->processes, *process);
}

static void add_new_file(follower *follow, const char *name)
{
    const char *suffix = strrchr(name, '.');
    uint64_t key = hash_string(name, NAME_MAX);
    if (!suffix || strcmp(suffix, PROCESS_FILE_SUFFIX) != 0 ||
        map_get(&follow->seen, 0, key) != MAP_ABSENT)
        return;
    recording *run = follow->run;
    process_header header;
    bool locked;
    failure why;
    header_state state =
        process_file_read_header(follow->run->load->directory, name, &header, &locked, &why);
    if (state == HEADER_UNWRITTEN) {
        follow->running += locked;
        return;
    }
    map_intern(&follow->seen, 0, key, 0);
    if (state == HEADER_BAD) {
        array_push(&run->warnings, arena_format(&run->memory, "%s", why.text));
        return;
    }
    recording_process process = processes_describe(run, name, &header, locked);
    add_process(follow, &process);
}

/* By name, the programs that one process ran are in the order of their starts. */
static void add_new_files(follower *follow)
{
    struct dirent **entries;
    int count = scandirat(follow->run->load->directory, ".", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        add_new_file(follow, entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static void update_process(follower *follow, const process_tail *tail)
{
    recording *run = follow->run;
    recording_process *process = &run->processes.items[tail->load.index];
    process_header header;
    bool locked;
    failure unused;
    header_state state = process_file_read_header(follow->run->load->directory, process->file,
                                                  &header, &locked, &unused);
    process->damaged |= state != HEADER_WHOLE;
    if (state != HEADER_WHOLE && state != HEADER_PARTIAL) {
        process->ended = ENDED_UNKNOWN;
        return;
    }
    processes_update(process, &header);
    process->ended = processes_ending(&header, locked);
    /* A failed exec takes its ending back, so only the lock's release is final. */
    if (locked && process->ended == ENDED_EXEC)
        process->ended = ENDED_RUNNING;
    follow->running += process->ended == ENDED_RUNNING && !process->was_stopped;
    int64_t end_ns = (int64_t)(tail->origin_ns + checked_get(&header.updated_ns));
    if (end_ns >= follow->ended_ns) {
        follow->ended_ns = end_ns;
        follow->awaits_exec = process->ended == ENDED_EXEC;
    }
}

/* A process that ends may have started another first, so the list is read after the endings. */
void follower_look(follower *follow)
{
    follow->running = 0;
    size_t known = 0;
    do {
        for (; known < follow->tails.count; known++)
            update_process(follow, follow->tails.items[known]);
        add_new_files(follow);
    } while (!follow->running && known < follow->tails.count);
    for (; known < follow->tails.count; known++)
        update_process(follow, follow->tails.items[known]);
    follow->now_ns = follow->running ? (int64_t)clock_ns(CLOCK_MONOTONIC) : follow->ended_ns;

    recording *run = follow->run;
    run->lost = 0;
    array_each(process, &run->processes)
        run->lost += process->lost;
}

bool follower_sees_running(const follower *follow)
{
    array_each(tail, &follow->tails) {
        const char *file = follow->run->processes.items[(*tail)->load.index].file;
        process_header header;
        bool locked;
        process_file_read_header(follow->run->load->directory, file, &header, &locked,
                                 &(failure){""});
        if (locked)
            return true;
    }
    return false;
}

void follower_read(follower *follow, sample_taker *take, void *context)
{
    recording *run = follow->run;
    size_t kept = 0;
    array_each(tail, &follow->tails) {
        process_tail_read(*tail, follow->cost, take, context);
        if (run->processes.items[(*tail)->load.index].ended == ENDED_RUNNING)
            follow->tails.items[kept++] = *tail;
        else
            process_tail_free(*tail);
    }
    follow->tails.count = kept;
    processes_link_execs(run);
    for (stream_id id = 0; id < SAMPLE_STREAMS && !run->sections_only; id++)
        if (run->streams[id].is_recorded)
            stream_types[id]->calibrate(run);
    if (!run->phases.items[run->phases.count - 1].path)
        markers_finish(follow->run->load);
}

double follower_scale(const follower *follow, uint32_t thread, uint8_t source)
{
    const stream_type *type = stream_types[source / 2];
    return type->mean_scale ? type->mean_scale(&follow->run->threads.items[thread], source % 2) : 1;
}

unsampled_costs follower_unsampled(const follower *follow, const followed_sample *reading)
{
    const recording_thread *thread = &follow->run->threads.items[reading->thread];
    unsampled_costs part = {0};
    if (reading->cost > 0)
        unsampled_add(&part, &thread->streams[STREAM_CPU].totals.unsampled,
                      reading->cost / thread->cpu.sums.counted);
    part.of[UNSAMPLED_STARTUP] = 0;
    return part;
}
