/* A file of the recording that the observer writes about another process. For one thread. What
 * finds no room is left out, and readers show it as not sampled. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "capture/writer/writer.h"

typedef struct {
    writer out;
    int descriptor;
    arena memory;
} remote_file;

/* Takes over the descriptor of an empty file. Gives NULL if that cannot be written. */
remote_file *remote_file_start(int descriptor, const process_header *header);

/* Release its logs first. Accepts NULL. */
void remote_file_close(remote_file *file);

/* Makes this the file that is being written. Call it before any use of its logs. */
void remote_file_select(remote_file *file);

/* See writer_absorb_fault(). */
bool remote_file_absorb_fault(void *address);

/* Makes the log that of a new thread. */
void remote_file_begin_thread(record_log *log, uint32_t number, pid_t tid, uint64_t time_ns);

void remote_file_name_thread(record_log *log, const char *name);
