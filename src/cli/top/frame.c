#include "cli/top/frame.h"

#include "analysis/profile/cut_stacks.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/common/input.h"
#include "cli/common/overview.h"
#include "cli/common/profile_fields.h"
#include "output/json.h"
#include "output/print.h"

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

/* 0 unless it is noticeable. */
static double cut_share(const live_profile *live)
{
    bool is_noticeable = live->raw_cut_cost > NOTICEABLE_CUT_SHARE * live->raw_cost;
    return is_noticeable ? live->raw_cut_cost / live->raw_cost : 0;
}

static void add_row(table *out, const live_profile *live, const live_row *row, live_list list,
                    top_order order)
{
    const recording_cost *chosen = live->follow.cost;
    bool is_time = chosen->unit == UNIT_NANOSECONDS;
    bool is_thread = list == LIVE_THREADS;
    column_type cost = profile_cost_column(chosen->unit);
    table_put(out, NULL, order == TOP_BY_RECENT ? "Recent▾" : "Recent ", COLUMN_SHARE | COLUMN_HEAT,
              cell_if(row->recent > 0, row->recent / live->recent_cost));
    table_put(out, NULL, order == TOP_BY_SELF ? "Self▾" : "Self ", COLUMN_SHARE,
              cell_if(row->self > 0, row->self / live->cost));
    table_put(out, NULL, order == TOP_BY_TOTAL ? "Total▾" : "Total ", COLUMN_SHARE,
              cell_if(!is_thread, row->total / live->cost))
        ->is_lower_bound = list == LIVE_FUNCTIONS && cut_share(live) > 0 && row->total < live->cost;
    table_put(out, NULL,
              is_time                      ? "Time"
              : chosen->unit == UNIT_BYTES ? "Bytes"
                                           : "Count",
              cost, cell_if(row->self > 0, profile_cost_value(chosen, row->self)));
    table_put_text(out, "name", NULL, 0, row->name);
    table_put_number(out, "recent", NULL, cost, profile_cost_value(chosen, row->recent));
    table_put_number(out, "self", NULL, cost, profile_cost_value(chosen, row->self));
    table_put_number(out, "total", NULL, cost, profile_cost_value(chosen, row->total));
    table_put(out, NULL, live->rereads ? "Of time" : "CPUs", COLUMN_RATIO,
              cell_if(is_thread && is_time, row->recent / (double)live_profile_recent_ns(live)));
    table_put(out, "pid", NULL, COLUMN_ID, cell_if(is_thread, row->pid));
    table_put(out, "tid", "Tid", COLUMN_ID | COLUMN_DIM, cell_if(is_thread, row->tid));
    table_put_text(out, "module", "Module", COLUMN_ELASTIC | COLUMN_DIM, row->module);
    table_put_text(out, NULL, lists[list].heading, COLUMN_ELASTIC, row->name);
    table_put_text(out, "phase", "In phase", COLUMN_ELASTIC | COLUMN_DIM, row->phase);
    table_end_row(out);
}

static table table_of(const live_profile *live, live_list list, top_order order,
                      const row_list *rows, size_t first, size_t count)
{
    table out = {0};
    for (size_t i = first; i < rows->count && i - first < count; i++)
        add_row(&out, live, rows->items[i], list, order);
    return out;
}

static const char *seconds_text(arena *memory, uint64_t time_ns)
{
    return table_format_number(memory, COLUMN_SECONDS, (double)time_ns / NS_PER_SECOND);
}

/* Prints a line cut to the screen's width, by making it a table of one cell. */
static void print_fitted(const char *line, unsigned look, printer to)
{
    table one = {0};
    table_put_text(&one, NULL, "", COLUMN_ELASTIC | look, line);
    table_end_row(&one);
    print_table_to(to, &one);
    table_free(&one);
}

static const char *recent_text(arena *memory, const live_profile *live)
{
    const recording_cost *cost = live->follow.cost;
    if (live->recent_cost == 0)
        return "none";
    if (cost->unit == UNIT_NANOSECONDS && !live->rereads)
        return arena_format(memory, "%.2f CPUs",
                            live->recent_cost / (double)MAX(live_profile_recent_ns(live), 1));
    return arena_format(memory, "%s %s%s", profile_cost_text(memory, cost, live->recent_cost),
                        cost->unit == UNIT_NANOSECONDS ? "of " : "", cost->meaning);
}

static const char *cut_text(arena *memory, const live_profile *live)
{
    const live_row *most = NULL;
    array_each(row, &live->rows[LIVE_FUNCTIONS])
        if (row->cut > (most ? most->cut : 0))
            most = row;
    return most && cut_share(live) > 0 ? arena_format(memory, "; %.0f%% of stacks cut, most at %s",
                                                      100 * cut_share(live), most->name)
                                       : "";
}

static void print_head(const live_profile *live, const top_view *view, printer to)
{
    const recording *run = live->names.run;
    arena memory = {0};
    const char *state = view->is_held          ? "held at"
                        : live->follow.running ? "running for"
                                               : "ended after";
    const char *lost =
        run->lost ? arena_format(&memory, " (%s lost)", table_count_text(&memory, run->lost)) : "";
    print_fitted(overview_command(&memory, run, COMMAND_WIDTH), 0, to);
    print_fitted(arena_format(&memory, "%s %s: %s samples%s; in the last %s, %s%s", state,
                              seconds_text(&memory, live_profile_elapsed_ns(live)),
                              table_count_text(&memory, live->samples), lost,
                              seconds_text(&memory, live_profile_recent_ns(live)),
                              recent_text(&memory, live), cut_text(&memory, live)),
                 0, to);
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

void top_frame_print(const live_profile *live, top_view *view, printer to)
{
    row_list rows[LIVE_LISTS];
    size_t counts[LIVE_LISTS], lines = HEAD_LINES + KEY_LINES;
    for (live_list list = 0; list < LIVE_LISTS; list++)
        rows[list] = sorted_rows(live, list, view->order);
    share_lines(view, rows, counts);
    live_list scrolled = view->list == LIVE_LISTS ? LIVE_FUNCTIONS : view->list;
    view->first_row = MIN(view->first_row, rows[scrolled].count - counts[scrolled]);

    print_head(live, view, to);
    for (live_list list = 0; list < LIVE_LISTS; list++) {
        table shown = table_of(live, list, view->order, &rows[list],
                               list == scrolled ? view->first_row : 0, counts[list]);
        if (counts[list]) {
            print_blank_to(to);
            print_table_to(to, &shown);
            lines += counts[list] + LIST_LINES;
        }
        table_free(&shown);
        array_free(&rows[list]);
    }
    for (; lines < view->height; lines++)
        print_blank_to(to);
    if (view->height)
        print_fitted(
            "q quit  space hold  s sort  f functions  t threads  p phases  a all  ↑↓ scroll",
            COLUMN_DIM, to);
}

void top_frame_print_json(const live_profile *live, const top_view *view)
{
    const recording *run = live->names.run;
    json_printer out = {0};
    json_begin_object(&out, NULL);
    json_t *head = json_object();
    input_put_cost(head, live->follow.cost);
    json_put_text(head, "basis", "sampled");
    json_put_flag(head, "running", live->follow.running);
    json_print_fields(&out, head);
    json_print_number(&out, "time", "%.9f", (double)live_profile_elapsed_ns(live) / NS_PER_SECOND);
    json_print_number(&out, "window", "%.9f", (double)live_profile_recent_ns(live) / NS_PER_SECOND);
    json_print_count(&out, "samples", live->samples);
    json_print_count(&out, "lost", run->lost);
    json_print_number(&out, "total", "%.12g", profile_cost_value(live->follow.cost, live->cost));
    json_print_number(&out, "recent", "%.12g",
                      profile_cost_value(live->follow.cost, live->recent_cost));
    for (live_list list = 0; list < LIVE_LISTS; list++) {
        row_list rows = sorted_rows(live, list, view->order);
        table shown = table_of(live, list, view->order, &rows, 0, view->limit);
        json_begin_list(&out, lists[list].key);
        array_each(cells, &shown.rows)
            json_print_value(&out, NULL, json_of_row(&shown, *cells));
        json_end(&out);
        table_free(&shown);
        array_free(&rows);
    }
    json_finish(&out);
}
