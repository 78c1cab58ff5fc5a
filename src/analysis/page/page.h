/* Writes the explorer: one HTML file that holds its own code and one or more recordings. With two,
 * it opens on the difference between them. */
#pragma once

#include <jansson.h>

#include "analysis/profile/own_code.h"
#include "analysis/recording/cost.h"
#include "base/arena.h"
#include "base/array.h"
#include "symbols/symbols.h"

/* What a page shows first. */
typedef struct {
    cost_id cost;
    const recording_thread *thread; /* Or NULL, for all. */
} page_opening;

typedef struct {
    const char *const *directories; /* The recordings, oldest version first. */
    size_t directory_count;
    symbols_options lookup; /* Its `detail` is ignored. */
    cost_id cost;           /* The one to open on. A page holds all that a recording has. */
    page_opening (*choose_opening)(code_names *names); /* In place of `cost`; or NULL. */
    bool without_source, without_arguments;
    frame_rules rules;
} page_request;

/* What the page also tells its reader. A zeroed one is empty and ready. */
typedef struct {
    ARRAY(const char *) warnings; /* Each is one line. */
    size_t source_files;          /* How many were embedded. */
    arena memory;
} page_remarks;

/* Writes to `path`, or to stdout for "-". An existing file is replaced in one step, and only if it
 * is empty or such a page. Free `remarks` either way. */
bool page_save(const char *path, const page_request *request, page_remarks *remarks, failure *why);

/* The same for a page of another `kind`, "trace" or "curves". `describe` is called once the file
 * can be written, and gives what that page expects, or NULL. */
bool page_save_described(const char *path, const char *kind,
                         json_t *(*describe)(void *context, failure *why), void *context,
                         failure *why);

/* An input's path as it was given, for the page's title and the commands that it prints. */
json_t *page_path_json(const char *directory);

void page_remarks_free(page_remarks *remarks);
