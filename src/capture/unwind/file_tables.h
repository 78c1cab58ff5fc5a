/* Reads the unwind tables that a module's file has and its memory does not offer: .debug_frame, and
 * an .eh_frame that has no index. They are copied, and given an index as a linker would.
 * Async-signal-safe, if the functions that it is given are. */
#pragma once

#include "capture/unwind/address_space.h"

typedef struct {
    /* Returns false unless all `size` bytes were read. */
    bool (*read)(void *context, uint64_t offset, void *bytes, size_t size);
    void *(*allocate)(size_t size); /* Zeroed memory, or NULL. It is called once at most. */
    void *context;
} elf_source;

/* `file` must be the very build of `loaded`. Returns NULL if it has no such tables, or if they are
 * compressed. Otherwise the result is what `allocate` gave. */
const file_tables *file_tables_read(const elf_source *file, const module *loaded);
