/* Reads /tmp/perf-PID.map, where a just-in-time compiler lists the code that it has made. */
#pragma once

#include "symbols/notes.h"
#include "symbols/range_list.h"

/* A zeroed map is empty and ready. */
typedef struct {
    range_list ranges;
    uint64_t read_bytes; /* Up to the end of the last whole line. */
    uint64_t seen_bytes; /* The file's size at the last look. */
    size_t read_lines;
} jit_map;

/* Adds what the file has gained since the last call, if it can be trusted to be that process's.
 * Returns whether there was any. */
bool jit_map_read(jit_map *list, const symbols_process *process, arena *memory,
                  const module_notes *notes);

/* What makes a program of this name write a map, such as "node --perf-basic-prof". */
const char *jit_map_remedy(const char *program);
