/* The file in which a recording keeps the names of its functions.
 * docs/internals/recording-format.md specifies it. */
#pragma once

#include "base/arena.h"
#include "base/failure.h"
#include "symbols/range_list.h"

typedef struct {
    const char *module; /* Its key. */
    code_range range;
} saved_name;

typedef ARRAY(saved_name) saved_name_list;

/* Gives all of the names or none. A file that does not exist has none, and is no failure. */
bool names_file_read(const char *directory, arena *memory, saved_name_list *names, failure *why);

/* Replaces the file in one step. A module's key is stored once for each run of its names. */
bool names_file_write(const char *directory, const saved_name_list *names, failure *why);
