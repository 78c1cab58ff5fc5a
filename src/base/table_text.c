/* Prints a table as aligned text. */
#include "base/table.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"

enum { GAP = 2, NARROWEST_ELASTIC = 12 };

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define HOT "\033[1;31m"
#define WARM "\033[33m"
#define PLAIN "\033[0m"

table_style table_style_for(FILE *out)
{
    if (!isatty(fileno(out)))
        return (table_style){0};
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    table_style style = {
        .colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0),
    };
    const char *columns = getenv("COLUMNS");
    uint64_t width;
    struct winsize size;
    if (columns && units_parse_count(columns, &width))
        style.width = MIN(width, UINT16_MAX);
    else if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        style.width = size.ws_col;
    return style;
}

static const char *format_count(arena *memory, double number)
{
    const char *digits = arena_format(memory, "%.0f", fabs(number));
    size_t length = strlen(digits), size = length * 2 + 2;
    text out = text_in(arena_allocate(memory, size, 1), size);
    text_add(&out, number < -0.5 ? "-" : "");
    for (size_t i = 0; i < length; i++) {
        text_add(&out, i && (length - i) % 3 == 0 ? "," : "");
        text_add_bytes(&out, &digits[i], 1);
    }
    return out.bytes;
}

/* Three digits, in the first unit that holds the value in three. */
static const char *format_in_units(arena *memory, double number, double step,
                                   const char *const *units)
{
    if (fabs(number) < 0.5)
        return "0";
    bool smallest = true;
    for (; fabs(number) >= 999.5 && units[1]; units++, smallest = false)
        number /= step;
    int decimals = smallest || fabs(number) >= 99.95 ? 0 : fabs(number) >= 9.995 ? 1 : 2;
    return arena_format(memory, "%.*f %s", decimals, number, *units);
}

static const char *format_value(arena *memory, column_type type, table_cell cell)
{
    static const char *const times[] = {"ns", "us", "ms", "s", NULL};
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    switch (type) {
    case COLUMN_TEXT:
        return table_printable(memory, cell.text);
    case COLUMN_FLAG:
        return cell.number != 0 ? "yes" : "no";
    case COLUMN_COUNT:
    case COLUMN_AMOUNT:
        return format_count(memory, cell.number);
    case COLUMN_ID:
        return arena_format(memory, "%.0f", cell.number);
    case COLUMN_SECONDS:
        return format_in_units(memory, cell.number * NS_PER_SECOND, 1000, times);
    case COLUMN_SHARE:
        return arena_format(memory, "%.1f%%", cell.number * 100);
    case COLUMN_MARGIN:
        return arena_format(memory, "±%.1f", ceil(cell.number * 1000) / 10);
    case COLUMN_RATIO:
        return arena_format(memory, "%.2f", cell.number);
    case COLUMN_BYTES:
        return format_in_units(memory, cell.number, 1024, sizes);
    case COLUMN_JSON:
        return "";
    case COLUMN_ADDRESS:
        return arena_format(memory, "0x%" PRIx64, cell.address);
    }
    return "";
}

const char *table_format_cell(arena *memory, column_type type, table_cell cell)
{
    if (!cell.present)
        return "";
    const char *value = format_value(memory, type, cell);
    return cell.approximate ? arena_format(memory, "~%s", value) : value;
}

/* The columns that a character takes, whatever the user's locale. */
static unsigned character_width(uint32_t code)
{
    enum { FIRST_COMBINING = 0x300 };
    static locale_t unicode;
    if (code < FIRST_COMBINING ||
        (!unicode && !(unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL))))
        return 1;
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : width;
}

/* Moves past one character of printable text, and gives its width. */
static unsigned step(const char **string)
{
    uint32_t code;
    *string += text_decode_utf8(*string, &code);
    return character_width(code);
}

static size_t width_of(const char *string)
{
    size_t width = 0;
    while (*string)
        width += step(&string);
    return width;
}

/* Whether the bracket at `at` opens the arguments of a name, and is no operator. */
static bool opens_arguments(const char *string, const char *at)
{
    const size_t word = strlen("operator");
    if (at == string || at[-1] == ' ' || at[-1] == ':' || at[-1] == *at)
        return false;
    return (size_t)(at - string) < word || strncmp(at - word, "operator", word) != 0;
}

/* "map<int, pair<int, int> >::find" becomes "map<…>::find", given the `brackets` "<>". */
static const char *fold(arena *memory, const char *string, const char brackets[2])
{
    size_t size = strlen(string) + 1, depth = 0;
    text folded = text_in(arena_allocate(memory, size, 1), size);
    const char *inside = NULL;
    for (const char *at = string; *at; at++) {
        if (!depth) {
            text_add_bytes(&folded, at, 1);
            depth = *at == brackets[0] && opens_arguments(string, at);
            inside = at + 1;
        } else if (*at == brackets[0]) {
            depth++;
        } else if (*at == brackets[1] && at[-1] != '-' && --depth == 0) {
            bool is_short = at - inside <= (ptrdiff_t)strlen("double");
            text_add_bytes(&folded, is_short ? inside : "…",
                           is_short ? (size_t)(at - inside) : strlen("…"));
            text_add_bytes(&folded, at, 1);
        }
    }
    return depth ? string : folded.bytes;
}

/* A name's template arguments go first, and then its parameters. After that, both ends tell it from
 * its neighbours, so the middle goes. */
static const char *shorten(arena *memory, const char *string, size_t width)
{
    if (width_of(string) > width)
        string = fold(memory, string, "<>");
    if (width_of(string) > width)
        string = fold(memory, string, "()");
    size_t left = width_of(string);
    if (left <= width)
        return string;
    const char *head_end = string;
    size_t head = 0;
    while (head + 2 <= width * 3 / 5)
        head += step(&head_end);
    const char *tail = head_end;
    for (left -= head; head + 1 + left > width;)
        left -= step(&tail);
    return arena_format(memory, "%.*s…%s", (int)(head_end - string), string, tail);
}

static const char *cut_end(arena *memory, const char *string, size_t width)
{
    if (width_of(string) <= width)
        return string;
    const char *end = string, *next = string;
    for (size_t used = step(&next); used < width; used += step(&next))
        end = next;
    return arena_format(memory, "%.*s…", (int)(end - string), string);
}

/* A column that text shows. */
typedef struct {
    const table_column *column;
    size_t index, width;
    const char **strings; /* One a row. */
} laid_column;

typedef struct {
    ARRAY(laid_column) columns;
    table_style style;
    arena memory;
} layout;

static void lay_column(layout *page, const table *result, size_t index)
{
    const table_column *column = &result->columns.items[index];
    laid_column laid = {column, index, width_of(column->heading),
                        arena_allocate(&page->memory, result->rows.count, sizeof(char *))};
    bool any = false;
    for (size_t row = 0; row < result->rows.count; row++) {
        table_cell cell = result->rows.items[row][index];
        any |= cell.present;
        laid.strings[row] = table_format_cell(&page->memory, column->type, cell);
        size_t width = width_of(laid.strings[row]);
        laid.width = MAX(laid.width, width);
    }
    if (any)
        array_push(&page->columns, laid);
}

/* The last column usually holds the names, so it gives way half as readily as the others. */
static laid_column *next_to_narrow(layout *page)
{
    laid_column *best = NULL;
    size_t best_claim = 0;
    array_each(laid, &page->columns) {
        bool last = laid == page->columns.items + page->columns.count - 1;
        size_t claim = laid->width * (last ? 1 : 2);
        if ((laid->column->style & COLUMN_ELASTIC) && laid->width > NARROWEST_ELASTIC &&
            claim > best_claim) {
            best = laid;
            best_claim = claim;
        }
    }
    return best;
}

/* Leaves the last column all that it needs, or two thirds of the line. Gives the new total. */
static size_t drop_spare_columns(layout *page, size_t total)
{
    size_t kept = 0, last = page->columns.items[page->columns.count - 1].width;
    size_t excess = last - MIN(last, page->style.width * 2 / 3);
    array_each(laid, &page->columns) {
        if ((laid->column->style & COLUMN_SPARE) && total - excess > page->style.width + GAP)
            total -= laid->width + GAP;
        else
            page->columns.items[kept++] = *laid;
    }
    page->columns.count = kept;
    return total;
}

static void fit(layout *page)
{
    size_t total = page->style.indent;
    array_each(laid, &page->columns)
        total += laid->width + GAP;
    if (page->columns.count)
        total = drop_spare_columns(page, total);
    for (laid_column *laid; total > page->style.width + GAP && (laid = next_to_narrow(page));) {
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

/* The headings, when `cells` is NULL. Spaces wait for text to follow, so no line ends in any. */
static void print_line(layout *page, const table_cell *cells, size_t row, FILE *out)
{
    size_t spaces = page->style.indent;
    array_each(laid, &page->columns) {
        const char *string = cells ? laid->strings[row] : laid->column->heading;
        string = laid->column->style & COLUMN_PROSE ? cut_end(&page->memory, string, laid->width)
                                                    : shorten(&page->memory, string, laid->width);
        size_t padding = laid->width - width_of(string);
        bool on_left = laid->column->type == COLUMN_TEXT || laid->column->type == COLUMN_FLAG;
        spaces += on_left ? 0 : padding;
        if (*string) {
            const char *colour = cells ? colour_of(laid->column, cells[laid->index]) : BOLD;
            bool coloured = page->style.colour && colour;
            fprintf(out, "%*s%s%s%s", (int)spaces, "", coloured ? colour : "", string,
                    coloured ? PLAIN : "");
            spaces = 0;
        }
        spaces += (on_left ? padding : 0) + GAP;
    }
    fputc('\n', out);
}

void table_print_text(const table *result, table_style style, FILE *out)
{
    layout page = {.style = style};
    for (size_t i = 0; i < result->columns.count; i++)
        if (result->columns.items[i].heading)
            lay_column(&page, result, i);
    if (style.width)
        fit(&page);

    bool has_headings = false;
    array_each(laid, &page.columns)
        has_headings |= *laid->column->heading != '\0';
    if (has_headings)
        print_line(&page, NULL, 0, out);
    for (size_t row = 0; row < result->rows.count; row++)
        print_line(&page, result->rows.items[row], row, out);
    array_free(&page.columns);
    arena_free(&page.memory);
}

const char *table_count_text(arena *memory, uint64_t count)
{
    return table_format_cell(memory, COLUMN_COUNT, cell_number((double)count));
}

const char *table_bar(double share)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return bars[share > 0 ? (size_t)ceil(8 * fmin(share, 1)) : 0];
}
