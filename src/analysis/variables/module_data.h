/* The debug information about one binary's data. Each part is read when it is first needed. */
#pragma once

#include "analysis/variables/catalog.h"
#include "analysis/variables/machine_code.h"
#include "analysis/variables/type_reader.h"
#include "symbols/module_files.h"

typedef struct {
    catalog *catalog;
    symbols_module *names;
    const char *name;
    bool is_runtime; /* The C library or the like, whose DWARF is not worth reading. */
    bool is_sampled; /* It is a recording's, whose reader warns of a changed binary already. */

    bool is_open;
    module_files files; /* `debug` is NULL in a runtime. */
    machine_code code;
    type_reader types;

    struct statics *statics;
    ARRAY(struct function_frame *) functions;
    map function_by_address, function_by_entry;
} module_data;

/* A variable at an address, and the addresses around it that give the same answer. */
typedef struct {
    variables_variable *variable;
    const data_type *type;
    uint64_t origin; /* Where the variable starts, or would if it were all here. */
    uint64_t low, high;
    bool has_origin;
} data_extent;

module_data *module_data_create(catalog *all, symbols_module *names);

/* Sets `files` and `code`. It warns if the binary is not the one that was traced. */
void module_data_open(module_data *module);

void module_data_free(module_data *module);

/* Whether a source file belongs to a compiler or to a library's installed headers. */
bool module_data_is_system_source(const char *path);

/* Narrows an extent around `address` so that it does not cross `boundary`. */
static inline void data_extent_cut(data_extent *extent, uint64_t address, uint64_t boundary)
{
    if (boundary <= address && boundary > extent->low)
        extent->low = boundary;
    if (boundary > address && boundary < extent->high)
        extent->high = boundary;
}
