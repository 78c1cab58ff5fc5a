/* Finds the files that hold a binary's debug information. Each search gives an open file that is
 * proved to belong to the binary, or NULL. */
#pragma once

#include "symbols/debug_server.h"
#include "symbols/elf_file.h"
#include "symbols/pack_file.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* Where files can come from besides the local disk. All modules share one. */
typedef struct {
    const char *directory; /* The recording's, or NULL. */
    pack_file pack;
    debug_server server;
    pack_member_list in_use; /* Every file that a search has found, for the next pack. */
} file_stores;

typedef struct {
    const symbols_options *options;
    file_stores *stores;
    const char *module_key;
    const module_notes *notes;
    const char *binary_path; /* As recorded. */
    arena *memory;
} debug_search;

/* Whether a file that was found is the one that `wanted` describes. */
typedef bool debug_search_test(elf_file *file, const void *wanted);

/* In lower-case hexadecimal. */
const char *debug_search_spell_build_id(arena *memory, decoder build_id);

/* "DIRECTORY/.build-id/ab/cdef.debug". The id must not be empty. */
const char *debug_search_build_id_path(arena *memory, const char *directory, decoder build_id);

/* A file that was at `path` once. It may be there still, beside the binary, or in a debug
 * directory, under its base name or its whole path. */
elf_file *debug_search_moved(const debug_search *search, const char *path, debug_search_test *test,
                             const void *wanted);

/* The file that the pack has for this module in a `role` such as "binary", or NULL. */
elf_file *debug_search_packed(const debug_search *search, const char *role);

/* Notes that a pack needs `file` in that role, and returns it. Accepts NULL. */
elf_file *debug_search_use(const debug_search *search, const char *role, elf_file *file);

/* A file from a debuginfod server that has this build id. */
elf_file *debug_search_served(const debug_search *search, served_kind kind, decoder build_id);

/* The separate debug file, by build id or else by the debug link of `binary`, which may be NULL. */
elf_file *debug_search_separate(const debug_search *search, decoder build_id, elf_file *binary);

/* The file that dwz made of what `debug` shares with others. Warns if it is needed and missing. */
elf_file *debug_search_shared(const debug_search *search, elf_file *debug);
