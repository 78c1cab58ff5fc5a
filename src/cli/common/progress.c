#include "cli/common/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "output/print.h"

/* A shorter wait needs no progress line, and ten updates a second look continuous. */
enum { FIRST_NS = 500 * NS_PER_MS, REFRESH_NS = 100 * NS_PER_MS };

progress progress_start(const char *activity)
{
    bool is_shown = isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
    return (progress){activity, clock_now_ns(CLOCK_MONOTONIC_COARSE) + FIRST_NS, is_shown, false};
}

void progress_update(void *line, double done)
{
    progress *self = line;
    if (!self->is_shown || clock_now_ns(CLOCK_MONOTONIC_COARSE) < self->due_ns)
        return;
    self->due_ns = clock_now_ns(CLOCK_MONOTONIC_COARSE) + REFRESH_NS;
    self->is_drawn = true;
    char codes[256];
    snprintf(codes, sizeof codes, "\r%s: %s, %.0f%%\033[K", message_program, self->activity,
             done * 100);
    print_unescaped(stderr, codes);
}

void progress_clear(progress *line)
{
    if (line->is_drawn)
        print_unescaped(stderr, "\r\033[K");
    line->is_drawn = false;
}
