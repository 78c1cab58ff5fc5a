#include "analysis/run_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/memory.h"
#include "format/recording.h"

typedef struct {
    int error; /* From opening the run file. */
    const run_kind *kind;
    unsigned long version;
    struct timespec beginning; /* The file is written once, when the run begins. */
    run_job job;
} run_file;

static run_job job_in(const char *content)
{
    static const char start[] = "\n" RUN_JOB_WORD " ";
    const char *line = strstr(content, start);
    return (run_job){line != NULL, line ? (uint32_t)strtoul(line + strlen(start), NULL, 10) : 0};
}

static run_file read_run_file(int directory)
{
    int file = openat(directory, RECORDING_RUN_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return (run_file){.error = errno};
    struct stat status;
    char line[64] = "";
    bool is_read = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                   read(file, line, sizeof line - 1) > 0;
    close(file);

    static const run_kind *const kinds[] = {&run_recording, &run_trace};
    for (size_t i = 0; is_read && i < COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i]->magic);
        if (strncmp(line, kinds[i]->magic, length) == 0 && line[length] == ' ')
            return (run_file){0, kinds[i], strtoul(line + length, NULL, 10), status.st_mtim,
                              job_in(line)};
    }
    return (run_file){0};
}

static run_file read_run_file_at(const char *path)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return (run_file){.error = errno};
    run_file found = read_run_file(directory);
    close(directory);
    return found;
}

const run_kind *run_directory_kind(const char *path)
{
    return read_run_file_at(path).kind;
}

run_job run_directory_job(int directory)
{
    return read_run_file(directory).job;
}

static bool check(const run_kind *kind, run_file found, const char *path, failure *why)
{
    if (found.error == ENOENT)
        return fail(why,
                    "%s is not a %s, since it has no file '%s': name the directory that '%s' made",
                    path, kind->noun, RECORDING_RUN_FILE, kind->maker);
    if (found.error)
        return fail(why, "cannot read %s/%s: %s", path, RECORDING_RUN_FILE, strerror(found.error));
    if (!found.version)
        return fail(why, "%s is damaged or not a %s: its file '%s' should say '%s %u'", path,
                    kind->noun, RECORDING_RUN_FILE, kind->magic, kind->version);
    if (found.kind != kind)
        return fail(why, "%s is a %s, not a %s: read it with '%s', or make a %s with '%s'", path,
                    found.kind->noun, kind->noun, found.kind->reader, kind->noun, kind->maker);
    if (found.version > kind->version)
        return fail(
            why, "%s was written by a newer sect (format %lu; this one reads %s%u): upgrade sect",
            path, found.version, kind->version > 1 ? "1 to " : "", kind->version);
    return true;
}

int run_directory_open(const run_kind *kind, const char *path, failure *why)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0 && errno == ENOTDIR)
        fail(why, "%s is not a %s: name the directory that '%s' made", path, kind->noun,
             kind->maker);
    else if (directory < 0)
        fail(why, "cannot open the %s %s: %s", kind->noun, path, strerror(errno));
    else if (check(kind, read_run_file(directory), path, why))
        return directory;
    else
        close(directory);
    return -1;
}

char *run_directory_find_newest(const run_kind *kind, failure *why)
{
    const char *noun = kind ? kind->noun : "recording or trace";
    DIR *here = opendir(".");
    if (!here) {
        fail(why, "cannot list the current directory: %s: name a %s", strerror(errno), noun);
        return NULL;
    }
    char *newest = memory_allocate(NAME_MAX + 1, 1);
    struct timespec best = {0};
    for (const struct dirent *entry; (entry = readdir(here));) {
        run_file found = read_run_file_at(entry->d_name);
        if (strcmp(entry->d_name, "..") == 0 || !found.kind || (kind && found.kind != kind))
            continue;
        int order = COMPARE(found.beginning.tv_sec, best.tv_sec)
                        ?: COMPARE(found.beginning.tv_nsec, best.tv_nsec)
                           ?: strverscmp(entry->d_name, newest);
        if (order > 0 || !*newest) {
            best = found.beginning;
            memcpy(newest, entry->d_name, strlen(entry->d_name) + 1);
        }
    }
    closedir(here);
    if (*newest)
        return newest;
    free(newest);
    fail(why, "no %s in the current directory: name one, or make one with '%s'", noun,
         (kind ?: &run_recording)->maker);
    return NULL;
}
