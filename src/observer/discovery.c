#include "observer/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "format/header.h"

/* All the ranks of a job share a directory, often on a file server. So each asks about it the less
 * often, the longer ago it found a process: after this part of that time, and once a second. */
enum { JOB_BACKOFF_PARTS = 4 };

/* A directory's time of change is as coarse as the kernel's tick, so a file that comes this soon
 * after another may not change it. */
#define COARSE_TIME_NS (20 * NS_PER_MS)

/* A file with no header after this long is that of a process that was killed as it began. */
#define HEADER_DELAY_NS (2 * NS_PER_SECOND)

static bool is_ours(const process_header *header, const run_identity *run)
{
    char host[sizeof header->host] = "";
    struct stat namespace = {0};
    gethostname(host, sizeof host - 1);
    stat("/proc/self/ns/pid", &namespace);
    return header->version == RECORDING_VERSION && header->checksum == header_checksum(header) &&
           header->pid_namespace == namespace.st_ino && !strncmp(header->host, host, sizeof host) &&
           (!run->is_job || header->rank == run->rank);
}

/* Returns false if its header has yet to be written. */
static bool read_file(discovery *self, const run_identity *run, const char *name,
                      process_taker *take, void *context)
{
    found_process found = {dirfd(self->listing), name, -1, {.version = 0}};
    found.file = openat(found.directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (found.file < 0)
        return true;
    bool is_written =
        pread(found.file, &found.header, sizeof found.header, 0) == (ssize_t)sizeof found.header &&
        !memcmp(found.header.magic, PROCESS_MAGIC, sizeof found.header.magic);
    if (is_written && is_ours(&found.header, run)) {
        self->last_found_ns = clock_now_ns(CLOCK_MONOTONIC);
        take(context, &found);
    }
    close(found.file);
    return is_written;
}

static void list_files(discovery *self, const run_identity *run, bool takes_ended,
                       process_taker *take, void *context)
{
    rewinddir(self->listing);
    for (const struct dirent *entry; (entry = readdir(self->listing));) {
        char *rest;
        pid_t pid = (pid_t)strtol(entry->d_name, &rest, 10);
        uint64_t start_ns = *rest == '.' ? strtoull(rest + 1, &rest, 16) : 0;
        if (pid <= 0 || strcmp(rest, PROCESS_FILE_SUFFIX) != 0 ||
            map_get(&self->seen, (uint32_t)pid, start_ns) != MAP_ABSENT)
            continue;
        /* That spares us the files of other hosts. */
        if (!takes_ended && kill(pid, 0) && errno == ESRCH) {
            if (self->last_found_ns)
                map_intern(&self->seen, (uint32_t)pid, start_ns, 0);
        } else if (read_file(self, run, entry->d_name, take, context) ||
                   clock_now_ns(CLOCK_REALTIME) > start_ns + HEADER_DELAY_NS) {
            map_intern(&self->seen, (uint32_t)pid, start_ns, 0);
        } else {
            self->is_unsettled = true;
        }
    }
}

void discovery_poll(discovery *self, const run_identity *run, bool at_once, process_taker *take,
                    void *context)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns < self->next_poll_ns && !at_once)
        return;
    if (run->is_job && self->last_found_ns)
        self->next_poll_ns =
            now_ns + MIN((now_ns - self->last_found_ns) / JOB_BACKOFF_PARTS, NS_PER_SECOND);
    struct stat status;
    self->listing = self->listing ?: opendir(run->directory);
    if (!self->listing || fstat(dirfd(self->listing), &status))
        return;
    uint64_t modified_ns = clock_ns_of(status.st_mtim);
    if (modified_ns == self->modified_ns && !self->is_unsettled && !at_once)
        return;
    self->modified_ns = modified_ns;
    self->is_unsettled = clock_now_ns(CLOCK_REALTIME) - modified_ns < COARSE_TIME_NS;
    list_files(self, run, at_once, take, context);
}

void discovery_free(discovery *self)
{
    if (self->listing)
        closedir(self->listing);
    map_free(&self->seen);
}

bool discovery_is_written_to(int file)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(file, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}
