#include "cli/annotate/annotate_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/common/prose.h"

/* Columns: these, then the further costs, and then the lines themselves. */
enum { SHARE, TOTAL, SELF, FIRST_FURTHER };
enum { ADDRESS, PLACE, LINE, TEXT, NAME, MODULE, FILE_NAME, INLINED, LINE_FIELDS };

typedef struct {
    const annotation *result;
    const stack_costs *costs;
    annotate_window window;
    bool is_text;
    table rows;
} printer;

static column_type type_of(const cost_column *column)
{
    return column->is_time ? COLUMN_SECONDS : COLUMN_COUNT;
}

static double value_of(const cost_column *column, uint64_t cost)
{
    return (double)cost / (column->is_time ? (double)NS_PER_SECOND : 1);
}

static const char *cost_text(arena *memory, const cost_column *column, uint64_t cost)
{
    return table_format_cell(memory, type_of(column), cell_number(value_of(column, cost)));
}

static void add_columns(printer *print)
{
    const cost_column *columns = print->costs->columns.items;
    bool is_code = print->result->is_disassembly;
    const table_column leading[FIRST_FURTHER] = {
        [SHARE] = {"share", "Share", COLUMN_SHARE, COLUMN_HEAT},
        [TOTAL] = {"total", "Total", type_of(columns), 0},
        [SELF] = {"self", "Self", type_of(columns), 0},
    };
    const table_column trailing[LINE_FIELDS] = {
        [ADDRESS] = {"address", "Address", COLUMN_ADDRESS, COLUMN_DIM},
        [PLACE] = {NULL, "Line", COLUMN_TEXT, COLUMN_DIM | COLUMN_ELASTIC},
        [LINE] = {"line", is_code ? NULL : "Line", COLUMN_ID, COLUMN_DIM},
        [TEXT] = {"text", is_code ? "Instruction" : "Source", COLUMN_TEXT,
                  COLUMN_ELASTIC | COLUMN_PROSE},
        [NAME] = {"name", NULL, COLUMN_TEXT, 0},
        [MODULE] = {"module", NULL, COLUMN_TEXT, 0},
        [FILE_NAME] = {"file", NULL, COLUMN_TEXT, 0},
        [INLINED] = {"inlined", NULL, COLUMN_FLAG, 0},
    };
    table_add_columns(&print->rows, leading, COUNT_OF(leading));
    for (size_t i = 1; i < print->costs->columns.count; i++) {
        char *heading =
            arena_format(&print->rows.memory, "%s", columns[i].heading ?: columns[i].name);
        *heading = (char)toupper(*heading);
        table_add_columns(&print->rows,
                          &(table_column){columns[i].name, heading, type_of(&columns[i]),
                                          COLUMN_DIM | COLUMN_SPARE},
                          1);
    }
    table_add_columns(&print->rows, trailing, COUNT_OF(trailing));
}

static double share_of(const printer *print, const cost_values *part)
{
    return (double)part->of[0] / (double)MAX(print->result->total.of[0], 1);
}

/* Text leaves a cost of 0 blank. */
static table_cell cost_cell(const printer *print, const cost_values *values, size_t column)
{
    uint64_t cost = values->of[column];
    return cost || !print->is_text
               ? cell_number(value_of(&print->costs->columns.items[column], cost))
               : (table_cell){0};
}

/* Gives the cells that follow the costs. */
static table_cell *add_costs(printer *print, const annotation_line *line)
{
    table_cell *cells = table_add_row(&print->rows);
    if (line->total.of[0] || !print->is_text)
        cells[SHARE] = cell_number(share_of(print, &line->total));
    cells[TOTAL] = cost_cell(print, &line->total, 0);
    for (size_t i = 0; i < print->costs->columns.count; i++)
        cells[SELF + i] = cost_cell(print, &line->self, i);
    return cells + SELF + print->costs->columns.count;
}

static void add_line(printer *print, const annotation_block *block, const annotation_line *line)
{
    table_cell *cells = add_costs(print, line);
    bool is_code = print->result->is_disassembly;
    if (is_code)
        cells[ADDRESS] = cell_address(line->address);
    if (line->line)
        cells[LINE] = cell_number(line->line);
    if (is_code && line->file && line->line)
        cells[PLACE] = cell_text(arena_format(&print->rows.memory, "%s:%" PRIu32,
                                              text_base_name(line->file), line->line));
    bool lacks_line = print->is_text && !is_code && !line->line;
    cells[TEXT] = cell_text(lacks_line ? "(no line)" : line->text);
    cells[NAME] = cell_text(block->function->name);
    cells[MODULE] = cell_text(block->function->module);
    cells[FILE_NAME] = cell_text(line->file);
    cells[INLINED] = cell_flag(block->inlined);
}

static void add_gap(printer *print, const annotation_line *lines, size_t count)
{
    annotation_line sum = {0};
    for (size_t i = 0; i < count; i++) {
        cost_values_add(&sum.self, &lines[i].self);
        cost_values_add(&sum.total, &lines[i].total);
    }
    table_cell label = cell_text(arena_format(&print->rows.memory, "(%zu more)", count));
    add_costs(print, &sum)[TEXT] = label;
}

static int compare_descending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return COMPARE(b, a);
}

/* Flags the costliest lines of all blocks, in their order; the earlier of equals wins. */
static const bool *choose_costliest(arena *memory, const annotation *result, uint64_t limit)
{
    ARRAY(double) sorted = {0};
    array_each(block, &result->blocks)
        array_each(line, &block->lines)
            array_push(&sorted, (double)line->total.of[0]);
    array_sort(&sorted, compare_descending);
    bool *chosen = arena_allocate(memory, sorted.count, sizeof *chosen), *next = chosen;
    size_t count = MIN(limit, sorted.count), equals = 0;
    double least = count ? sorted.items[count - 1] : 0;
    for (size_t i = 0; i < count; i++)
        equals += sorted.items[i] == least && least > 0;
    array_each(block, &result->blocks) {
        array_each(line, &block->lines) {
            bool is_equal = (double)line->total.of[0] == least && equals;
            equals -= is_equal;
            *next++ = is_equal || (double)line->total.of[0] > least;
        }
    }
    array_free(&sorted);
    return chosen;
}

/* The hottest line is always shown, and so is the start of source. */
static bool *choose_lines(printer *print, const annotation_block *block)
{
    enum { SHORTEST_GAP = 3 };
    const annotation_line *lines = block->lines.items;
    size_t count = block->lines.count, context = MIN(print->window.context, count), reach = 0;
    double least = 0;
    array_each(line, &block->lines)
        least = MAX(least, share_of(print, &line->total));
    least = MIN(least, print->window.min_share);

    bool *shown = arena_allocate(&print->rows.memory, count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        bool is_start = i == 0 && print->is_text && !print->result->is_disassembly;
        if (!is_start && (!lines[i].total.of[0] || share_of(print, &lines[i].total) < least))
            continue;
        size_t from = i - MIN(i, context);
        for (from = from < reach + SHORTEST_GAP ? reach : from; from < MIN(i + context + 1, count);
             from++)
            shown[from] = true;
        reach = from;
    }
    return shown;
}

static void add_block(printer *print, const annotation_block *block)
{
    const bool *shown = choose_lines(print, block);
    if (print->window.limit) {
        shown = choose_costliest(&print->rows.memory, print->result, print->window.limit);
        for (const annotation_block *before = print->result->blocks.items; before < block; before++)
            shown += before->lines.count;
    }
    for (size_t start = 0, end; start < block->lines.count; start = end) {
        for (end = start + 1; !shown[start] && end < block->lines.count && !shown[end];)
            end++;
        if (shown[start])
            add_line(print, block, &block->lines.items[start]);
        else if (print->is_text)
            add_gap(print, &block->lines.items[start], end - start);
    }
}

static void print_heading(const annotation *result, const stack_costs *costs, arena *memory)
{
    const cost_column *column = costs->columns.items;
    double percent = 100 / (double)MAX(costs->total.of[0], 1);
    const char *name = column->basis
                           ? arena_format(memory, "%s, %s", column->heading, column->basis)
                           : column->name;
    prose_print("%s in %s\n%s: %s self (%.1f%% of the run), %s total (%.1f%%)",
                table_printable(memory, result->function->name),
                table_printable(memory, result->function->module), table_printable(memory, name),
                cost_text(memory, column, result->self.of[0]), (double)result->self.of[0] * percent,
                cost_text(memory, column, result->total.of[0]),
                (double)result->total.of[0] * percent);
    if (costs->caches)
        prose_print("Accesses are counted, and misses simulated: %s", costs->caches);
}

static void print_title(const annotation *result, const annotation_block *block, arena *memory)
{
    const char *title = block->file ?: result->is_disassembly ? "Disassembly" : "No source file";
    if (block->inlined || block->function != result->function)
        title = arena_format(memory, "%s: %s%s", title, block->function->name,
                             block->inlined ? ", inlined" : "");
    else if (result->is_disassembly &&
             block->first.frame->function != code_names_outermost(block->first.place->code))
        title = arena_format(memory, "%s: inlined into %s", title,
                             code_names_outermost(block->first.place->code)->name);
    printf("\n%s\n", table_printable(memory, title));
}

void annotate_print_text(const annotation *result, const stack_costs *costs, annotate_window window)
{
    arena memory = {0};
    size_t left_out = 0;
    print_heading(result, costs, &memory);
    array_each(block, &result->blocks) {
        printer print = {result, costs, window, .is_text = true};
        /* Templates inline through many layers that cost nothing themselves. */
        double share = share_of(&print, block->inlined ? &block->self : &block->total);
        if (block > result->blocks.items && share < window.min_share) {
            left_out++;
            continue;
        }
        print_title(result, block, &memory);
        add_columns(&print);
        add_block(&print, block);
        table_print_text(&print.rows, table_style_for(stdout), stdout);
        table_free(&print.rows);
    }
    putchar('\n');
    if (left_out)
        printf("Note: %zu more part%s below %g%%: see --min-share\n", left_out,
               left_out == 1 ? " is" : "s are", window.min_share * 100);
    prose_print_notes(result->notes.items, result->notes.count);
    arena_free(&memory);
}

void annotate_print_json(const annotation *result, const stack_costs *costs, annotate_window window,
                         json_t *head)
{
    const cost_column *column = costs->columns.items;
    json_object_set_new(head, "name", table_json_string(result->function->name));
    json_object_set_new(head, "module", table_json_string(result->function->module));
    json_object_set_new(head, "self", json_real(value_of(column, result->self.of[0])));
    json_object_set_new(head, "total", json_real(value_of(column, result->total.of[0])));
    json_object_set_new(head, "view",
                        json_string(result->is_disassembly ? "disassembly" : "source"));
    json_object_set_new(head, "notes",
                        table_json_strings(result->notes.items, result->notes.count));

    printer print = {result, costs, window, .is_text = false};
    add_columns(&print);
    array_each(block, &result->blocks)
        add_block(&print, block);
    table_print_json(&print.rows, head, "rows", stdout);
    table_free(&print.rows);
}
