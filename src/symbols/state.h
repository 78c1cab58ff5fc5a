/* What a `symbols` holds. Only the files that implement symbols.h include this. */
#pragma once

#include "base/string_pool.h"
#include "symbols/jit_map.h"
#include "symbols/module_files.h"
#include "symbols/names_file.h"

struct symbols_module {
    symbols *owner;
    const char *key; /* Its identity, as the saved names spell it. */
    const char *name;
    module_notes notes;
    range_list saved;

    symbols_binary recorded; /* With no path, the module is a process's. */
    bool lacks_names;        /* A note has said that it has no symbol table. */
    bool skips_debug_info;
    binary *files;
    debug_info *debug;
    const char *fetched_crates; /* Each between spaces; NULL until it is needed. */

    symbols_process process;
    jit_map jit;
    bool has_read_jit_map;
    uint32_t jit_readings; /* How often the map has grown since then. */
};

typedef struct {
    const char *recorded;  /* As the compiler wrote it. */
    const char *path;      /* Remapped, tidied and interned. */
    bool is_remapped;      /* By a source map. */
    symbols_module *owner; /* The first module that named it. */
} named_source;

typedef struct {
    const symbols_location *location;
    uint32_t jit_readings; /* Its module's, when it was looked up. */
} cached_location;

/* A function, and what keeps it apart from others of its name. */
typedef struct {
    symbols_function shown;
    bool is_static;
} function_entry;

struct symbols {
    symbols_options options;
    arena memory;
    string_pool strings;
    note_list notes;
    file_stores stores;
    ARRAY(symbols_module *) modules;
    ARRAY(function_entry *) functions;
    ARRAY(cached_location) locations;
    saved_name_list names; /* Those that were loaded, and those found since. */
    map module_by_key, module_by_binary, location_by_address, name_by_range;
    map function_by_name, first_namesake, longer_name_uses;
    ARRAY(const char *) region_names; /* Of the OpenMP regions whose holders were searched for. */
    map region_by_address;
    ARRAY(named_source) sources;
    map source_by_recorded, source_by_path;
    debug_frame_list frames; /* Those of the lookup under way. */
};

static inline const char *state_intern(symbols *all, const char *string)
{
    return string ? string_pool_intern(&all->strings, string) : NULL;
}

/* symbols.c: the module with this key, which is added if it is new. */
symbols_module *state_module_with_key(symbols *all, const char *key);

/* functions.c: the one object for a module's function of this name and scope. */
symbols_function *functions_intern(symbols_module *module, const char *name, const char *file,
                                   uint64_t scope);

/* saving.c: adds a range to those that symbols_save_names() will write, once. */
void saving_add_name(symbols_module *module, const code_range *range);

/* sources.c: the path to show for one that a compiler recorded. Accepts NULL. */
const char *sources_path(symbols_module *module, const char *recorded);

/* sources.c: the key of a source in the pack. */
const char *sources_pack_key(const named_source *file, arena *memory);
