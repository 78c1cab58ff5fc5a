/* The series themselves, as a chart, JSON or CSV. */
#include <math.h>

#include "analysis/timeline/quantities.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/timeline/timeline.h"

enum { DATA_INTERVAL_NS = 100 * NS_PER_MS, CHART_COUNTERS = 4 };

/* Millions of points are printed as they come. Tables give only the fields that they share. */
static const table_column identity_columns[] = {
    {"name", NULL, COLUMN_TEXT, 0},  {"pid", NULL, COLUMN_ID, 0},
    {"tid", NULL, COLUMN_ID, 0},     {"cpu", NULL, COLUMN_ID, 0},
    {"host", NULL, COLUMN_TEXT, 0},  {"metric", NULL, COLUMN_TEXT, 0},
    {"basis", NULL, COLUMN_TEXT, 0}, {"scaled", NULL, COLUMN_FLAG, 0},
    {"rank", NULL, COLUMN_ID, 0}, /* Only for a job. */
};

static void add_identity(table *rows, const timeline_lane *lane, const timeline_metric *metric)
{
    table_cell *cell = table_add_row(rows);
    *cell++ = cell_text(lane->name);
    *cell++ = cell_number(lane->process ? (double)lane->process->pid : NAN);
    *cell++ = cell_number(lane->thread ? (double)lane->thread->tid : NAN);
    *cell++ = cell_number(lane->cpu == RECORDING_NONE ? NAN : (double)lane->cpu);
    *cell++ = cell_text(lane->process ? lane->process->host : NULL);
    *cell++ = cell_text(metric->source);
    *cell++ = cell_text(metric->is_sampled ? "sampled" : "counted");
    *cell++ = cell_flag(metric->is_scaled);
    if (lane->process && lane->process->rank >= 0)
        *cell = cell_number(lane->process->rank);
}

static void print_value(double value, const char *gap)
{
    isnan(value) ? fputs(gap, stdout) : printf("%.12g", value);
}

static void print_point(const timeline *whole, const timeline_lane *lane, size_t point,
                        double value, bool as_json)
{
    timeline_span span = timeline_point_span(whole, lane, point);
    printf(as_json ? "[%.15g, %.15g, " : "%.15g,%.15g,", (double)span.start_ns / NS_PER_SECOND,
           (double)span.end_ns / NS_PER_SECOND);
    print_value(value, as_json ? "null" : "");
    putchar(as_json ? ']' : '\n');
}

/* A table's row as its printer writes it, without its end. The caller frees it. */
static char *row_text(const table *rows, size_t row, bool as_json)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    if (!out)
        return memory_allocate(1, 1);
    (as_json ? table_print_json_row : table_print_csv_row)(rows, rows->rows.items[row], out);
    fclose(out);
    bytes[length - 1] = '\0';
    return bytes;
}

static void print_series(const timeline *whole, const table *rows, size_t row, bool as_json)
{
    const timeline_lane *lane = &whole->lanes.items[row / whole->metrics.count];
    size_t metric = row % whole->metrics.count;
    char *identity = row_text(rows, row, as_json);
    if (as_json) {
        printf("%s\n    %s, \"overall\": ", row ? "," : "", identity);
        print_value(lane->overall[metric], "null");
        fputs(", \"points\": [", stdout);
    }
    for (size_t point = 0; point < lane->point_count; point++) {
        as_json ? fputs(point ? ", " : "", stdout) : printf("%s,", identity);
        print_point(whole, lane, point, lane->points[metric][point], as_json);
    }
    fputs(as_json ? "]}" : "", stdout);
    free(identity);
}

static void print_data(timeline_page *page, const timeline *whole)
{
    table rows = {0};
    table_add_columns(&rows, identity_columns,
                      COUNT_OF(identity_columns) - !page->opened.run->ranks.count);
    array_each(lane, &whole->lanes)
        array_each(metric, &whole->metrics)
            add_identity(&rows, lane, metric);

    bool as_json = page->options->output.json;
    if (as_json) {
        json_t *head = timeline_page_head(page);
        json_object_set_new(head, "interval",
                            json_real((double)whole->interval_ns / NS_PER_SECOND));
        table_print_json_head(head, "series", stdout);
    } else {
        for (size_t i = 0; i < rows.columns.count; i++)
            printf("%s,", identity_columns[i].key);
        puts("start,end,value");
    }
    for (size_t row = 0; row < MIN(rows.rows.count, output_limit(&page->options->output)); row++)
        print_series(whole, &rows, row, as_json);
    fputs(as_json ? "\n  ]\n}\n" : "", stdout);
    table_free(&rows);
}

/* A first look also has memory, and the program's first few counters. */
static size_t add_first_look(timeline_page *page, const char **metrics)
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

/* A first look leads to the phases, and a chosen one to what ran where it changed. */
static void end_page(timeline_page *page, const timeline *whole)
{
    bool has_markers = page->opened.run->phases.count > 1;
    if (page->options->metrics.count || page->options->by != TIMELINE_NOT_CHOSEN)
        timeline_page_end_with_report(page, greatest_rise(whole));
    else
        timeline_page_end_with_timeline(page, has_markers ? "--by phase" : "--find-phases");
}

bool timeline_show_series(timeline_page *page, failure *why)
{
    const recording *run = page->opened.run;
    const char *metrics[2 + CHART_COUNTERS] = {"cpu/wall"};
    timeline_query usual = {metrics, 1, SPLIT_THREAD,
                            MAX(DATA_INTERVAL_NS, run->processes.items[0].interval_ns)};
    if (page->is_text) {
        /* Every phase or CPU would repeat its process's levels. */
        if (page->options->by != SPLIT_PHASE && page->options->by != SPLIT_CPU)
            usual.metric_count += add_first_look(page, metrics + 1);
        usual.interval_ns =
            timeline_round_interval(run, &page->chosen.filter, timeline_chart_width(page));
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
