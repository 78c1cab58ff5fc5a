/* Prints a table as aligned text. */
#include <stdio.h>

#include "base/macros.h"
#include "output/print.h"
#include "output/width.h"

enum {
    GAP = 2,
    NARROWEST_ELASTIC = 12, /* Enough for both ends of a name to be recognised. */
};

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define HOT "\033[1;31m"
#define WARM "\033[33m"
#define PLAIN "\033[0m"

/* A column that text shows. */
typedef struct {
    const table_column *column;
    size_t index, width;
    const char **strings; /* One a row. */
} laid_column;

typedef struct {
    ARRAY(laid_column) columns;
    printer to;
    arena memory;
} layout;

static void lay_column(layout *page, const table *rows, size_t index)
{
    const table_column *column = &rows->columns.items[index];
    laid_column laid = {column, index, width_of(column->heading),
                        arena_allocate(&page->memory, rows->rows.count, sizeof(char *))};
    bool any = false;
    for (size_t row = 0; row < rows->rows.count; row++) {
        table_cell cell = rows->rows.items[row][index];
        any |= cell.present;
        laid.strings[row] = table_format_cell(&page->memory, column->type, cell);
        size_t width = width_of(laid.strings[row]);
        laid.width = MAX(laid.width, width);
    }
    if (any)
        array_push(&page->columns, laid);
}

/* Chooses the column to narrow next. The last usually holds the names, so its width counts half. */
static laid_column *next_to_narrow(layout *page)
{
    laid_column *best = NULL;
    size_t best_claim = 0;
    array_each(laid, &page->columns) {
        bool last = laid == page->columns.items + page->columns.count - 1 &&
                    !(laid->column->style & COLUMN_ASIDE);
        size_t claim = laid->width * (last ? 1 : 2);
        if ((laid->column->style & COLUMN_ELASTIC) && laid->width > NARROWEST_ELASTIC &&
            claim > best_claim) {
            best = laid;
            best_claim = claim;
        }
    }
    return best;
}

/* Drops COLUMN_SPARE columns until the last column has all that it needs, or two thirds of the
 * line. Returns the new total width. */
static size_t drop_spare_columns(layout *page, size_t total)
{
    size_t kept = 0, last = page->columns.items[page->columns.count - 1].width;
    size_t excess = last - MIN(last, page->to.width * 2 / 3);
    array_each(laid, &page->columns) {
        if ((laid->column->style & COLUMN_SPARE) && total - excess > page->to.width + GAP)
            total -= laid->width + GAP;
        else
            page->columns.items[kept++] = *laid;
    }
    page->columns.count = kept;
    return total;
}

static void fit(layout *page)
{
    size_t total = page->to.indent;
    array_each(laid, &page->columns)
        total += laid->width + GAP;
    if (page->columns.count)
        total = drop_spare_columns(page, total);
    for (laid_column *laid; total > page->to.width + GAP && (laid = next_to_narrow(page));) {
        laid->width--;
        total--;
    }
}

static const char *colour_of(const table_column *column, table_cell cell)
{
    if (column->style & COLUMN_HEAT)
        return cell.number >= 0.2 ? HOT : cell.number >= 0.05 ? WARM : NULL;
    return column->style & COLUMN_DIM ? DIM : NULL;
}

/* Prints a row, or the headings if `cells` is NULL. Padding is written only before more text, so no
 * line ends in spaces. */
static void print_row(layout *page, const table_cell *cells, size_t row)
{
    size_t spaces = page->to.indent;
    array_each(laid, &page->columns) {
        const char *string = cells ? laid->strings[row] : laid->column->heading;
        string = laid->column->style & COLUMN_PROSE
                     ? width_cut_end(&page->memory, string, laid->width)
                     : width_shorten_name(&page->memory, string, laid->width);
        size_t padding = laid->width - width_of(string);
        bool on_left = laid->column->type == COLUMN_TEXT || laid->column->type == COLUMN_FLAG;
        spaces += on_left ? 0 : padding;
        if (*string) {
            const char *colour = cells ? colour_of(laid->column, cells[laid->index]) : BOLD;
            bool coloured = page->to.colour && colour;
            fprintf(page->to.stream, "%*s%s%s%s", (int)spaces, "", coloured ? colour : "", string,
                    coloured ? PLAIN : "");
            spaces = 0;
        }
        spaces += (on_left ? padding : 0) + GAP;
    }
    fputc('\n', page->to.stream);
}

void print_table_to(printer to, const table *rows)
{
    layout page = {.to = to};
    for (size_t i = 0; i < rows->columns.count; i++)
        if (rows->columns.items[i].heading)
            lay_column(&page, rows, i);
    if (to.width)
        fit(&page);

    bool has_headings = false;
    array_each(laid, &page.columns)
        has_headings |= *laid->column->heading != '\0';
    if (has_headings)
        print_row(&page, NULL, 0);
    for (size_t row = 0; row < rows->rows.count; row++)
        print_row(&page, rows->rows.items[row], row);
    if (rows->left_out)
        print_line_to(to, "... and %zu more", rows->left_out);
    array_free(&page.columns);
    arena_free(&page.memory);
}
