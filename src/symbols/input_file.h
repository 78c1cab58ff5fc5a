/* Opens files whose paths come from a recording, and so may name anything at all. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "format/codec.h"

/* A descriptor for a regular file, or -1 with errno set. It never waits for a FIFO and never
 * opens a device. `flags` are added to those of open(). */
int input_file_open(const char *path, int flags, struct stat *status);

/* Reads up to `status->st_size` bytes into `memory`, puts a NUL after them, and closes the file. */
decoder input_file_read(int file, const struct stat *status, arena *memory);

uint64_t input_file_modified_ns(const struct stat *status);
