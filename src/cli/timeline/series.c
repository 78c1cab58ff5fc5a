/* The series themselves, as a chart, JSON or CSV. */
#include <math.h>
#include <stdio.h>

#include "analysis/timeline/quantities.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/timeline/timeline.h"
#include "output/csv.h"
#include "output/json.h"

enum {
    DATA_INTERVAL_NS = 100 * NS_PER_MS,
    CHART_COUNTERS = 4, /* More of the program's counters would push the chart off the screen. */
};

typedef struct {
    const timeline *whole;
    const timeline_lane *lane;
    size_t metric;
} series;

/* There is one for each metric of each lane. */
static series series_at(const timeline *whole, size_t index)
{
    return (series){whole, &whole->lanes.items[index / whole->metrics.count],
                    index % whole->metrics.count};
}

/* The table has a row for each series. Its points can be millions, and are printed as they come. */
static void add_row(table *rows, const timeline_page *page, const timeline_lane *lane,
                    const timeline_metric *metric)
{
    const recording_process *process = lane->process;
    table_put_text(rows, "name", NULL, 0, lane->name);
    table_put(rows, "pid", NULL, COLUMN_ID, cell_if(process, process->pid));
    table_put(rows, "tid", NULL, COLUMN_ID, cell_if(lane->thread, lane->thread->tid));
    table_put(rows, "cpu", NULL, COLUMN_ID, cell_if(lane->cpu != RECORDING_NONE, lane->cpu));
    table_put_text(rows, "host", NULL, 0, process ? process->host : NULL);
    table_put_text(rows, "metric", NULL, 0, metric->source);
    table_put_text(rows, "basis", NULL, 0, metric->is_sampled ? "sampled" : "counted");
    table_put_number(rows, "scaled", NULL, COLUMN_FLAG, metric->is_scaled);
    if (page->opened.run->ranks.count)
        table_put(rows, "rank", NULL, COLUMN_ID,
                  cell_if(process && process->rank >= 0, process->rank));
    table_put(rows, "start", NULL, COLUMN_NUMERAL, cell_text(NULL));
    table_put(rows, "end", NULL, COLUMN_NUMERAL, cell_text(NULL));
    table_put(rows, "value", NULL, COLUMN_NUMERAL, cell_text(NULL));
    table_end_row(rows);
}

/* Fifteen digits keep every nanosecond of a run of days. */
#define TIME_FORMAT "%.15g"
#define VALUE_FORMAT "%.12g"

static void print_json_value(json_printer *out, const char *key, double value)
{
    if (isnan(value))
        json_print_value(out, key, json_null());
    else
        json_print_number(out, key, VALUE_FORMAT, value);
}

static void print_json_series(json_printer *out, json_t *fields, series shown)
{
    json_begin_object(out, NULL);
    json_print_fields(out, fields);
    print_json_value(out, "overall", shown.lane->overall[shown.metric]);
    json_begin_list(out, "points");
    for (size_t point = 0; point < shown.lane->point_count; point++) {
        timeline_span span = timeline_point_span(shown.whole, shown.lane, point);
        json_begin_list(out, NULL);
        json_print_number(out, NULL, TIME_FORMAT, (double)span.start_ns / NS_PER_SECOND);
        json_print_number(out, NULL, TIME_FORMAT, (double)span.end_ns / NS_PER_SECOND);
        print_json_value(out, NULL, shown.lane->points[shown.metric][point]);
        json_end(out);
    }
    json_end(out);
    json_end(out);
}

static void print_json(timeline_page *page, const timeline *whole, const table *rows)
{
    json_t *head = timeline_page_head(page);
    json_put_number(head, "interval", (double)whole->interval_ns / NS_PER_SECOND);
    json_printer out = json_begin_table(head, "series");
    for (size_t i = 0; i < rows->rows.count; i++)
        print_json_series(&out, json_of_row(rows, rows->rows.items[i]), series_at(whole, i));
    json_finish(&out);
}

/* CSV repeats a series' row for each of its points, with the point in the last three cells. */
static void print_csv(const timeline *whole, const table *rows)
{
    csv_print_row(rows, NULL);
    for (size_t i = 0; i < rows->rows.count; i++) {
        series shown = series_at(whole, i);
        table_cell *cells = rows->rows.items[i], *last = cells + rows->columns.count - 1;
        char start[32], end[32], value[32];
        last[-2] = cell_text(start);
        last[-1] = cell_text(end);
        for (size_t point = 0; point < shown.lane->point_count; point++) {
            timeline_span span = timeline_point_span(whole, shown.lane, point);
            double number = shown.lane->points[shown.metric][point];
            snprintf(start, sizeof start, TIME_FORMAT, (double)span.start_ns / NS_PER_SECOND);
            snprintf(end, sizeof end, TIME_FORMAT, (double)span.end_ns / NS_PER_SECOND);
            snprintf(value, sizeof value, VALUE_FORMAT, number);
            *last = cell_text(isnan(number) ? NULL : value);
            csv_print_row(rows, cells);
        }
    }
}

static void print_data(timeline_page *page, const timeline *whole)
{
    table rows = {0};
    add_row(&rows, page, &(timeline_lane){0}, &(timeline_metric){0});
    table_clear(&rows);
    array_each(lane, &whole->lanes)
        array_each(metric, &whole->metrics)
            add_row(&rows, page, lane, metric);
    table_keep(&rows, output_limit(&page->options->output));
    if (page->options->output.json)
        print_json(page, whole, &rows);
    else
        print_csv(whole, &rows);
    table_free(&rows);
}

/* With no --metric, the chart also has memory, and the program's first few counters. */
static size_t add_default_metrics(timeline_page *page, const char **metrics)
{
    size_t count = 0;
    metrics[count++] = "rss";
    quantities known = quantities_of(page->opened.run, &page->memory);
    array_each(which, &known)
        if (which->marker && count <= CHART_COUNTERS)
            metrics[count++] = expression_spelled(&page->memory, which->name);
    array_free(&known);
    return count;
}

/* The slice where the first metric rises most from the one before. */
static timeline_span greatest_rise(const timeline *whole)
{
    timeline_span best = {whole->start_ns, whole->end_ns};
    double greatest = 0;
    array_each(lane, &whole->lanes) {
        for (size_t point = 1; point + 1 < lane->point_count; point++) {
            double change = lane->points[0][point] - lane->points[0][point - 1];
            if (change > greatest) {
                greatest = change;
                best = timeline_point_span(whole, lane, point);
            }
        }
    }
    return best;
}

/* The default chart suggests phases next. A chosen one suggests a report of where it rose most. */
static void end_page(timeline_page *page, const timeline *whole)
{
    bool has_markers = page->opened.run->phases.count > 1;
    if (page->options->metrics.count || page->options->by != NOT_CHOSEN)
        timeline_page_end_with_report(page, greatest_rise(whole));
    else
        timeline_page_end_with_timeline(page, has_markers ? "--by phase" : "--find-phases");
}

bool timeline_show_series(timeline_page *page, failure *why)
{
    const recording *run = page->opened.run;
    const char *metrics[2 + CHART_COUNTERS] = {
        page->options->filter.cost == COST_CPU ? "cpu/wall" : TIMELINE_COST "/wall"};
    timeline_query usual = {metrics, 1, SPLIT_THREAD,
                            MAX(DATA_INTERVAL_NS, run->processes.items[0].interval_ns)};
    if (page->is_text) {
        /* Every phase or CPU would repeat its process's levels. */
        if (page->options->by != SPLIT_PHASE && page->options->by != SPLIT_CPU)
            usual.metric_count += add_default_metrics(page, metrics + 1);
        usual.interval_ns =
            timeline_round_interval(run, &page->chosen.filter, timeline_chart_width());
    }
    timeline whole;
    bool built = timeline_page_build(page, &whole, usual, why);
    if (built) {
        timeline_page_begin(page);
        page->is_text ? timeline_chart_print(page, &whole, NULL) : print_data(page, &whole);
        end_page(page, &whole);
    }
    timeline_free(&whole);
    return built;
}
