/* The programs and libraries that another process has loaded. Their tables and code come from their
 * files, so that reading them adds nothing to that process's resident memory. */
#pragma once

#include <link.h>

#include "base/array.h"
#include "capture/unwind/address_space.h"
#include "capture/writer/module_table.h"

/* The ELF header, the program headers and the build id all lie within this much of a module. */
enum { MODULE_HEAD_BYTES = 2048 };

typedef struct {
    module loaded;
    module_description described; /* Its path and build id point into this. */
    uint64_t checked_in;          /* The last walk that found it still there. */
    const uint8_t *file;          /* Mapped; or NULL if the file is no longer what was loaded. */
    union {
        uint8_t bytes[MODULE_HEAD_BYTES];
        ElfW(Ehdr) header;
    } head;
    char path[];
} remote_module;

/* Set the first three, and leave the rest zeroed. */
typedef struct {
    pid_t pid;
    int memory; /* Its /proc/PID/mem. */
    module_table *numbers;

    uint64_t walk; /* Raise it before each walk of a stack. */
    ARRAY(remote_module *) known;
    uint64_t retry_ns;
} remote_modules;

/* Gives NULL for an address in no module. The result lasts until the next walk. */
const remote_module *remote_modules_find(remote_modules *all, uint64_t address);

/* The same among the modules found so far, which asks the process nothing. */
const remote_module *remote_modules_known(const remote_modules *all, uint64_t address);

/* The segment of code or constants that holds `address` in one of those, or an empty range. */
memory_range remote_modules_constants(const remote_modules *all, uint64_t address);

void remote_modules_free(remote_modules *all);
