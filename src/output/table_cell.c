/* Formats a table's values as text shows them. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "output/table.h"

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
    case COLUMN_NUMERAL:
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
    if (cell.is_margin)
        return arena_format(memory, "±%s", value);
    if (cell.is_lower_bound)
        return arena_format(memory, "≥%s", value);
    return cell.approximate ? arena_format(memory, "~%s", value) : value;
}

const char *table_format_number(arena *memory, column_type type, double number)
{
    return table_format_cell(memory, type, cell_number(number));
}

const char *table_count_text(arena *memory, uint64_t count)
{
    return table_format_number(memory, COLUMN_COUNT, (double)count);
}

const char *table_counted(arena *memory, uint64_t count, const char *noun)
{
    return arena_format(memory, "%s %s%s", table_count_text(memory, count), noun,
                        count == 1 ? "" : "s");
}

const char *table_bar(double share)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return bars[share > 0 ? (size_t)ceil(8 * fmin(share, 1)) : 0];
}
