/* What the parts of 'sect timeline' share. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "cli/common/input.h"
#include "cli/common/output_flags.h"
#include "output/table.h"

typedef struct {
    flag_list metrics;
    unsigned by;
    uint64_t interval_ns, shortest_ns, cores;
    bool correlate, find_phases;
    const char *share_with;
    output_options output;
    profile_filter filter;
    lookup_options lookup;
} timeline_options;

typedef struct {
    const timeline_options *options;
    input opened;
    selection chosen;
    bool is_text;
    ARRAY(const char *) notes;
    arena memory;
} timeline_page;

/* One for each thing that the command can show. */
bool timeline_show_series(timeline_page *page, failure *why);
bool timeline_show_correlations(timeline_page *page, failure *why);
bool timeline_show_phases(timeline_page *page, failure *why);
bool timeline_show_sharing(timeline_page *page, failure *why);

/* Builds what the flags ask for, with `usual` for what they leave out, and keeps its notes. */
bool timeline_page_build(timeline_page *page, timeline *result, timeline_query usual, failure *why);

/* Prints the warnings, and in text the lines that introduce the recording. */
void timeline_page_begin(timeline_page *page);

/* The fields with which all JSON starts. */
json_t *timeline_page_head(timeline_page *page);

/* In text, prints the notes and then the next command: the report of a span, or another timeline.
 */
void timeline_page_end_with_report(timeline_page *page, timeline_span span);
void timeline_page_end_with_timeline(timeline_page *page, const char *more);

/* "worker (1234)" */
const char *timeline_lane_label(arena *memory, const timeline_lane *lane);

/* chart.c */

/* How many slices fit on a line. */
size_t timeline_chart_width(void);

/* A row of the chart that is not a series: one character for each slice. */
typedef struct {
    const char *label, *marks;
} chart_band;

/* `band` may be NULL. */
void timeline_chart_print(timeline_page *page, const timeline *whole, const chart_band *band);

/* A time as a flag takes it: "1.25s", "20ms". */
const char *timeline_time_text(arena *memory, uint64_t time_ns);
