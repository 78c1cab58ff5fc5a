/* --correlate: the pairs of series that move together. */
#include <math.h>

#include "analysis/timeline/companions.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/common/shell.h"
#include "cli/timeline/timeline.h"
#include "output/json.h"
#include "output/print.h"

enum {
    USUAL_SLICES = 100,      /* Chance alone then seldom gives a correlation above 0.2. */
    READINGS_IN_A_SLICE = 2, /* So that a slice is not made up from one reading of the counters. */
    NAMED_CONSTANTS = 8,     /* As many as a note has room for. */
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
    table_put_number(rows, "pearson", "Pearson", COLUMN_RATIO, pair->result.pearson);
    table_put_number(rows, "spearman", "Spearman", COLUMN_RATIO, pair->result.spearman);
    table_put_number(rows, "slices", "Slices", COLUMN_COUNT | COLUMN_DIM, pair->result.points);
    bool is_sampled = false;
    for (size_t i = 0; i < 2; i++) {
        const companion *side = &pair->sides[i];
        const timeline_lane *lane = side->lane;
        table_put_text(rows, i ? "b_metric" : "a_metric", NULL, 0, side->metric->source);
        table_put_text(rows, i ? "b_name" : "a_name", NULL, 0, lane->name);
        table_put(rows, i ? "b_pid" : "a_pid", NULL, COLUMN_ID,
                  cell_if(lane->process, lane->process->pid));
        table_put(rows, i ? "b_tid" : "a_tid", NULL, COLUMN_ID,
                  cell_if(lane->thread, lane->thread->tid));
        table_put_text(rows, NULL, i ? "Moves with" : "Metric", COLUMN_ELASTIC,
                       label_of(&rows->memory, whole, side));
        is_sampled |= side->metric->is_sampled;
    }
    table_put_text(rows, "basis", "Basis", COLUMN_DIM, is_sampled ? "sampled" : "counted");
    table_put_text(rows, "undefined", NULL, 0, why_undefined(&pair->result));
    table_end_row(rows);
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
    array_each(pair, pairs)
        if (!page->is_text || !isnan(pair->result.pearson))
            add_row(&rows, whole, pair);
    note_undefined(page, whole, pairs);
    timeline_page_begin(page);
    if (page->is_text)
        print_line(rows.rows.count ? "Over slices of %s, the strongest first:\n"
                                   : "No pair has a correlation over slices of %s.",
                   timeline_time_text(&page->memory, whole->interval_ns));
    json_t *head = timeline_page_head(page);
    json_put_number(head, "interval", (double)whole->interval_ns / NS_PER_SECOND);
    output_print(&page->options->output, &rows, head, "correlations");
    table_free(&rows);

    const companion *best = pairs->items[0].sides;
    const char *next = arena_format(&page->memory, "--metric %s",
                                    shell_word(&page->memory, best[0].metric->source));
    if (best[0].metric != best[1].metric)
        next = arena_format(&page->memory, "%s --metric %s", next,
                            shell_word(&page->memory, best[1].metric->source));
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
