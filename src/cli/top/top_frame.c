#include "cli/top/top_frame.h"

#include <math.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/overview.h"
#include "cli/common/profile_fields.h"

enum {
    COMMAND_WIDTH = 100,
    HEAD_LINES = 2,
    KEY_LINES = 1,
    LIST_LINES = 2 /* A blank and headings. */
};

static const struct {
    const char *key, *heading;
} lists[LIVE_LISTS] = {{"functions", "Function"}, {"threads", "Thread"}, {"phases", "Phase"}};

typedef ARRAY(const live_row *) row_list;

static double rank_of(const live_row *row, top_order order)
{
    return order == TOP_BY_RECENT ? row->recent : order == TOP_BY_SELF ? row->self : row->total;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const live_row *a = *(const live_row *const *)left, *b = *(const live_row *const *)right;
    top_order order = *(const top_order *)context;
    return COMPARE(rank_of(b, order), rank_of(a, order))
               ?: COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: COMPARE(a, b);
}

static row_list sorted_rows(const live_profile *live, live_list list, top_order order)
{
    row_list rows = {0};
    array_each(row, &live->rows[list])
        if (row->name)
            array_push(&rows, row);
    if (rows.count)
        qsort_r(rows.items, rows.count, sizeof *rows.items, compare_rows, &order);
    return rows;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static void add_columns(table *out, const recording *run, live_list list, top_order order)
{
    column_type cost = run->cost_is_time ? COLUMN_SECONDS : COLUMN_AMOUNT;
    table_column columns[] = {
        {NULL, order == TOP_BY_RECENT ? "Recent▾" : "Recent ", COLUMN_SHARE, COLUMN_HEAT},
        {NULL, order == TOP_BY_SELF ? "Self▾" : "Self ", COLUMN_SHARE, 0},
        {NULL, order == TOP_BY_TOTAL ? "Total▾" : "Total ", COLUMN_SHARE, 0},
        {NULL, run->cost_is_time ? "Time" : "Count", cost, 0},
        {"name", NULL, COLUMN_TEXT, 0},
        {"recent", NULL, cost, 0},
        {"self", NULL, cost, 0},
        {"total", NULL, cost, 0},
        {NULL, "CPUs", COLUMN_RATIO, 0},
        {"pid", NULL, COLUMN_ID, 0},
        {"tid", "Tid", COLUMN_ID, COLUMN_DIM},
        {"module", "Module", COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_DIM},
        {NULL, lists[list].heading, COLUMN_TEXT, COLUMN_ELASTIC},
        {"phase", "In phase", COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_DIM},
    };
    table_add_columns(out, columns, COUNT_OF(columns));
}

static void add_row(table *out, const live_profile *live, const live_row *row, bool is_thread)
{
    const recording *run = live->names.run;
    table_cell *cell = table_add_row(out);
    *cell++ = cell_number(row->recent > 0 ? row->recent / live->recent_cost : NAN);
    *cell++ = cell_number(row->self > 0 ? row->self / live->cost : NAN);
    *cell++ = cell_number(is_thread ? NAN : ratio(row->total, live->cost));
    *cell++ = cell_number(row->self > 0 ? profile_cost_value(run, row->self) : NAN);
    *cell++ = cell_text(row->name);
    *cell++ = cell_number(profile_cost_value(run, row->recent));
    *cell++ = cell_number(profile_cost_value(run, row->self));
    *cell++ = cell_number(profile_cost_value(run, row->total));
    *cell++ = cell_number(is_thread && run->cost_is_time
                              ? ratio(row->recent, (double)live_profile_recent_ns(live))
                              : NAN);
    *cell++ = cell_number(is_thread ? (double)row->pid : NAN);
    *cell++ = cell_number(is_thread ? (double)row->tid : NAN);
    *cell++ = cell_text(row->module);
    *cell++ = cell_text(row->name);
    *cell = cell_text(row->phase);
}

static table table_of(const live_profile *live, live_list list, top_order order,
                      const row_list *rows, size_t first, size_t count)
{
    table out = {0};
    add_columns(&out, live->names.run, list, order);
    for (size_t i = first; i < rows->count && i - first < count; i++)
        add_row(&out, live, rows->items[i], list == LIVE_THREADS);
    return out;
}

static const char *seconds_text(arena *memory, uint64_t time_ns)
{
    return table_format_cell(memory, COLUMN_SECONDS, cell_number((double)time_ns / NS_PER_SECOND));
}

/* A table keeps a line within the screen. */
static void print_line(const char *line, unsigned look, table_style style, FILE *out)
{
    table one = {0};
    table_add_columns(&one, &(table_column){NULL, "", COLUMN_TEXT, COLUMN_ELASTIC | look}, 1);
    *table_add_row(&one) = cell_text(line);
    table_print_text(&one, style, out);
    table_free(&one);
}

static const char *recent_text(arena *memory, const live_profile *live)
{
    const recording *run = live->names.run;
    if (live->recent_cost == 0)
        return "none";
    if (run->cost_is_time)
        return arena_format(memory, "%.2f CPUs",
                            live->recent_cost / (double)MAX(live_profile_recent_ns(live), 1));
    return arena_format(memory, "%s %s", profile_cost_text(memory, run, live->recent_cost),
                        run->event);
}

static void print_head(const live_profile *live, const top_view *view, table_style style, FILE *out)
{
    const recording *run = live->names.run;
    arena memory = {0};
    const char *state = view->is_held          ? "held at"
                        : live->follow.running ? "running for"
                                               : "ended after";
    const char *lost =
        run->lost ? arena_format(&memory, " (%s lost)", table_count_text(&memory, run->lost)) : "";
    print_line(overview_command(&memory, run, COMMAND_WIDTH), 0, style, out);
    print_line(arena_format(&memory, "%s %s: %s samples%s; in the last %s, %s", state,
                            seconds_text(&memory, live_profile_elapsed_ns(live)),
                            table_count_text(&memory, live->samples), lost,
                            seconds_text(&memory, live_profile_recent_ns(live)),
                            recent_text(&memory, live)),
               0, style, out);
    arena_free(&memory);
}

/* On a screen with all three, threads and phases get up to a fifth of it each. */
static void share_lines(const top_view *view, const row_list rows[LIVE_LISTS],
                        size_t counts[LIVE_LISTS])
{
    size_t left = view->height ? MAX(view->height, HEAD_LINES + KEY_LINES) - HEAD_LINES - KEY_LINES
                               : SIZE_MAX;
    for (size_t list = LIVE_LISTS; list-- > 0;) {
        size_t room = left - MIN(left, LIST_LINES);
        if (view->list != LIVE_LISTS && view->list != list)
            room = 0;
        else if (view->list == LIVE_LISTS && list != LIVE_FUNCTIONS && view->height)
            room = view->height / 5 - MIN(view->height / 5, 1);
        counts[list] = MIN(MIN(room, view->limit), rows[list].count);
        left -= counts[list] ? MIN(left, counts[list] + LIST_LINES) : 0;
    }
}

void top_frame_print(const live_profile *live, top_view *view, table_style style, FILE *out)
{
    row_list rows[LIVE_LISTS];
    size_t counts[LIVE_LISTS], lines = HEAD_LINES + KEY_LINES;
    for (live_list list = 0; list < LIVE_LISTS; list++)
        rows[list] = sorted_rows(live, list, view->order);
    share_lines(view, rows, counts);
    live_list scrolled = view->list == LIVE_LISTS ? LIVE_FUNCTIONS : view->list;
    view->first_row = MIN(view->first_row, rows[scrolled].count - counts[scrolled]);

    print_head(live, view, style, out);
    for (live_list list = 0; list < LIVE_LISTS; list++) {
        table shown = table_of(live, list, view->order, &rows[list],
                               list == scrolled ? view->first_row : 0, counts[list]);
        if (counts[list]) {
            fputc('\n', out);
            table_print_text(&shown, style, out);
            lines += counts[list] + LIST_LINES;
        }
        table_free(&shown);
        array_free(&rows[list]);
    }
    for (; lines < view->height; lines++)
        fputc('\n', out);
    if (view->height)
        print_line("q quit  space hold  s sort  f functions  t threads  p phases  a all  ↑↓ scroll",
                   COLUMN_DIM, style, out);
}

void top_frame_print_json(const live_profile *live, const top_view *view, FILE *out)
{
    const recording *run = live->names.run;
    json_t *event = table_json_string(run->event);
    fputs("{\"event\": ", out);
    json_dumpf(event, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(event);
    fprintf(out,
            ", \"basis\": \"sampled\", \"running\": %s, \"time\": %.9f, \"window\": %.9f, "
            "\"samples\": %.0f, \"lost\": %.0f, \"total\": %.12g, \"recent\": %.12g",
            live->follow.running ? "true" : "false",
            (double)live_profile_elapsed_ns(live) / NS_PER_SECOND,
            (double)live_profile_recent_ns(live) / NS_PER_SECOND, (double)live->samples,
            (double)run->lost, profile_cost_value(run, live->cost),
            profile_cost_value(run, live->recent_cost));
    for (live_list list = 0; list < LIVE_LISTS; list++) {
        row_list rows = sorted_rows(live, list, view->order);
        table shown = table_of(live, list, view->order, &rows, 0, view->limit);
        fprintf(out, ", \"%s\": [", lists[list].key);
        array_each(cells, &shown.rows) {
            fputs(cells == shown.rows.items ? "" : ", ", out);
            table_print_json_row(&shown, *cells, out);
        }
        fputc(']', out);
        table_free(&shown);
        array_free(&rows);
    }
    fputs("}\n", out);
}
