/* Writes an ELF file that stands in for a module: its whole file, that file's tables, or what is
 * loaded of it. The copy gets ELF's magic number last, so readers never take a part for the whole.
 * Async-signal-safe, and safe in a program whose other threads close descriptors. */
#pragma once

#include <link.h>

#include "capture/unwind/address_space.h"

/* A module as it lies in the memory of a process. */
typedef struct {
    uint64_t bias;
    const ElfW(Phdr) * segments; /* Where we can read them. */
    size_t segment_count;
    const address_space *space; /* Only its read_memory is used. */
} loaded_image;

/* An open file, and what tells whether the descriptor is still that file's. */
typedef struct {
    int number; /* Or -1. */
    uint64_t device, inode, size, modified_ns;
} checked_file;

/* Opens a regular file, if it starts with the bytes that the image does. */
checked_file code_copy_open_source(const char *path, const loaded_image *image);
void code_copy_close(checked_file *file);

/* These create `path`, and do nothing if it exists. On failure they leave it empty. A file of more
 * than `whole_limit` bytes is cut down to its tables, and those may take `tables_limit`. */
void code_copy_from_file(const char *path, const checked_file *source, uint64_t whole_limit,
                         uint64_t tables_limit);
void code_copy_from_memory(const char *path, const loaded_image *image, uint64_t limit);
