/* Finds the file of a loaded module, and keeps a copy in the recording if a reader may not find it
 * later: it is deleted, a memfd, in another mount namespace, or new enough to be temporary. It
 * works from inside the process or from outside, through /proc. Async-signal-safe. */
#pragma once

#include <limits.h>

#include "base/text.h"
#include "capture/writer/code_copy.h"
#include "capture/writer/module_table.h"
#include "session/run.h"

typedef struct {
    const char *process; /* "/proc/self" or "/proc/PID". */
    loaded_image image;
    uint64_t page_size;
    bool is_installed; /* Its file will stay, wherever it lies and however new it is. */
} mapped_module;

/* Sets `path` to that of the mapped file, as the process sees it. False if /proc does not say. */
bool module_file_find_path(const mapped_module *mapped, text *path);

/* Sets the size and the time in `described`, which has its path and build id, and makes the copy.
 * Call it before the module is logged. What fails costs only the copy. */
void module_file_describe(const mapped_module *mapped, const run_identity *run,
                          module_description *described);
