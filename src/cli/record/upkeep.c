#include "cli/record/upkeep.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "analysis/recording/process_file.h"
#include "base/clock.h"
#include "base/macros.h"
#include "format/parts.h"

uint64_t upkeep_deadline_ns(const run_identity *run)
{
    if (!run->stop_wall_ns)
        return UINT64_MAX;
    uint64_t wall_ns = clock_now_ns(CLOCK_REALTIME);
    return clock_now_ns(CLOCK_MONOTONIC) + run->stop_wall_ns - MIN(wall_ns, run->stop_wall_ns);
}

/* Start it zeroed, and use it until it gives no more. */
typedef struct {
    DIR *listing;
    const char *name;
    process_header header;
    bool is_running;
} file_walk;

static bool next_file(file_walk *walk, const char *directory)
{
    walk->listing = walk->listing ?: opendir(directory);
    if (!walk->listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(walk->listing));) {
        walk->name = entry->d_name;
        if (!fnmatch("*" PROCESS_FILE_SUFFIX, walk->name, 0) &&
            process_file_read_header(dirfd(walk->listing), walk->name, &walk->header,
                                     &walk->is_running, &(failure){""}) == HEADER_WHOLE &&
            walk->header.version == RECORDING_VERSION)
            return true;
    }
    closedir(walk->listing);
    return false;
}

bool upkeep_has_running(const char *directory)
{
    bool has_running = false;
    for (file_walk walk = {0}; next_file(&walk, directory);)
        has_running |= walk.is_running;
    return has_running;
}

static void write_word(int file, size_t offset, uint64_t value)
{
    checked_word word;
    checked_set(&word, value);
    (void)!pwrite(file, &word, sizeof word, (off_t)offset);
}

static bool is_ours(const process_header *header, const run_identity *run)
{
    char host[sizeof header->host] = "";
    gethostname(host, sizeof host - 1);
    return !strncmp(header->host, host, sizeof host) && (!run->is_job || header->rank == run->rank);
}

static bool is_ours_to_mark(const file_walk *walk, const run_identity *run)
{
    const process_header *header = &walk->header;
    return walk->is_running && checked_get(&header->ending) == ENDING_NONE &&
           !(checked_get(&header->notes) & NOTE_SANDBOXED) && is_ours(header, run);
}

void upkeep_mark_stopped(const run_identity *run)
{
    for (file_walk walk = {0}; next_file(&walk, run->directory);) {
        int file = is_ours_to_mark(&walk, run)
                       ? openat(dirfd(walk.listing), walk.name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)
                       : -1;
        if (file < 0)
            continue;
        write_word(file, offsetof(process_header, updated_ns),
                   run->stop_wall_ns - MIN(walk.header.start_wall_ns, run->stop_wall_ns));
        write_word(file, offsetof(process_header, ending), ENDING_STOPPED);
        close(file);
    }
}

static bool is_outdated(const process_header *header, uint64_t now_wall_ns)
{
    part_grid grid = parts_grid_of(header);
    uint64_t last_ns = MAX(checked_get(&header->updated_ns),
                           parts_start_ns(grid, checked_get(&header->newest_part) + 1));
    return grid.length_ns &&
           header->start_wall_ns + last_ns + PARTS_RETAINED * grid.length_ns < now_wall_ns;
}

static void remove_if_outdated(const file_walk *walk, uint64_t now_wall_ns)
{
    int directory = dirfd(walk->listing);
    char name[NAME_MAX + sizeof OBSERVED_FILE_SUFFIX];
    process_file_name_observed(walk->name, name, sizeof name);
    process_header observed;
    bool is_watched;
    if (walk->is_running || !is_outdated(&walk->header, now_wall_ns) ||
        (process_file_read_header(directory, name, &observed, &is_watched, &(failure){""}) ==
             HEADER_WHOLE &&
         (is_watched || !is_outdated(&observed, now_wall_ns))))
        return;
    unlinkat(directory, walk->name, 0);
    unlinkat(directory, name, 0);
}

uint64_t upkeep_sweep(const run_identity *run)
{
    uint64_t period_ns = NS_PER_SECOND / 4; /* Or a part, if that is longer. */
    uint64_t now_wall_ns = clock_now_ns(CLOCK_REALTIME);
    for (file_walk walk = {0}; next_file(&walk, run->directory);) {
        period_ns = MAX(period_ns, parts_grid_of(&walk.header).length_ns);
        if (is_ours(&walk.header, run))
            remove_if_outdated(&walk, now_wall_ns);
    }
    return clock_now_ns(CLOCK_MONOTONIC) + period_ns;
}
