/* Finds the agent, and puts it in LD_PRELOAD. */
#pragma once

#include <limits.h>

#include "base/arena.h"
#include "base/failure.h"

/* Where a part of sect should be, given its path from the prefix that holds this executable. */
bool preload_find_part(const char *relative, char path[PATH_MAX], failure *why);

/* Returns `path` if it is usable in LD_PRELOAD, or else the path of a link to it that is. NULL on
 * failure. */
const char *preload_plain_path(arena *memory, const char *path, failure *why);

/* The agent is lib/libsect.so, beside the folder that holds this executable. */
bool preload_find_agent(char path[PATH_MAX], failure *why);

/* Adds it to this process's LD_PRELOAD, after what is there and in place of any other copy. */
bool preload_add_agent(failure *why);

/* Adds libsect-heap.so, before any allocator that is there. */
bool preload_add_heap(failure *why);
