/* Draws series as sparklines. The lanes of a metric share one scale. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/timeline/timeline.h"
#include "output/print.h"

/* MARGIN is the room for a row's label on the left, and its two figures on the right. */
enum { USUAL_WIDTH = 100, FEWEST_SLICES = 10, MARGIN = 40, TICK_SPACING = 10 };

#define ASLEEP "·"
#define ZERO "_"
#define LOWEST_BAR (1.0 / 8)
#define ROUNDING 1e-10 /* It must not lift a value into the next bar. */

typedef struct {
    timeline_page *page;
    const timeline *whole;
    ARRAY(const timeline_lane *) lanes; /* Those that are drawn. */
    size_t first_slice, end_slice;      /* Of the block of lines. */
    bool drew_sleep;
} chart;

typedef struct {
    double low, high;
} range;

size_t timeline_chart_width(void)
{
    return MAX(printer_for(stdout).width ?: USUAL_WIDTH, MARGIN + FEWEST_SLICES) - MARGIN;
}

const char *timeline_time_text(arena *memory, uint64_t time_ns)
{
    if (time_ns && time_ns < NS_PER_SECOND)
        return arena_format(memory, "%.9gms", (double)time_ns / NS_PER_MS);
    return arena_format(memory, "%.12gs", (double)time_ns / NS_PER_SECOND);
}

static const char *value_text(arena *memory, const timeline_metric *metric, double value)
{
    if (isnan(value))
        return "";
    if (strcmp(metric->source, "rss") == 0)
        return table_format_number(memory, COLUMN_BYTES, value);
    double size = fabs(value);
    if (size >= 1e15 || (size > 0 && size < 0.001))
        return arena_format(memory, "%.1e", value);
    if (size < 9999.5)
        return arena_format(memory, "%.*f",
                            value == round(value) || size >= 100 ? 0
                            : size < 0.1                         ? 3
                                                                 : 2,
                            value);
    const char *suffix = "kMGT";
    for (value /= 1000; fabs(value) >= 999.5 && suffix[1]; suffix++)
        value /= 1000;
    return arena_format(memory, "%.3g%c", value, *suffix);
}

/* Widens a range to hold the lane's points that last at least `shortest_ns`. */
static range widen(range so_far, const timeline *whole, const timeline_lane *lane, size_t metric,
                   uint64_t shortest_ns)
{
    for (size_t i = 0; i < lane->point_count; i++) {
        timeline_span span = timeline_point_span(whole, lane, i);
        if (span.end_ns - span.start_ns >= shortest_ns)
            so_far = (range){fmin(so_far.low, lane->points[metric][i]),
                             fmax(so_far.high, lane->points[metric][i])};
    }
    return so_far;
}

/* Whether another lane of the same process will show this level, such as rss. It is drawn once, in
 * the lane that lasts longest. */
static bool repeats_level(const chart *draw, size_t index)
{
    const timeline_lane *lane = draw->lanes.items[index];
    for (size_t i = 0; lane->thread && i < draw->lanes.count; i++) {
        const timeline_lane *other = draw->lanes.items[i];
        uint64_t mine = lane->end_ns - lane->start_ns, theirs = other->end_ns - other->start_ns;
        if (other->process == lane->process && (theirs > mine || (theirs == mine && i < index)))
            return true;
    }
    return false;
}

/* The range of a metric's bars. Very short slices are left out, since one wild rate would flatten
 * all the rest. */
static range scale_of(const chart *draw, size_t metric)
{
    range scale = {0, 0}, with_slivers = {0, 0};
    array_each(lane, &draw->lanes) {
        if (draw->whole->metrics.items[metric].is_level &&
            repeats_level(draw, (size_t)(lane - draw->lanes.items)))
            continue;
        scale = widen(scale, draw->whole, *lane, metric, draw->whole->interval_ns / 4);
        with_slivers = widen(with_slivers, draw->whole, *lane, metric, 0);
    }
    return scale.low < scale.high ? scale : with_slivers;
}

static const char *mark_of(chart *draw, const timeline_lane *lane, size_t metric, size_t slice,
                           range scale)
{
    size_t point = slice - lane->first_slice;
    if (slice < lane->first_slice || point >= lane->point_count)
        return " ";
    double value = lane->points[metric][point];
    double height = (value / 2 - scale.low / 2) / (scale.high / 2 - scale.low / 2);
    const char *bar = table_bar(height - ROUNDING);
    if (lane->is_asleep[point] && !(height - ROUNDING > LOWEST_BAR) &&
        !draw->whole->metrics.items[metric].is_level) {
        draw->drew_sleep = true;
        return ASLEEP;
    }
    return isnan(value) ? " " : height > ROUNDING ? bar : ZERO;
}

static text new_line(const chart *draw)
{
    size_t size = (draw->end_slice - draw->first_slice) * strlen(table_bar(1)) + 1;
    return text_in(arena_allocate(&draw->page->memory, size, 1), size);
}

static void add_row(table *rows, const char *label, const char *line, const char *overall,
                    const char *highest)
{
    table_put_text(rows, NULL, "", COLUMN_ELASTIC, label);
    table_put_text(rows, NULL, "", 0, line);
    table_put_text(rows, NULL, "", 0, overall ? arena_format(&rows->memory, "%8s", overall) : NULL);
    table_put_text(rows, NULL, "", COLUMN_DIM,
                   highest ? arena_format(&rows->memory, "%8s", highest) : NULL);
    table_end_row(rows);
}

static void add_metric(chart *draw, table *rows, size_t index)
{
    arena *memory = &draw->page->memory;
    const timeline_metric *metric = &draw->whole->metrics.items[index];
    range scale = scale_of(draw, index);
    add_row(rows, metric->source,
            arena_format(memory, "%s%s, from %s to %s", metric->is_sampled ? "sampled" : "counted",
                         metric->is_scaled ? " and scaled" : "",
                         value_text(memory, metric, scale.low),
                         value_text(memory, metric, scale.high)),
            metric->is_level ? "last" : "overall", "highest");
    for (size_t i = 0; i < draw->lanes.count; i++) {
        const timeline_lane *lane = draw->lanes.items[i];
        double highest = widen((range){NAN, NAN}, draw->whole, lane, index, 0).high;
        if (metric->is_level && (isnan(highest) || repeats_level(draw, i)))
            continue;
        text line = new_line(draw);
        for (size_t slice = draw->first_slice; slice < draw->end_slice; slice++)
            text_add(&line, mark_of(draw, lane, index, slice, scale));
        add_row(rows, arena_format(memory, "  %s", timeline_lane_label(memory, lane)), line.bytes,
                value_text(memory, metric, lane->overall[index]),
                value_text(memory, metric, highest));
    }
}

static const char *axis_of(const chart *draw)
{
    const timeline *whole = draw->whole;
    text line = new_line(draw);
    size_t width = draw->end_slice - draw->first_slice, used = 0;
    for (size_t at = 0; at < width; at += TICK_SPACING) {
        const char *time = timeline_time_text(
            &draw->page->memory, whole->start_ns + (draw->first_slice + at) * whole->interval_ns);
        if (at < used || at + 1 + strlen(time) > width)
            continue;
        text_add(&line, arena_format(&draw->page->memory, "%*s|%s", (int)(at - used), "", time));
        used = at + 1 + strlen(time);
    }
    return line.bytes;
}

static void print_block(chart *draw, const chart_band *band)
{
    table rows = {0};
    for (size_t i = 0; i < draw->whole->metrics.count; i++)
        add_metric(draw, &rows, i);
    if (band)
        add_row(&rows, band->label,
                arena_copy(&rows.memory, band->marks + draw->first_slice,
                           draw->end_slice - draw->first_slice),
                NULL, NULL);
    add_row(&rows, NULL, axis_of(draw), NULL, NULL);
    print_table(&rows);
    table_free(&rows);
}

static int compare_work(const void *left, const void *right)
{
    const timeline_lane *const *a = left, *const *b = right;
    return COMPARE((*b)->cpu_s, (*a)->cpu_s) ?: COMPARE(*a, *b);
}

static int compare_places(const void *left, const void *right)
{
    const timeline_lane *const *a = left, *const *b = right;
    return COMPARE(*a, *b);
}

void timeline_chart_print(timeline_page *page, const timeline *whole, const chart_band *band)
{
    chart draw = {.page = page, .whole = whole};
    array_each(lane, &whole->lanes)
        array_push(&draw.lanes, lane);
    array_sort(&draw.lanes, compare_work);
    size_t limit = output_limit(&page->options->output);
    draw.lanes.count = MIN(draw.lanes.count, limit);
    array_sort(&draw.lanes, compare_places);

    size_t width = timeline_chart_width();
    for (; draw.lanes.count && draw.end_slice < whole->slice_count;) {
        draw.first_slice = draw.end_slice;
        draw.end_slice = MIN(draw.first_slice + width, whole->slice_count);
        print_block(&draw, band);
        print_blank();
    }
    if (draw.lanes.count)
        print_prose("Each mark is %s; " ZERO " is the lowest%s, and a blank has no value.",
                    timeline_time_text(&page->memory, whole->interval_ns),
                    draw.drew_sleep ? ", " ASLEEP " is asleep" : "");
    else
        print_line("Nothing ran in this part of the recording.");
    if (draw.lanes.count && (page->options->by == SPLIT_PHASE || page->options->filter.phase))
        print_line("A mark's wall is its whole slice; overall, it is the time in the phase.");
    if (draw.lanes.count < whole->lanes.count)
        print_prose(
            "These are the busiest %zu of %zu: see the rest with --limit 0, or their sum with "
            "--by all.",
            draw.lanes.count, whole->lanes.count);
    array_free(&draw.lanes);
}
