#include "cli/common/profile_table.h"

#include <string.h>

#include "base/macros.h"
#include "base/short_name.h"
#include "base/text.h"
#include "cli/common/process_label.h"
#include "cli/common/profile_counters.h"
#include "output/print.h"

enum { TREE_LEVELS = 24 }; /* A deeper tree starts again from the margin. */
enum { MAX_TEXT_FIELDS = 13 };

/* Below this share, text leaves out "(start-up)" and "(not sampled)". */
static const double negligible = 0.0005;

#define SHARE SELF_SHARE, SELF_ERROR, SELF, SELF_MARGIN

/* In text, these fields come first, then any counters, then the module, and last the label. */
static const struct {
    const char *label;
    profile_field full[MAX_TEXT_FIELDS], brief[MAX_TEXT_FIELDS];
} text_layouts[] = {
    [VIEW_FUNCTION] = {"Function", {SHARE, TOTAL_SHARE, SYSTEM}, {SHARE}},
    [VIEW_SECTION] = {"Functions",
                      {SHARE, RETURNS, START, SIZE, LOWEST, HIGHEST},
                      {SHARE, LOWEST, HIGHEST}},
    [VIEW_LINE] = {"Line", {SHARE, TOTAL_SHARE, SYSTEM}, {SHARE}},
    [VIEW_MODULE] = {"Module", {SHARE, TOTAL_SHARE, SYSTEM}, {0}},
    [VIEW_THREAD] = {"Thread",
                     {SHARE, SYSTEM, LIFETIME, ASLEEP, PREEMPTED, HOST, RANK, PID, TID},
                     {0}},
    [VIEW_PHASE] = {"Phase",
                    {SHARE, TOTAL_SHARE, SYSTEM, COUNT, OPEN, WALL, MEDIAN, P99},
                    {SHARE, COUNT, WALL}},
    [VIEW_PROCESS] = {"Process",
                      {SHARE, TOTAL_SHARE, SYSTEM, LIFETIME, PEAK_MEMORY, HOST, RANK, PID, ENDED},
                      {0}},
    [VIEW_CPU] = {"Processor", {SHARE, SYSTEM}, {0}},
    [VIEW_RANK] = {"Rank", {SHARE, SYSTEM, MPI_SHARE, LIFETIME, HOST}, {0}},
    [VIEW_REASON] = {"Reason", {SHARE}, {0}},
    [VIEW_LOCK] = {"Lock", {SHARE}, {0}},
    [VIEW_DATA] = {"Data", {SHARE, FOOTPRINT, DATA_SIZE, SCOPE}, {0}},
    [VIEW_TOP_DOWN] = {"Function, and what it calls",
                       {TOTAL_SHARE, TOTAL_ERROR, TOTAL, TOTAL_MARGIN, SELF_SHARE},
                       {0}},
    [VIEW_BOTTOM_UP] = {"Function, and its callers",
                        {TOTAL_SHARE, TOTAL_ERROR, TOTAL, TOTAL_MARGIN},
                        {0}},
};

/* With spreads, these take their place. Phases then need a second table, for their wall times. */
static const profile_field self_spread[] = {SHARE,     TOTAL_SHARE, SYSTEM,       SELF_MIN,
                                            SELF_MEAN, SELF_MAX,    SELF_SLOWEST, 0};
static const profile_field total_spread[] = {SHARE,      TOTAL_SHARE, SYSTEM,        TOTAL_MIN,
                                             TOTAL_MEAN, TOTAL_MAX,   TOTAL_SLOWEST, 0};
static const profile_field brief_spread[] = {SHARE, SELF_MIN, SELF_MEAN, SELF_MAX, SELF_SLOWEST, 0};
static const profile_field wall_spread[] = {COUNT,    OPEN,      WALL,     MEDIAN,       P99,
                                            WALL_MIN, WALL_MEAN, WALL_MAX, WALL_SLOWEST, 0};

typedef struct {
    table *out;
    const profile *result;
    profile_layout layout;
    ARRAY(profile_field) fields;  /* Of the first columns. */
    bool more_below[TREE_LEVELS]; /* Whether a tree's line goes on down at each level. */
    process_labels processes;
} filler;

static const char *tree_label(filler *fill, const profile_row *row, const char *name)
{
    char buffer[TREE_LEVELS * sizeof "│ " + 32];
    text lines = TEXT_IN(buffer);
    uint32_t level = row->depth ? (row->depth - 1) % TREE_LEVELS : 0;
    if (row->depth > TREE_LEVELS) {
        text_add(&lines, "+");
        text_add_decimal(&lines, row->depth - 1 - level, 0);
        text_add(&lines, " ");
    }
    for (uint32_t i = 0; i < level; i++)
        text_add(&lines, fill->more_below[i] && row->depth <= TREE_LEVELS ? "│ " : "  ");
    if (row->depth)
        text_add(&lines, row->last_child ? "└ " : "├ ");
    if (row->depth && row->depth <= TREE_LEVELS)
        fill->more_below[level] = !row->last_child;
    return arena_format(&fill->out->memory, "%s%s%s", buffer, name,
                        row->inlined ? " (inlined)" : "");
}

/* Only near rows are compared, which keeps a long table linear. */
static bool has_namesake(const profile *result, size_t index)
{
    enum { REACH = 100 };
    const profile_row *rows = result->rows.items;
    for (size_t i = index - MIN(index, REACH); i < MIN(result->rows.count, index + REACH); i++)
        if (i != index && strcmp(rows[i].name, rows[index].name) == 0 &&
            (result->view == VIEW_MODULE || rows[i].module == rows[index].module))
            return true;
    return false;
}

static const char *label_of(filler *fill, size_t index)
{
    const profile_row *row = &fill->result->rows.items[index];
    arena *memory = &fill->out->memory;
    const char *name = row->name;
    if (fill->result->view == VIEW_PROCESS)
        name = process_label(&fill->processes, row->process, memory);
    /* Beside a library call, or after a tree's lines, there is no room for arguments. */
    else if (row->function && fill->result->is_trimmed && fill->result->view == VIEW_LINE)
        name = short_name_bare(memory, name);
    else if (row->function && (fill->result->is_trimmed || fill->result->is_tree))
        name = short_name_folded(memory, name);
    if (fill->result->is_tree && fill->result->view != VIEW_PHASE)
        return tree_label(fill, row, name);
    if (row->section)
        return row->section->functions;
    if (row->file && row->line)
        return arena_format(memory, "%s:%u  %s", text_base_name(row->file), row->line, name);
    if (!row->file || !has_namesake(fill->result, index))
        return name;
    if (fill->result->view == VIEW_MODULE)
        return row->file;
    return arena_format(memory, "%s (%s)", name, text_base_name(row->file));
}

/* The costliest call, and its share of the row's own cost, unless that is slight. */
static void put_call(const filler *fill, const profile_row *row, table_cell cells[2])
{
    const double noticeable_share = 0.1;
    if (!row->calls || !(row->self.cost > negligible * fill->result->total.cost))
        return;
    double share = row->calls->cost / row->self.cost;
    if (share < noticeable_share)
        return;
    cells[0] = cell_text(arena_format(&fill->out->memory, "%.0f%%", 100 * share));
    cells[1] = cell_text(row->data ? short_name_bare(&fill->out->memory, row->calls->name)
                                   : row->calls->name);
}

static bool has_one_module(const profile *result)
{
    const char *first = NULL;
    array_each(row, &result->rows) {
        if (!row->function || row->function->is_stand_in)
            continue;
        first = first ?: row->module;
        if (row->module != first)
            return false;
    }
    return first;
}

/* Text leaves out a column that would say nothing new. */
static bool is_worth_reading(const profile *result, profile_field field)
{
    if (field == SELF_ERROR || field == TOTAL_ERROR) /* One margin is enough: the amount's. */
        return !profile_field_is_in(SELF_MARGIN, result);
    if (field == HOST)
        return recording_has_many_hosts(result->run);
    if (field != TOTAL_SHARE || result->view >= VIEW_TOP_DOWN)
        return true;
    array_each(row, &result->rows)
        if (row->total.samples > row->self.samples)
            return true;
    return false;
}

static bool has_spreads(const profile *result)
{
    return result->rows.count && result->rows.items[0].spreads;
}

static bool spreads_totals(const profile *result)
{
    return result->view == VIEW_PHASE || result->order == ORDER_TOTAL;
}

static const profile_field *text_fields(const profile *result, profile_layout layout)
{
    if (!has_spreads(result))
        return layout == LAYOUT_BRIEF ? text_layouts[result->view].brief
                                      : text_layouts[result->view].full;
    if (layout == LAYOUT_BRIEF)
        return brief_spread;
    return layout == LAYOUT_WALLS   ? wall_spread
           : spreads_totals(result) ? total_spread
                                    : self_spread;
}

static void choose_fields(filler *fill)
{
    if (fill->layout == LAYOUT_DATA) {
        for (profile_field field = NAME; field < FIELD_COUNT; field++)
            if (profile_field_is_in(field, fill->result))
                array_push(&fill->fields, field);
        return;
    }
    for (const profile_field *field = text_fields(fill->result, fill->layout); *field; field++)
        if (is_worth_reading(fill->result, *field))
            array_push(&fill->fields, *field);
}

static bool shows_counters(const filler *fill)
{
    return fill->layout <= LAYOUT_TEXT && fill->result->run->counter_names.count;
}

/* The field that a row's `calls` go to. */
static profile_field calls_field(const profile *result)
{
    return result->view == VIEW_REASON ? FILES
           : result->view == VIEW_LOCK ? HOLDERS
           : result->view == VIEW_DATA ? ACCESSORS
                                       : CALLS;
}

static bool shows_calls(const filler *fill)
{
    return fill->layout != LAYOUT_DATA &&
           profile_field_is_in(calls_field(fill->result), fill->result);
}

/* Whether a narrow terminal may drop the field. */
static bool is_spare(const profile *result, profile_field field)
{
    profile_view view = result->view;
    if (profile_field_is_in(CALLS, result) &&
        (field == SYSTEM || field == MODULE || (field == TOTAL_SHARE && !result->is_tree)))
        return true;
    if (has_spreads(result))
        return field == SYSTEM || field == SELF || field == MODULE || field == MEDIAN ||
               field == P99;
    if (view >= VIEW_TOP_DOWN)
        return field == TOTAL || field == MODULE;
    return view == VIEW_PHASE ? field == SYSTEM : field == START || field == SIZE;
}

static void add_column(filler *fill, profile_field field)
{
    table_column column = profile_field_column(fill->result->cost, field);
    column.style |= is_spare(fill->result, field) ? COLUMN_SPARE : 0;
    array_push(&fill->out->columns, column);
}

static void add_columns(filler *fill)
{
    array_each(field, &fill->fields)
        add_column(fill, *field);
    if (shows_counters(fill))
        profile_counters_add_columns(fill->out, fill->result->run);
    if (fill->layout == LAYOUT_DATA)
        return;
    add_column(fill, MODULE);
    if ((fill->result->is_trimmed && has_one_module(fill->result)) ||
        fill->result->view == VIEW_DATA)
        fill->out->columns.items[fill->out->columns.count - 1].heading = NULL;
    /* The summary at exit reads no DWARF, so its figures can differ from those of 'sect report'. */
    bool is_whole = fill->layout == LAYOUT_BRIEF && fill->result->view == VIEW_FUNCTION;
    const char *label =
        is_whole ? "Function, with inlines" : text_layouts[fill->result->view].label;
    array_push(&fill->out->columns, (table_column){NULL, label, COLUMN_TEXT, COLUMN_ELASTIC});
    if (!shows_calls(fill))
        return;
    profile_field field = calls_field(fill->result);
    array_push(&fill->out->columns, (table_column){NULL, "Of it", COLUMN_NUMERAL, COLUMN_DIM});
    array_push(&fill->out->columns, (table_column){NULL,
                                                   field == FILES       ? "on the file"
                                                   : field == HOLDERS   ? "while its holder was in"
                                                   : field == ACCESSORS ? "in"
                                                                        : "in a call of",
                                                   COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_ASIDE});
}

/* A blank is easier to read past than a zero. */
static void blank_zeros(const profile_row *row, table_cell *fields)
{
    fields[SYSTEM].present &= row->self.system > 0;
    fields[OPEN].present &= fields[OPEN].number > 0;
    if (row->self.cost > 0 || row->process || row->rank)
        return;
    fields[SELF_SHARE].present = fields[SELF_ERROR].present = fields[SELF].present = false;
    fields[SELF_MARGIN].present = false;
    fields[SELF_MIN].present = fields[SELF_MEAN].present = fields[SELF_MAX].present = false;
}

static void add_row(filler *fill, size_t index)
{
    const profile_row *row = &fill->result->rows.items[index];
    table_cell fields[FIELD_COUNT] = {0}, *cells = table_add_row(fill->out);
    profile_fields_fill(fill->result, row, fields);
    if (fill->layout != LAYOUT_DATA) {
        blank_zeros(row, fields);
        table_cell *last = &cells[fill->out->columns.count - 1];
        if (shows_calls(fill)) {
            last -= 2;
            put_call(fill, row, last + 1);
        }
        last[-1] = fill->result->view == VIEW_MODULE ? (table_cell){0} : fields[MODULE];
        last[0] = cell_text(label_of(fill, index));
    } else if (profile_field_is_in(calls_field(fill->result), fill->result)) {
        fields[calls_field(fill->result)] = cell_json(profile_calls_json(fill->result, row));
    }
    array_each(field, &fill->fields)
        *cells++ = fields[*field];
    if (row->counters && shows_counters(fill))
        profile_counters_fill(fill->result->run, row, cells);
}

static int compare_descending(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

/* The summary is for the hottest rows, and elsewhere a row needs its parent. */
static double rank_in_tree(const profile_row *row, profile_layout layout)
{
    return layout == LAYOUT_BRIEF ? row->self.cost : row->total.cost;
}

/* A tree of phases or processes loses its smallest rows to a limit, and not its last. Gives the
 * rank to exceed, and in `equals` how many rows of just that rank fit too. */
static double rank_to_exceed(const profile *result, profile_layout layout, size_t limit,
                             size_t *equals)
{
    *equals = 0;
    if (!result->is_tree || result->view >= VIEW_TOP_DOWN || result->rows.count <= limit)
        return -1;
    double *ranks = memory_allocate(result->rows.count, sizeof *ranks);
    array_each(row, &result->rows)
        ranks[row - result->rows.items] = rank_in_tree(row, layout);
    qsort(ranks, result->rows.count, sizeof *ranks, compare_descending);
    double least = ranks[limit];
    for (size_t i = 0; i < limit; i++)
        *equals += ranks[i] == least;
    free(ranks);
    return least;
}

void profile_table_fill(table *out, const profile *result, profile_layout layout, size_t limit)
{
    filler fill = {.out = out, .result = result, .layout = layout, .processes.run = result->run};
    size_t equals;
    double least = rank_to_exceed(result, layout, limit, &equals);
    choose_fields(&fill);
    add_columns(&fill);
    for (size_t i = 0; i < result->rows.count; i++) {
        const profile_row *row = &result->rows.items[i];
        bool is_clutter = row->counted && !row->process && !row->rank &&
                          row->self.cost < negligible * result->total.cost;
        if ((layout != LAYOUT_DATA && is_clutter) ||
            (layout == LAYOUT_BRIEF && !row->durations && row->self.cost == 0) ||
            (layout == LAYOUT_WALLS && !row->durations && !(row->spreads->wall.max > 0)))
            continue;
        bool is_equal = rank_in_tree(row, layout) == least && equals;
        equals -= is_equal;
        if (out->rows.count < limit && (is_equal || rank_in_tree(row, layout) > least))
            add_row(&fill, i);
        else if (layout != LAYOUT_BRIEF)
            out->left_out++;
    }
    process_labels_free(&fill.processes);
    array_free(&fill.fields);
}

static void print_layout(const profile *result, profile_layout layout, size_t limit, printer to)
{
    table rows = {0};
    profile_table_fill(&rows, result, layout, limit);
    print_table_to(to, &rows);
    table_free(&rows);
}

static bool has_walls(const profile *result)
{
    array_each(row, &result->rows)
        if (row->spreads->wall.max > 0)
            return true;
    return false;
}

void profile_table_print(const profile *result, profile_layout layout, size_t limit, printer to)
{
    bool explains = layout == LAYOUT_TEXT && has_spreads(result);
    if (explains)
        print_line_to(to, "Min, mean and max are of one rank's %s %s (sampled).",
                      spreads_totals(result) ? "total" : "own", result->cost->meaning);
    print_layout(result, layout, limit, to);
    if (explains && has_walls(result)) {
        print_line_to(to, "\nMin, mean and max are of one rank's wall time (counted).");
        print_layout(result, LAYOUT_WALLS, limit, to);
    }
}
