/* What one thread reads and writes. The kernel's counts of the whole process would
 * take in those of each child that it waits for. Async-signal-safe. */
#pragma once

#include "agent/guest/descriptor.h"
#include "base/system_call.h"
#include "format/recording.h"

enum { TRANSFER_COUNTERS = COUNTER_DISK_WRITE_BYTES - COUNTER_READ_BYTES + 1 };

/* What the kernel leaves out, and wrap/sockets.c counts: send(), recv() and their kin. */
extern _Thread_local system_transfers transfers_by_socket;

/* Zeroed, it is ready for a new thread. */
typedef struct {
    descriptor file;
    bool is_unavailable;
    uint64_t logged[TRANSFER_COUNTERS]; /* From COUNTER_READ_BYTES on. */
} thread_transfers;

/* For the main thread, whose counts run on through exec: leaves out all so far. */
void transfers_skip(thread_transfers *transfers);

/* Adds the calling thread's counts since the last call, unless /proc withholds them. */
void transfers_take(thread_transfers *transfers, counter_set *set, bool is_last);

void transfers_close(thread_transfers *transfers);
