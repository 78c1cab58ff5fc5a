/* A line on stderr that says how far long work has come. It shows only on a terminal, and only
 * once the work has taken half a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *activity; /* "simulating" */
    uint64_t due_ns;
    bool is_shown, is_drawn;
} progress;

progress progress_start(const char *activity);

/* Cheap enough to call thousands of times a second. `line` is a progress, and `done` 0 to 1. */
void progress_update(void *line, double done);

/* Call it before printing anything. Further updates draw it again. */
void progress_clear(progress *line);
