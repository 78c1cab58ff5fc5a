/* The one file that a load reads and writes. It has no name, so nobody else can open it and it goes
 * when the process does; and the load goes round and round in it, so it never grows. */
#pragma once

#include "synth/runtime/load.h"

enum { LARGEST_BLOCK = 64 << 10 }; /* Bytes in one call. */

typedef struct {
    int file;
    uint64_t size;                  /* 0 if there is no file. */
    _Atomic uint64_t read, written; /* Bytes so far. */
} scratch_file;

/* Takes the space for a load that reads or writes so many bytes, or INFINITY. A NULL `directory`
 * is the current one. Call scratch_close() even after a failure. */
bool scratch_open(scratch_file *self, const char *directory, double bytes, bool is_synced,
                  load_error *why);
void scratch_close(scratch_file *self);

/* Any thread may call these. They return false, with errno set, if the disk fails. */
bool scratch_read(scratch_file *self, char *bytes, size_t size);
bool scratch_write(scratch_file *self, const char *bytes, size_t size);
