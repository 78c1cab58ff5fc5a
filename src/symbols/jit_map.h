/* Reads /tmp/perf-PID.map, where a just-in-time compiler lists the code that it has made. */
#pragma once

#include "symbols/notes.h"
#include "symbols/range_list.h"

/* Empty unless the file can be trusted to be that process's. */
range_list jit_map_read(const symbols_process *process, arena *memory, const notebook *notes);
