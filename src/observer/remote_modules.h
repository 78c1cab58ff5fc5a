/* Which module is where in another process. */
#pragma once

#include "base/array.h"
#include "observer/remote_module.h"

typedef struct {
    code_mapping is;
    bool is_unreadable;
} listed_mapping;

/* Set the first two, and leave the rest zeroed. */
typedef struct {
    module_source source;
    module_table *numbers;

    uint64_t walk;                  /* Raise it before each walk of a stack. */
    ARRAY(listed_mapping) mappings; /* A later one covers an earlier. */
    ARRAY(remote_module *) known;
    uint64_t retry_ns;
} remote_modules;

/* Takes note of a new mapping. The path is copied, and may end with " (deleted)". */
void remote_modules_add(remote_modules *all, const code_mapping *range);

/* Adds all that /proc lists now. Unless the source's mappings are reported, that is done whenever
 * an address is not known. */
void remote_modules_list(remote_modules *all);

/* Whether a file with this base name is mapped. */
bool remote_modules_has(const remote_modules *all, const char *name);

/* Gives NULL for an address in no module. The result lasts until the next walk. */
remote_module *remote_modules_find(remote_modules *all, uint64_t address);

/* The same among the modules found so far, which asks the process nothing. */
remote_module *remote_modules_known(const remote_modules *all, uint64_t address);

/* Whether `address` is in code that belongs to no file, such as a JIT's. */
bool remote_modules_is_generated(const remote_modules *all, uint64_t address);

void remote_modules_free(remote_modules *all);
