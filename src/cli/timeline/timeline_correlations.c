/* --correlate: the pairs of series that move together. */
#include <math.h>

#include "analysis/timeline/companions.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/common/overview.h"
#include "cli/timeline/timeline.h"

enum { USUAL_SLICES = 100, READINGS_IN_A_SLICE = 2, NAMED_CONSTANTS = 8 };

static const table_column columns[] = {
    {"pearson", "Pearson", COLUMN_RATIO, 0},
    {"spearman", "Spearman", COLUMN_RATIO, 0},
    {"slices", "Slices", COLUMN_COUNT, COLUMN_DIM},
    {"a_metric", NULL, COLUMN_TEXT, 0},
    {"a_name", NULL, COLUMN_TEXT, 0},
    {"a_pid", NULL, COLUMN_ID, 0},
    {"a_tid", NULL, COLUMN_ID, 0},
    {NULL, "Metric", COLUMN_TEXT, COLUMN_ELASTIC},
    {"b_metric", NULL, COLUMN_TEXT, 0},
    {"b_name", NULL, COLUMN_TEXT, 0},
    {"b_pid", NULL, COLUMN_ID, 0},
    {"b_tid", NULL, COLUMN_ID, 0},
    {NULL, "Moves with", COLUMN_TEXT, COLUMN_ELASTIC},
    {"basis", "Basis", COLUMN_TEXT, COLUMN_DIM},
    {"undefined", NULL, COLUMN_TEXT, 0},
};

static const char *label_of(arena *memory, const timeline *whole, const companion *side)
{
    if (whole->lanes.count == 1)
        return side->metric->source;
    return arena_format(memory, "%s of %s", side->metric->source,
                        timeline_lane_label(memory, side->lane));
}

static const char *why_undefined(const correlation *result)
{
    if (result->points < CORRELATION_MIN_POINTS)
        return "too few slices";
    if (result->is_constant[0])
        return result->is_constant[1] ? "both are constant" : "a is constant";
    return result->is_constant[1] ? "b is constant" : NULL;
}

static void add_row(table *rows, const timeline *whole, const companion_pair *pair)
{
    table_cell *cell = table_add_row(rows);
    *cell++ = cell_number(pair->result.pearson);
    *cell++ = cell_number(pair->result.spearman);
    *cell++ = cell_number((double)pair->result.points);
    bool is_sampled = false;
    for (const companion *side = pair->sides; side < pair->sides + 2; side++) {
        *cell++ = cell_text(side->metric->source);
        *cell++ = cell_text(side->lane->name);
        *cell++ = cell_number(side->lane->process ? (double)side->lane->process->pid : NAN);
        *cell++ = cell_number(side->lane->thread ? (double)side->lane->thread->tid : NAN);
        *cell++ = cell_text(label_of(&rows->memory, whole, side));
        is_sampled |= side->metric->is_sampled;
    }
    *cell++ = cell_text(is_sampled ? "sampled" : "counted");
    *cell = cell_text(why_undefined(&pair->result));
}

/* Text has no rows for the pairs without a correlation, so notes say why. */
static void note_undefined(timeline_page *page, const timeline *whole, const companion_pairs *pairs)
{
    map seen = {0};
    const char *constants = NULL;
    size_t brief = 0;
    array_each(pair, pairs) {
        brief += pair->result.points < CORRELATION_MIN_POINTS;
        for (size_t i = 0; i < 2; i++) {
            const companion *side = &pair->sides[i];
            uint32_t count = seen.count;
            if (!pair->result.is_constant[i] || count > NAMED_CONSTANTS ||
                map_intern(&seen, side->metric - whole->metrics.items, (uintptr_t)side->lane,
                           count) != count)
                continue;
            constants = arena_format(
                &page->memory, "%s%s%s", constants ?: "", constants ? ", " : "",
                count == NAMED_CONSTANTS ? "and more" : label_of(&page->memory, whole, side));
        }
    }
    map_free(&seen);
    if (constants)
        array_push(&page->notes,
                   arena_format(&page->memory,
                                "no correlation where these are constant in a pair's slices: %s",
                                constants));
    if (brief)
        array_push(&page->notes,
                   arena_format(&page->memory,
                                "%zu of the pairs have fewer than %d slices in common, and so no "
                                "correlation: try a shorter --interval",
                                brief, CORRELATION_MIN_POINTS));
}

static void print_pairs(timeline_page *page, const timeline *whole, const companion_pairs *pairs)
{
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    array_each(pair, pairs)
        if (!page->is_text || !isnan(pair->result.pearson))
            add_row(&rows, whole, pair);
    note_undefined(page, whole, pairs);
    timeline_page_begin(page);
    if (page->is_text)
        printf(rows.rows.count ? "Over slices of %s, the strongest first:\n\n"
                               : "No pair has a correlation over slices of %s.\n",
               timeline_time_text(&page->memory, whole->interval_ns));
    json_t *head = timeline_page_head(page);
    json_object_set_new(head, "interval", json_real((double)whole->interval_ns / NS_PER_SECOND));
    timeline_page_print(page, &rows, head, "correlations");

    const companion *best = pairs->items[0].sides;
    const char *next = arena_format(&page->memory, "--metric %s",
                                    overview_quoted(&page->memory, best[0].metric->source));
    if (best[0].metric != best[1].metric)
        next = arena_format(&page->memory, "%s --metric %s", next,
                            overview_quoted(&page->memory, best[1].metric->source));
    timeline_page_end_with_timeline(page, next);
}

bool timeline_show_correlations(timeline_page *page, failure *why)
{
    const recording *run = page->opened.run;
    /* One metric can only be compared between threads. */
    timeline_query usual = {
        .split = page->options->metrics.count == 1 ? SPLIT_THREAD : SPLIT_ALL,
        .interval_ns = MAX(timeline_round_interval(run, &page->chosen.filter, USUAL_SLICES),
                           READINGS_IN_A_SLICE * run->processes.items[0].interval_ns)};
    usual.metrics = companions_usual_metrics(run, &page->memory, &usual.metric_count);
    timeline whole;
    companion_pairs pairs = {0};
    bool ranked = timeline_page_build(page, &whole, usual, why) &&
                  companions_rank(&pairs, &whole, why) &&
                  (pairs.count || fail(why, "it takes two series to correlate: add a --metric"));
    if (ranked)
        print_pairs(page, &whole, &pairs);
    array_free(&pairs);
    timeline_free(&whole);
    return ranked;
}
