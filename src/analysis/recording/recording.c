#include "analysis/recording/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"

static bool check_run_file(int directory, const char *path, failure *why)
{
    int file = openat(directory, RECORDING_RUN_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == ENOENT)
        return fail(why,
                    "%s is not a recording, since it has no file '%s': name the directory that "
                    "'sect record' made",
                    path, RECORDING_RUN_FILE);
    if (file < 0)
        return fail(why, "cannot read %s/%s: %s", path, RECORDING_RUN_FILE, strerror(errno));
    char line[64] = "";
    ssize_t length = read(file, line, sizeof line - 1);
    close(file);

    static const char magic[] = RECORDING_RUN_MAGIC " ";
    bool has_magic = length > 0 && strncmp(line, magic, strlen(magic)) == 0;
    unsigned long version = has_magic ? strtoul(line + strlen(magic), NULL, 10) : 0;
    if (!version)
        return fail(why, "%s is damaged or not a recording: its file '%s' should say '%s%d'", path,
                    RECORDING_RUN_FILE, magic, RECORDING_VERSION);
    if (version > RECORDING_VERSION)
        return fail(why,
                    "%s was written by a newer sect (format %lu; this one reads %d): upgrade sect",
                    path, version, RECORDING_VERSION);
    return true;
}

static int open_directory(const char *path, failure *why)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0)
        return directory;
    if (errno == ENOTDIR)
        fail(why, "%s is not a recording: name the directory that 'sect record' made", path);
    else
        fail(why, "cannot open the recording %s: %s", path, strerror(errno));
    return -1;
}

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

static void load_contents(loader *load)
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
    markers_finish(load);
    costs_calibrate(run);
    warnings_add(run);
}

bool loader_open(loader *load, const char *path, failure *why)
{
    *load = (loader){.run = new_recording(), .directory = open_directory(path, why)};
    return load->directory >= 0 && check_run_file(load->directory, path, why);
}

void loader_close(loader *load)
{
    map_free(&load->modules);
    map_free(&load->locations);
    map_free(&load->frames);
    map_free(&load->phases);
    if (load->directory >= 0)
        close(load->directory);
}

recording *recording_open(const char *directory, failure *why)
{
    loader load;
    if (loader_open(&load, directory, why) && processes_load(&load, directory, why)) {
        load_contents(&load);
    } else {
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
    }
    array_each(process, &run->processes)
        array_free(&process->memory);
    array_free(&run->counter_names);
    array_free(&run->warnings);
    array_free(&run->processes);
    array_free(&run->threads);
    array_free(&run->modules);
    array_free(&run->locations);
    array_free(&run->frames);
    array_free(&run->phases);
    array_free(&run->values);
    array_free(&run->sections);
    array_free(&run->packed_counters);
    string_pool_free(&run->strings);
    arena_free(&run->memory);
    free(run);
}

/* The run file is written once, when the recording begins. */
static bool find_beginning(const char *name, struct timespec *time)
{
    failure unused;
    int directory = open_directory(name, &unused);
    if (directory < 0)
        return false;
    struct stat status;
    char start[sizeof RECORDING_RUN_MAGIC] = "";
    int file = openat(directory, RECORDING_RUN_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool found = file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                 read(file, start, sizeof start - 1) > 0 && strcmp(start, RECORDING_RUN_MAGIC) == 0;
    if (found)
        *time = status.st_mtim;
    if (file >= 0)
        close(file);
    close(directory);
    return found;
}

char *recording_find_newest(failure *why)
{
    DIR *here = opendir(".");
    if (!here) {
        fail(why, "cannot list the current directory: %s: name a recording", strerror(errno));
        return NULL;
    }
    char *newest = memory_allocate(NAME_MAX + 1, 1);
    struct timespec best = {0}, time;
    for (const struct dirent *entry; (entry = readdir(here));) {
        if (strcmp(entry->d_name, "..") == 0 || !find_beginning(entry->d_name, &time))
            continue;
        int order = COMPARE(time.tv_sec, best.tv_sec)
                        ?: COMPARE(time.tv_nsec, best.tv_nsec) ?: strverscmp(entry->d_name, newest);
        if (order > 0 || !*newest) {
            best = time;
            memcpy(newest, entry->d_name, strlen(entry->d_name) + 1);
        }
    }
    closedir(here);
    if (*newest)
        return newest;
    free(newest);
    fail(why, "no recording in the current directory: name one, or make one with 'sect record'");
    return NULL;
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

bool recording_has_many_hosts(const recording *run)
{
    array_each(process, &run->processes)
        if (process->host != run->processes.items[0].host)
            return true;
    return false;
}

const char *recording_source(const recording *run)
{
    if (!run->cost_is_time)
        return "perf-event";
    bool by_timer = recording_has_note(run, NOTE_USED_TIMER) || !strcasecmp(run->event, "timer");
    return by_timer && !recording_has_note(run, NOTE_USED_EVENT) ? "timer" : "task-clock";
}
