/* Finds a run's processes by the files that they make in its directory. That includes children that
 * have left the process tree, and tells when one has executed another program. */
#pragma once

#include <dirent.h>

#include "base/map.h"
#include "format/recording.h"
#include "session/run.h"

/* It lasts for one call of the taker. */
typedef struct {
    int directory;
    const char *name;
    int file; /* Open for reading. */
    process_header header;
} found_process;

/* A zeroed one is ready. */
typedef struct {
    DIR *listing;
    map seen; /* By the two numbers of a file's name. */
    uint64_t modified_ns, next_poll_ns, last_found_ns;
    bool is_unsettled;
} discovery;

typedef void process_taker(void *context, const found_process *found);

/* Hands over, once, each process of this host and pid namespace; in a job, only those of the run's
 * rank. Unless `at_once`, it may leave that to a later call. */
void discovery_poll(discovery *self, const run_identity *run, bool at_once, process_taker *take,
                    void *context);

void discovery_free(discovery *self);

/* Whether a file's writer still holds its lock, which goes when it ends or executes a program. */
bool discovery_is_written_to(int file);
