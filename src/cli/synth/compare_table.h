/* What `compare` found: as a table, as JSON, and for the explorer. */
#pragma once

#include "cli/common/output_flags.h"
#include "synth/comparison.h"

typedef struct {
    const char *names[2];
    double lengths[2]; /* Of the whole runs. */
    load_model cut[2]; /* The same slices of each. */
    positions ends;
    load_model long_cut[2]; /* Longer slices for `system` and `faults`, or none. */
    ARRAY(const char *) warnings;
    arena memory;
    bool are_files; /* Both are targets, and nothing was measured. */
} compared_runs;

const char *compare_length_text(compared_runs *runs, double length);

/* `page` is where the curves went, or NULL. */
void compare_table_print(compared_runs *runs, const output_options *output, const char *page);

/* For page_save_described(), given the runs. */
json_t *compare_describe_page(void *runs, failure *why);
