/* What one thread reads and writes, as the kernel counts it. The counts of the whole process would
 * take in those of each child that it waits for. Async-signal-safe. */
#pragma once

#include "agent/guest/descriptor.h"
#include "format/recording.h"

enum { TRANSFER_COUNTERS = COUNTER_DISK_WRITE_BYTES - COUNTER_READ_BYTES + 1 };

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
