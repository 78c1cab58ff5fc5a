/* What the parts share while they describe one recording to the page. The description is `head`
 * and `columns`, and src/explorer/model/recording.js is its reader. Times there are whole
 * microseconds, rounded down, so a range of them takes the same samples as in a report. */
#pragma once

#include "analysis/page/columns.h"
#include "analysis/page/page.h"
#include "analysis/profile/call_tree.h"
#include "analysis/profile/selection.h"
#include "analysis/profile/stack_fold.h"
#include "base/units.h"

typedef struct {
    const char *path;
    uint64_t built_ns; /* Of the first binary that named it. */
    double cost;       /* Of the samples at its lines or under them. */
    bool has_marker;
} page_file;

typedef struct {
    const recording *run;
    code_names *names;
    selection everything; /* Of the CPU's samples. */
    page_opening opening;
    const recording_cost *costs[COST_COUNT]; /* NULL for those that the page lacks. */
    profile by_section[SAMPLE_STREAMS];      /* Of each stream that a cost of the page has. */
    json_t *head;
    column_set columns;
    page_remarks *remarks;
    bool folds_inlines; /* Inlined code counts for the function around it. */

    /* Stacks are kept twice: by function for the flame graph, and by line for the source. */
    call_tree calls, lines;
    stack_fold line_fold; /* Makes `lines`. */
    ARRAY(uint32_t) call_of_line;
    map function_numbers, place_numbers, file_numbers;
    ARRAY(const symbols_function *) functions; /* The first few are made up. */
    ARRAY(symbols_frame) places;               /* From 1. */
    ARRAY(page_file) files;                    /* File 0 is none. */
} page_content;

static inline uint64_t page_time(uint64_t ns)
{
    return ns / NS_PER_US;
}

static inline bool page_has_stream(const page_content *content, stream_id stream)
{
    for (cost_id id = 0; id < COST_COUNT; id++)
        if (content->costs[id] && cost_has_stream(content->costs[id], stream))
            return true;
    return false;
}

/* content.c */
/* Whether a binary has changed or gone, so that its inlined functions are not known. */
bool content_lacks_binary(const char *directory, const page_request *request);
bool content_print(const char *directory, const page_request *request, bool folds_inlines,
                   page_remarks *remarks, FILE *out, failure *why);
/* Tells both the page's reader and the caller. */
void content_warn(page_content *content, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds an empty list to the head. */
json_t *content_add_list(page_content *content, const char *key);

/* Adds a column named "GROUP.NAME". */
column *content_add_column(page_content *content, const char *group, const char *name,
                           column_packing packing);

/* costs.c */
/* Sets `costs` and `by_section`, once `opening` is known. */
bool costs_choose(page_content *content, failure *why);
void costs_describe(page_content *content);

/* code.c */
void code_begin(page_content *content);
/* The node of `lines` for a frame of the recording. */
uint32_t code_node(page_content *content, uint32_t frame);
/* The line that called a marker, as [file, line]; or JSON's null. */
json_t *code_marker_line(page_content *content, recording_location site);
/* Once nothing more will be named. */
void code_describe(page_content *content);
void code_free(page_content *content);

/* functions.c: after code_describe(). The page starts with those rules. */
void functions_describe(page_content *content, const frame_rules *rules);

/* samples.c: the samples of each stream, thinned if there are too many. */
void samples_describe(page_content *content);

/* data.c: time by data, if the recording in `directory` has it. */
void data_describe(page_content *content, const char *directory);

/* tracks.c: processes, threads and phases. */
void tracks_describe(page_content *content);

/* counters.c: what metrics are made of. */
bool counters_describe(page_content *content, failure *why);

/* sources.c: the files, with their text unless `without_text`. */
void sources_describe(page_content *content, bool without_text);
