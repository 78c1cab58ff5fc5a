/* Finds and measures the descendants of this process, which must be a subreaper so that none can
 * escape. They are found in /proc, so they need not cooperate. A zeroed tree is empty and ready. */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "base/map.h"
#include "synth/runtime/load.h"

typedef struct {
    pid_t id, parent;
    bool discards_children; /* It ignores SIGCHLD, so nobody inherits what they used. */
    load_usage usage;       /* With that of the children that it has waited for. */
} tree_member;

typedef struct {
    ARRAY(tree_member) members; /* Parents first. */
    map unrelated;
    load_usage discarded;
    uint64_t next_search_ns;
} process_tree;

/* False where /proc is missing, or numbers the processes of another namespace. */
bool process_tree_is_visible(void);

/* The total usage of living and dead descendants. It may briefly be too low, but counts nothing
 * twice. */
load_usage process_tree_usage(process_tree *tree);

/* Of this process alone, without memory. */
load_usage process_tree_own_usage(void);

/* Ends every descendant, with SIGTERM and then SIGKILL. False if one survives, as one that runs as
 * another user does. Usage is not tracked after this call. */
bool process_tree_end(process_tree *tree);
