/* Where a run that mostly waited did so. That leads the summary and the plain report, since its CPU
 * time says little. */
#pragma once

#include "cli/common/own_lines.h"

/* A zeroed one is empty and ready. */
typedef struct {
    profile_filter filter;
    char thread[16];                 /* The tid that it may point to. */
    const recording_thread *busiest; /* That thread, or NULL. */
    profile reasons, locks;
    own_lines own;
    bool leads;
} leading_waits;

/* Sets `leads`, and the filter that takes those waits. */
bool leading_waits_choose(leading_waits *waits, code_names *names);
/* The same, and finds their locks and lines. */
void leading_waits_find(leading_waits *waits, input *opened, const lookup_options *lookup);
void leading_waits_free(leading_waits *waits);

/* The rest is for those that lead. This prints a few sentences, and up to `limit` lines of code. */
void leading_waits_print(const leading_waits *waits, size_t limit, printer to);

/* The flags of 'sect report' that go further. */
const char *leading_waits_next(const leading_waits *waits, arena *memory);
