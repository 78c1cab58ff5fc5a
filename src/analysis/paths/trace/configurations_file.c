/* Reads a table of configurations, in the many ways that people write one. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/paths/trace/configurations.h"
#include "base/csv_row.h"
#include "base/encoding.h"
#include "base/input_stream.h"
#include "base/macros.h"

/* Far more than a table of CONFIGURATION_LIMIT rows needs, so a wrong file is refused at once. */
enum { MAX_FILE_BYTES = 1 << 16, MAX_FIELDS = 16, ABSENT = MAX_FIELDS };

typedef enum { BY_NAME, BY_SIZE, BY_WAYS, BY_LINE, BY_ENERGY, COLUMN_KINDS } column_kind;

/* A heading is known by a word in it. */
static const struct {
    const char *word;
    column_kind kind;
} heading_words[] = {
    {"energy", BY_ENERGY}, {"line", BY_LINE},  {"block", BY_LINE}, {"way", BY_WAYS},
    {"assoc", BY_WAYS},    {"size", BY_SIZE},  {"capac", BY_SIZE}, {"config", BY_NAME},
    {"name", BY_NAME},     {"cache", BY_NAME},
};

typedef struct {
    const char *items[MAX_FIELDS + 1]; /* Those past `count` are "". */
    unsigned count;
} fields;

typedef struct {
    unsigned columns[COLUMN_KINDS]; /* Or ABSENT. */
    const char *size_unit;          /* From the heading, for bare numbers. */
    char separator;
    unsigned energy_columns;
} layout;

static layout empty_layout(char separator)
{
    return (layout){{ABSENT, ABSENT, ABSENT, ABSENT, ABSENT}, "", separator, 0};
}

static char *read_text(arena *memory, const char *name, failure *why)
{
    char *bytes = arena_allocate(memory, MAX_FILE_BYTES + 1, 1);
    FILE *file = input_stream_open(name, why);
    if (!file)
        return NULL;
    size_t size = fread(bytes, 1, MAX_FILE_BYTES + 1, file);
    bool is_read = !ferror(file) || fail(why, "cannot read %s: %m", name);
    fclose(file);
    if (!is_read || (size > MAX_FILE_BYTES &&
                     !fail(why, "%s is over 64 KiB, so it is no table of caches", name)))
        return NULL;
    const char *start = encoding_to_utf8(memory, bytes, &size);
    if (!memchr(start, '\0', size))
        return arena_copy(memory, start, size);
    fail(why, "%s is not text, or is cut short: save it as CSV, in UTF-8", name);
    return NULL;
}

static char separator_of(const char *line)
{
    for (const char *candidate = "\t;|,"; *candidate; candidate++)
        if (strchr(line, *candidate))
            return *candidate;
    return ' ';
}

/* In capitals and with no white space, so that "32 k" is "32K". */
static const char *squeeze(arena *memory, const char *cell)
{
    char *squeezed = arena_allocate(memory, strlen(cell) + 1, 1);
    for (char *out = squeezed; *cell; cell++)
        if (!isspace((unsigned char)*cell))
            *out++ = (char)toupper((unsigned char)*cell);
    return squeezed;
}

/* A quote that is left open, as a title may have, ends with its line. */
static fields split(arena *memory, const char *line, char separator)
{
    csv_row row = {0};
    if (csv_row_read(&row, line, separator))
        csv_row_read(&row, arena_format(memory, "%s\"", line), separator);
    fields found = {.items[ABSENT] = ""};
    for (unsigned i = 0; i < MAX_FIELDS; i++) {
        found.items[i] = squeeze(memory, csv_row_cell(&row, i));
        found.count = *found.items[i] ? i + 1 : found.count;
    }
    csv_row_free(&row);
    return found;
}

static bool read_headings(const fields *row, layout *found)
{
    for (unsigned column = row->count; column-- > 0;) {
        size_t i = 0;
        while (i < COUNT_OF(heading_words) &&
               !strcasestr(row->items[column], heading_words[i].word))
            i++;
        if (i == COUNT_OF(heading_words))
            continue;
        found->columns[heading_words[i].kind] = column;
        found->energy_columns += heading_words[i].kind == BY_ENERGY;
    }
    const unsigned *columns = found->columns;
    const char *size = row->items[columns[BY_SIZE]];
    found->size_unit = strstr(size, "KB") || strstr(size, "KIB") ? "K" : "";
    return columns[BY_ENERGY] != ABSENT &&
           (columns[BY_NAME] != ABSENT ||
            (columns[BY_SIZE] != ABSENT && columns[BY_WAYS] != ABSENT));
}

/* With no headings: a name and an energy, or size, ways, perhaps a line, and an energy. */
static bool infer_columns(const fields *row, layout *found)
{
    *found = (layout){{row->count == 2 ? 0 : ABSENT, row->count > 2 ? 0 : ABSENT,
                       row->count > 2 ? 1 : ABSENT, row->count > 3 ? 2 : ABSENT, row->count - 1},
                      "",
                      found->separator,
                      1};
    return row->count >= 2 && row->count <= 4 && isdigit((unsigned char)*row->items[0]);
}

static bool read_shape(arena *memory, const fields *row, const layout *columns, uint32_t usual_line,
                       cache_shape *shape, failure *why)
{
    const char *size = row->items[columns->columns[BY_SIZE]];
    const char *ways = row->items[columns->columns[BY_WAYS]];
    const char *line = row->items[columns->columns[BY_LINE]];
    char parts[3][16] = {""};
    if (!*size || !*ways) {
        const char *name = row->items[columns->columns[BY_NAME]];
        char unit[4], mark = 0;
        if (strchr(name, ','))
            return cache_shape_parse(name, shape, why);
        sscanf(name, "%9[0-9]%3[KMIB]%9[0-9]%c%9[0-9]", parts[0], unit, parts[1], &mark, parts[2]);
        if (mark != 'W')
            return fail(why, "give a size and ways, or a name such as 32K4W");
        size = arena_format(memory, "%s%s", parts[0], unit);
        ways = parts[1];
        line = *line ? line : parts[2];
    }
    if (strpbrk(size, ",.") && !strpbrk(size, "KM"))
        return fail(why, "the size is '%s': write it with no separator of thousands", size);
    const char *unit = isdigit((unsigned char)size[strlen(size) - 1]) ? columns->size_unit : "";
    line = *line ? line : arena_format(memory, "%u", usual_line);
    return cache_shape_parse(arena_format(memory, "%s%s,%s,%s", size, unit, ways, line), shape,
                             why);
}

static bool read_energy(arena *memory, const char *typed, double *energy, failure *why)
{
    char *number = arena_string(memory, typed), *comma = strchr(number, ','), *end;
    if (comma && strlen(comma) == 4 && *number != '0')
        return fail(why, "the comma in '%s' could mark decimals or thousands: use a point", typed);
    if (comma)
        *comma = '.';
    *energy = strtod(number, &end);
    return (!*end && *energy >= 1e-30 && *energy <= 1e30) ||
           fail(why, "the energy is '%s': give a number above 0, with no unit", typed);
}

static bool add_row(arena *memory, configuration_table *table, const fields *row,
                    const layout *columns, uint32_t line, failure *why)
{
    if (columns->energy_columns > 1)
        return fail(why, "%u columns are energies: keep only that of an access",
                    columns->energy_columns);
    configuration added = {0};
    if (!read_shape(memory, row, columns, line, &added.shape, why) ||
        !read_energy(memory, row->items[columns->columns[BY_ENERGY]], &added.energy, why))
        return false;
    if (configurations_find(table, added.shape) < table->count)
        return fail(why, "%s is there twice: keep one", cache_shape_text(memory, added.shape));
    if (table->count == CONFIGURATION_LIMIT)
        return fail(why, "a table has at most %d caches: drop some", CONFIGURATION_LIMIT);
    table->rows[table->count++] = added;
    return true;
}

/* What comes before the headings, or before the first row that reads, is a title. One such as
 * "Cache energy" passes for headings, so the last of those before the first row holds. */
static bool read_rows(arena *memory, configuration_table *table, char *text, const char *file,
                      uint32_t usual_line, failure *why)
{
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    layout columns = {0};
    bool has_begun = false;
    unsigned number = 1, width = MAX_FIELDS;
    for (char *line; (line = strsep(&text, line_end)); number++) {
        layout own = empty_layout(separator_of(line));
        fields row = split(memory, line, own.separator);
        if (!row.count || *row.items[0] == '#')
            continue;
        bool is_headings = !table->count && read_headings(&row, &own);
        if (is_headings || !has_begun)
            columns = own;
        if (is_headings) {
            has_begun = true;
            width = row.count;
            continue;
        }
        row = split(memory, line, columns.separator);
        if (!has_begun && columns.columns[BY_SIZE] != ABSENT &&
            columns.columns[BY_WAYS] != ABSENT && columns.separator != ' ')
            return fail(why, "%s, line %u: add a column 'energy'", file, number);
        if (!strpbrk(line, "0123456789"))
            continue; /* Units, or a rule. */
        if (!has_begun && !infer_columns(&row, &columns))
            continue;
        width = has_begun ? width : row.count;
        has_begun = true;
        failure cause;
        if (row.count > width)
            return fail(why, "%s, line %u: %u fields, where the table has %u", file, number,
                        row.count, width);
        if (!add_row(memory, table, &row, &columns, usual_line, &cause))
            return fail(why, "%s, line %u: %s", file, number, cause.text);
    }
    return table->count || fail(why,
                                "%s has no caches: give a row for each, such as '32K,4,1.0', under "
                                "'size,ways,energy'",
                                file);
}

bool configurations_read(configuration_table *table, const char *file, uint32_t line, failure *why)
{
    *table = (configuration_table){0};
    arena memory = {0};
    char *text = read_text(&memory, file, why);
    bool done = text && read_rows(&memory, table, text, file, line, why);
    arena_free(&memory);
    return done;
}
