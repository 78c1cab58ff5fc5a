/* The file in which a recording keeps the names of its functions.
 * docs/internals/recording-format.md specifies it. */
#pragma once

#include "base/arena.h"
#include "base/failure.h"
#include "format/codec.h"
#include "symbols/range_list.h"

typedef struct {
    const char *module; /* Its key. */
    code_range range;
} saved_name;

typedef ARRAY(saved_name) saved_name_list;

/* Gives all of the names or none. A file that does not exist has none, and is no failure. */
bool names_file_read(const char *directory, arena *memory, saved_name_list *names, failure *why);

/* The same, for the file's content. `path` is only for messages. */
bool names_file_decode(decoder content, const char *path, arena *memory, saved_name_list *names,
                       failure *why);

/* The file's content. A module's key is stored once for each run of its names. */
decoder names_file_encode(const saved_name_list *names, arena *memory);
