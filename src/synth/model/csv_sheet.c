#include "synth/model/csv_sheet.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/csv_row.h"
#include "base/macros.h"
#include "base/spelling.h"
#include "synth/model/model_file.h"

/* The search for a header stops after MAX_TITLE_LINES, so a wrong file is refused at once. A
 * one-line warning has room for MAX_NAMED_COLUMNS. */
enum { MAX_TITLE_LINES = 100, MAX_NAMED_COLUMNS = 5 };

const char *csv_field_name(unsigned field)
{
    return field == FIELD_TIME      ? "time"
           : field == FIELD_THREADS ? "threads"
           : field == FIELD_CORE    ? "core"
                                    : metrics[field].name;
}

quantity csv_field_quantity(unsigned field)
{
    return field == FIELD_TIME      ? quantity_of_seconds
           : field == FIELD_THREADS ? quantity_of_threads
           : field == FIELD_CORE    ? quantity_of_core
                                    : quantity_of_metric(field);
}

/* What follows `name` in a heading that starts with it, in any case and with any word breaks. */
static const char *after_name(const char *heading, const char *name)
{
    for (; *name; name++, heading++)
        if (tolower((unsigned char)*heading) != *name &&
            !(*name == '_' && (*heading == ' ' || *heading == '-')))
            return NULL;
    return isalnum((unsigned char)*heading) ? NULL : heading;
}

/* Of " (MB)", "_ms" or "/s". NAN if that is no unit of the field's. */
static double heading_unit(unsigned field, const char *rest)
{
    static const struct {
        quantity_kind kind;
        const char *word;
        double unit;
    } words[] = {
        {IN_CORES, "cores", 1},       {IN_CORES, "percent", 0.01}, {IN_BYTES, "bytes", 1},
        {IN_SECONDS, "seconds", 1},   {IN_SECONDS, "sec", 1},      {IN_SECONDS, "utc", 0},
        {IN_SECONDS, "days", 86400},  {IN_NUMBER, "/s", 1},        {IN_NUMBER, "1/s", 1},
        {IN_NUMBER, "per second", 1},
    };
    char word[16] = "";
    rest += strspn(rest, " _([");
    size_t length = strcspn(rest, ")]");
    if (length >= sizeof word || rest[length + strspn(rest + length, ")]")])
        return NAN;
    memcpy(word, rest, length);
    quantity_kind kind = csv_field_quantity(field).kind;
    if (kind == IN_BYTES && field != METRIC_RSS && length >= 2 &&
        !strcasecmp(word + length - 2, "/s"))
        word[length - 2] = '\0';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].kind == kind && !strcasecmp(word, words[i].word))
            return words[i].unit;
    return *word ? quantity_unit(kind, word) : 0;
}

/* FIELD_COUNT if it names none. */
static unsigned field_of_heading(const char *heading, double *unit)
{
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        const char *rest = after_name(heading, csv_field_name(field));
        if (!rest && field == FIELD_TIME)
            rest = after_name(heading, "timestamp");
        if (rest && !isnan(*unit = heading_unit(field, rest)))
            return field;
    }
    return FIELD_COUNT;
}

/* 3 for a header, and less for a row that has only part of one. */
static unsigned likeness_to_header(const csv_row *row)
{
    unsigned likeness = 0;
    for (size_t column = 0; column < row->offsets.count; column++) {
        double unit;
        unsigned field = field_of_heading(csv_row_cell(row, column), &unit);
        likeness |= field == FIELD_TIME ? 2 : field < METRIC_COUNT;
    }
    return likeness;
}

static const char *metric_names(arena *memory)
{
    const char *names = metrics[0].name;
    for (metric_id id = 1; id < METRIC_COUNT; id++)
        names = arena_format(memory, "%s, %s", names, metrics[id].name);
    return names;
}

/* A title may well say "CPU time", so a row that only spaces separate is the last resort. */
static bool find_header(csv_sheet *sheet, csv_row *row)
{
    input_text *input = &sheet->input;
    const char *best = input->text;
    unsigned most = 0;
    for (const char *separator = ",;\t| "; *separator; separator++) {
        const char *line = input->text;
        for (unsigned count = 0; count <= MAX_TITLE_LINES && *line; count++) {
            line += *line == '#';
            unsigned likeness = csv_row_read(row, line, *separator) ? 0 : likeness_to_header(row);
            if (likeness > most) {
                most = likeness;
                best = line;
                sheet->separator = *separator;
            }
            if (most == 3)
                return true;
            line += strcspn(line, "\n");
            line += strspn(line, "\n");
        }
    }
    if (*input->text == '{')
        return input_refuse(
            input, input->text,
            "this is JSON and not CSV: a load model is a file that starts {\"format\": \"%s\"",
            MODEL_FORMAT);
    if (most == 2)
        return input_refuse(input, best, "no column is a metric: name one of %s",
                            metric_names(&input->memory));
    if (most == 1)
        return input_refuse(input, best, "no column is \"time\": add one, with each slice's start");
    return input_refuse(
        input, best, "this is not a CSV of targets: start it with a header such as time,cpu,rss");
}

static void note_ignored(csv_sheet *sheet, const char *heading, size_t count)
{
    arena *memory = &sheet->input.memory;
    if (count == MAX_NAMED_COLUMNS)
        sheet->ignored = arena_format(memory, "%s and more", sheet->ignored);
    if (count >= MAX_NAMED_COLUMNS)
        return;
    spelling guess = {.typed = heading};
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        spelling_offer(&guess, csv_field_name(field));
    sheet->ignored = arena_format(
        memory, "%s\"%s\"%s",
        count ? arena_format(memory, "%s, ", sheet->ignored) : "unknown columns are ignored: ",
        input_excerpt(&sheet->input, heading),
        guess.best ? arena_format(memory, " (did you mean \"%s\"?)", guess.best) : "");
}

static bool read_header(csv_sheet *sheet, const csv_row *header)
{
    sheet->header = header->start;
    size_t ignored = 0;
    for (size_t column = 0; column < header->offsets.count; column++) {
        const char *heading = csv_row_cell(header, column);
        double unit = 0;
        unsigned field = field_of_heading(heading, &unit);
        if (field == FIELD_COUNT) {
            if (*heading)
                note_ignored(sheet, heading, ignored++);
        } else if (sheet->fields[field].is_present) {
            return input_refuse(&sheet->input, header->start,
                                "two columns are \"%s\": remove or rename one",
                                csv_field_name(field));
        } else {
            sheet->fields[field] = (typeof(*sheet->fields)){true, column, unit};
        }
    }
    return true;
}

static bool means_empty(const char *cell)
{
    static const char *const words[] = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(cell, words[i]))
            return true;
    return false;
}

static bool keep_row(csv_sheet *sheet, const csv_row *row, const csv_row *header)
{
    input_text *input = &sheet->input;
    if (row->offsets.count > header->offsets.count && csv_row_width(row) > csv_row_width(header))
        return input_refuse(input, row->start,
                            "this row has %zu cells and the header %zu: remove the rest, or put "
                            "quotes around a number that holds a '%c'",
                            csv_row_width(row), csv_row_width(header), sheet->separator);
    if (sheet->rows.count == MODEL_MAX_SLICES)
        return input_refuse(input, row->start, "a load has at most %d slices: join or remove rows",
                            MODEL_MAX_SLICES);
    sheet_row *kept = array_push(&sheet->rows, (sheet_row){.start = row->start});
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        const char *cell = csv_row_cell(row, sheet->fields[field].column);
        if (sheet->fields[field].is_present && !means_empty(cell))
            kept->cells[field] = arena_string(&input->memory, cell);
    }
    return true;
}

/* Whether a row repeats the header, as where two exports were joined. */
static bool repeats(const csv_row *row, const csv_row *header)
{
    return row->bytes.count == header->bytes.count &&
           !memcmp(row->bytes.items, header->bytes.items, row->bytes.count);
}

static bool read_rows(csv_sheet *sheet, const csv_row *header)
{
    csv_row row = {.next = header->next};
    bool is_read = true;
    while (is_read && *row.next) {
        /* A comment, and not a spreadsheet's #REF! or #####. */
        if (*row.next == '#' && !isupper((unsigned char)row.next[1]) && row.next[1] != '#') {
            row.next += strcspn(row.next, "\n");
            continue;
        }
        const char *fault = csv_row_read(&row, row.next, sheet->separator);
        if (fault)
            is_read = input_refuse(&sheet->input, row.start, "%s", fault);
        else if (csv_row_width(&row) && !repeats(&row, header))
            is_read = keep_row(sheet, &row, header);
    }
    csv_row_free(&row);
    return is_read &&
           (sheet->rows.count || input_refuse(&sheet->input, header->start,
                                              "no rows follow the header: add one for each slice"));
}

bool csv_sheet_read(csv_sheet *sheet)
{
    csv_row header = {0};
    bool is_read =
        find_header(sheet, &header) && read_header(sheet, &header) && read_rows(sheet, &header);
    csv_row_free(&header);
    return is_read;
}

void csv_sheet_free(csv_sheet *sheet)
{
    array_free(&sheet->rows);
    arena_free(&sheet->input.memory);
}
