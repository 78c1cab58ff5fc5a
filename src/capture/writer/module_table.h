/* Numbers a process's modules, and writes a record of each. A module is known by its name and its
 * contents, not by where it is loaded, so it keeps its id when it is loaded again and across fork.
 * A zeroed table is empty. Async-signal-safe and lock-free. */
#pragma once

#include "capture/call_stack.h"
#include "capture/writer/log.h"

enum { MODULE_NAME_SIZE = 47 }; /* Fits in a row of the list of hot sections. */

typedef struct {
    _Atomic uint32_t count;
    _Atomic uint64_t is_logged[MODULE_LIMIT / 64]; /* A bit for each id. */
    char names[MODULE_LIMIT][MODULE_NAME_SIZE];
    _Atomic uint64_t slots[2 * MODULE_LIMIT]; /* An identity, with the id in its low bits. */
} module_table;

/* The id for a hash of a module's name and contents; 0 past MODULE_LIMIT. */
uint32_t module_table_id(module_table *table, uint64_t identity);

/* Whether the file has a record of the module. It must before a frame in the module is written. */
static inline bool module_table_is_logged(const module_table *table, uint32_t id)
{
    return table->is_logged[id / 64] >> id % 64 & 1;
}

typedef struct {
    uint32_t id;
    uint64_t bias;
    const char *path;
    uint64_t file_size, modified_ns;
    const uint8_t *build_id;
    size_t build_id_size;
} module_description;

/* Returns false if there is no space. */
bool module_table_log(module_table *table, record_log *log, const module_description *described);

/* The start of the base name of a module that has been logged. */
const char *module_table_name(const module_table *table, uint32_t id);

/* For a new file, which has none of the modules yet. */
void module_table_forget_logged(module_table *table);
