#include "cli/record/ending.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/recording/process_file.h"
#include "base/units.h"
#include "format/header.h"

uint64_t ending_children_cpu_ns(void)
{
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    return (uint64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * NS_PER_SECOND +
           (uint64_t)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * NS_PER_US;
}

/* The same pid can be in use on another host of the job, or in a container that the run started. */
static bool is_from_here(const process_header *header)
{
    char host[sizeof header->host] = "";
    struct stat namespace = {0};
    gethostname(host, sizeof host - 1);
    stat("/proc/self/ns/pid", &namespace);
    return header->pid_namespace == namespace.st_ino && !strncmp(header->host, host, sizeof host);
}

/* The last of the programs that a process ran. */
typedef struct {
    char file[NAME_MAX + 1];
    process_header header;
    uint64_t children_cpu_ns; /* Of all those programs. */
} last_program;

static bool find_last_program(DIR *listing, pid_t pid, last_program *last)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%d.*" PROCESS_FILE_SUFFIX, pid);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        process_header header;
        bool locked;
        if (fnmatch(pattern, entry->d_name, 0) ||
            process_file_read_header(dirfd(listing), entry->d_name, &header, &locked,
                                     &(failure){""}) != HEADER_WHOLE ||
            header.version != RECORDING_VERSION || !is_from_here(&header))
            continue;
        last->children_cpu_ns += checked_get(&header.children_cpu_ns);
        if (header.start_ns > last->header.start_ns) {
            snprintf(last->file, sizeof last->file, "%s", entry->d_name);
            last->header = header;
        }
    }
    return *last->file;
}

/* Go also waits for children and executes programs unseen. If those were not recorded, the run
 * must not read as whole. */
static void count_unseen_programs(last_program *last, uint64_t cpu_ns)
{
    /* The header is behind by up to an interval of each thread, and by the freeing of memory. */
    enum { SLACK_NS = 50 * NS_PER_MS, SLACK_PARTS = 10 };
    uint64_t own_ns = checked_get(&last->header.cpu_ns), known_ns = own_ns + last->children_cpu_ns;
    if (cpu_ns > known_ns + SLACK_NS + own_ns / SLACK_PARTS)
        checked_add(&last->header.children_cpu_ns, cpu_ns - known_ns);
}

/* Returns false if there is nothing to add. */
static bool settle(last_program *last, int wait_status, uint64_t cpu_ns)
{
    bool is_outside = last->header.flags & PROCESS_OUTSIDE; /* Then any ending reads as an exit. */
    bool hides_exit = checked_get(&last->header.notes) & NOTE_HIDDEN_EXIT;
    if (checked_get(&last->header.ending) != (is_outside ? ENDING_EXIT : ENDING_NONE) ||
        !(hides_exit || WIFSIGNALED(wait_status)))
        return false;
    if (hides_exit)
        count_unseen_programs(last, cpu_ns);
    checked_set(&last->header.ending, WIFSIGNALED(wait_status) ? ENDING_SIGNAL : ENDING_EXIT);
    return true;
}

void ending_mark(const char *directory, pid_t pid, int wait_status, uint64_t cpu_ns)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    last_program last = {0};
    if (find_last_program(listing, pid, &last) && settle(&last, wait_status, cpu_ns)) {
        int file = openat(dirfd(listing), last.file, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
        if (file >= 0) {
            (void)!pwrite(file, &last.header, sizeof last.header, 0);
            close(file);
        }
    }
    closedir(listing);
}
