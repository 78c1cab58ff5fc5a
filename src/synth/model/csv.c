#include "synth/model/csv.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "output/table.h"
#include "synth/model/cores.h"
#include "synth/model/csv_number.h"
#include "synth/model/csv_sheet.h"
#include "synth/model/csv_time.h"

typedef struct {
    csv_sheet sheet;
    decimal_marks mark; /* What the file's numbers show; 0 or both if that settles nothing. */
    text warning;
} reader;

static void warn(reader *self, const char *sentence)
{
    bool is_first = !self->warning.length;
    text_add(&self->warning, is_first ? self->sheet.input.name : "");
    text_add(&self->warning, is_first ? ": " : "; ");
    text_add(&self->warning, sentence);
}

static bool refuse_cell(reader *self, const sheet_row *row, unsigned field, const char *fault)
{
    input_text *input = &self->sheet.input;
    return input_refuse(input, row->start, "\"%s\" in column %s %s",
                        input_excerpt(input, row->cells[field] ?: ""), csv_field_name(field),
                        fault);
}

/* Numbers */

static decimal_marks find_decimal_mark(const csv_sheet *sheet)
{
    decimal_marks seen = 0;
    array_each(row, &sheet->rows) {
        for (unsigned field = 0; field < FIELD_COUNT; field++) {
            decimal_marks marks = row->cells[field] ? csv_number_marks(row->cells[field]) : 0;
            seen |= marks == DECIMAL_EITHER ? 0 : marks;
        }
    }
    return seen;
}

/* The decimal mark to read a cell with, or 0 if that is ambiguous. */
static decimal_marks mark_for(const reader *self, const char *cell)
{
    decimal_marks marks = csv_number_marks(cell);
    if (marks != DECIMAL_EITHER)
        return marks ?: DECIMAL_POINT;
    if (!strpbrk(cell, ".,"))
        return DECIMAL_POINT;
    if (self->mark)
        return self->mark == DECIMAL_EITHER ? 0 : self->mark;
    /* Where the point groups digits, commas do not separate cells. */
    return self->sheet.separator == ',' && !strchr(cell, ',') ? DECIMAL_POINT : 0;
}

/* Gives NAN for what is no number with a unit of the field's. */
static bool read_number(reader *self, const sheet_row *row, unsigned field, long double *value)
{
    decimal_marks mark = mark_for(self, row->cells[field]);
    if (!mark)
        return refuse_cell(self, row, field,
                           "could hold decimals or thousands: add a 0 to decimals, or remove the "
                           "mark from thousands");
    const char *unit = csv_number_read(row->cells[field], mark, value);
    if (!unit)
        *value = NAN;
    else if (*unit)
        *value *= quantity_unit(csv_field_quantity(field).kind, unit);
    else
        *value *= self->sheet.fields[field].unit ?: 1;
    return true;
}

/* Leaves `result` as it is where the cell is empty. */
static bool read_value(reader *self, const sheet_row *row, unsigned field, double *result)
{
    long double value = NAN;
    if (!row->cells[field])
        return true;
    if (!read_number(self, row, field, &value))
        return false;
    *result = (double)value;
    quantity range = csv_field_quantity(field);
    arena *memory = &self->sheet.input.memory;
    return quantity_allows(range, *result) ||
           refuse_cell(self, row, field,
                       arena_format(memory, "is %s: give %s",
                                    isnan(value) ? "not understood" : "out of range",
                                    quantity_describe(memory, range)));
}

static bool read_slice(reader *self, const sheet_row *row, model_slice *slice)
{
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (!read_value(self, row, id, &slice->targets.of[id]))
            return false;
    slice->has_core = row->cells[FIELD_CORE];
    double threads = quantity_default_threads(slice), core = 0;
    if (!read_value(self, row, FIELD_THREADS, &threads) ||
        !read_value(self, row, FIELD_CORE, &core))
        return false;
    slice->core = (unsigned)core;
    slice->threads = (unsigned)threads;
    failure conflict;
    return quantity_find_conflict(slice, &conflict) == METRIC_COUNT ||
           input_refuse(&self->sheet.input, row->start, "%s", conflict.text);
}

/* Times */

static bool read_starts(reader *self, bool is_day_first, long double *starts)
{
    time_form first = TIME_UNKNOWN;
    array_each(row, &self->sheet.rows) {
        const char *cell = row->cells[FIELD_TIME];
        time_form form = cell ? csv_time_read(cell, is_day_first, starts) : TIME_UNKNOWN;
        if (cell && !form) {
            if (!read_number(self, row, FIELD_TIME, starts))
                return false;
            form = isfinite(*starts) ? TIME_NUMBER : TIME_UNKNOWN;
        }
        if (!form)
            return refuse_cell(self, row, FIELD_TIME,
                               "is not a time: give seconds, h:mm:ss or 2024-12-31T23:59:59, or "
                               "remove the row");
        first = first ?: form;
        if (form != first)
            return refuse_cell(self, row, FIELD_TIME,
                               "is not written like the first: write all times in one way");
        starts++;
    }
    return true;
}

/* 3/1/2024 is read in both ways, and refused only if both are possible and the slices differ. */
static bool read_unambiguous_starts(reader *self, long double *starts)
{
    size_t count = self->sheet.rows.count;
    if (!read_starts(self, true, starts))
        return read_starts(self, false, starts);
    long double *other = arena_allocate(&self->sheet.input.memory, count, sizeof *other);
    if (!read_starts(self, false, other))
        return true;
    for (size_t i = 1; i < count; i++)
        if (fabsl((starts[i] - starts[0]) - (other[i] - other[0])) > 1)
            return refuse_cell(self, &self->sheet.rows.items[i], FIELD_TIME,
                               "could start with the day or the month: write it as 2024-12-31");
    return true;
}

/* Monitoring systems count from 1970, and the size of a recent date shows the unit. */
static long double unit_of_epoch(reader *self, long double first)
{
    static const char *const names[] = {"milli", "micro", "nano"};
    if (!self->sheet.fields[FIELD_TIME].unit && first >= 4e4 && first < 6e4 &&
        !strchr(self->sheet.rows.items->cells[FIELD_TIME], ':'))
        warn(self, "times are taken as seconds: if they are a spreadsheet's dates, name the column "
                   "\"time (days)\"");
    long double unit = 1;
    for (size_t i = 0; i < 3 && !self->sheet.fields[FIELD_TIME].unit; i++) {
        unit /= 1000;
        if (first * unit >= 1e9 && first * unit < 4e9) {
            warn(self, arena_format(&self->sheet.input.memory,
                                    "times are taken as %sseconds since 1970", names[i]));
            return unit;
        }
    }
    return 1;
}

/* Also puts the oldest slice first. */
static bool read_lengths(reader *self, model_slice *slices)
{
    size_t count = self->sheet.rows.count;
    long double *starts = arena_allocate(&self->sheet.input.memory, count, sizeof *starts);
    if (!read_unambiguous_starts(self, starts))
        return false;
    long double unit = unit_of_epoch(self, starts[0]), total = 0;
    size_t falls = 0;
    for (size_t i = 1; i < count; i++)
        falls += starts[i] < starts[i - 1];
    bool is_newest_first = falls * 2 >= count;
    slices[0].seconds = 1;
    for (size_t i = 1; i < count; i++) {
        long double gap = (starts[i] - starts[i - 1]) * (is_newest_first ? -unit : unit);
        double seconds = (double)(roundl(gap * 1e9L) / 1e9L);
        const sheet_row *row = &self->sheet.rows.items[i];
        if (seconds <= 0)
            return refuse_cell(self, row, FIELD_TIME,
                               seconds ? "is out of order: sort the rows, and give dates if they "
                                         "pass midnight"
                                       : "is the time of the row before: keep one row for each "
                                         "time, or show more of its digits");
        bool is_beside_last = i == (is_newest_first ? 1 : count - 1);
        if ((total += seconds * (1 + is_beside_last)) > MAX_SECONDS)
            return refuse_cell(self, row, FIELD_TIME,
                               "makes the load longer than 1e+09 seconds: check its unit");
        slices[is_newest_first ? i : i - 1].seconds = seconds;
        if (is_beside_last)
            slices[is_newest_first ? 0 : i].seconds = seconds;
    }
    for (size_t i = 0; is_newest_first && i < count / 2; i++) {
        model_slice newer = slices[i];
        slices[i] = slices[count - 1 - i];
        slices[count - 1 - i] = newer;
    }
    return true;
}

/* Cores */

typedef struct {
    sheet_row *row;
    model_slice *slice;
} core_row;

static int compare_core_rows(const void *left, const void *right)
{
    const core_row *a = left, *b = right;
    return COMPARE(a->slice->core, b->slice->core) ?: COMPARE(a->row, b->row);
}

/* Reads the times of one core's rows as if they were the whole file. */
static bool read_one_core(const reader *whole, const core_row *rows, size_t count,
                          model_slice *slices, input_text *input)
{
    char warned_already[1];
    reader part = {whole->sheet, whole->mark, TEXT_IN(warned_already)};
    part.sheet.input = *input;
    part.sheet.rows = (typeof(part.sheet.rows)){0};
    for (size_t i = 0; i < count; i++) {
        array_push(&part.sheet.rows, *rows[i].row);
        slices[i] = *rows[i].slice;
    }
    bool is_read = read_lengths(&part, slices);
    *input = part.sheet.input;
    array_free(&part.sheet.rows);
    return is_read;
}

/* The rows may be sorted by time or by core. The model's slices are by time, and then by core. */
static bool read_cores(reader *self, load_model *model)
{
    input_text *input = &self->sheet.input;
    size_t total = model->slices.count, each = 1;
    core_row *rows = arena_allocate(&input->memory, total, sizeof *rows);
    model_slice *by_core = arena_allocate(&input->memory, total, sizeof *by_core);
    for (size_t i = 0; i < total; i++)
        rows[i] = (core_row){&self->sheet.rows.items[i], &model->slices.items[i]};
    qsort(rows, total, sizeof *rows, compare_core_rows);
    while (each < total && rows[each].slice->core == rows->slice->core)
        each++;
    for (size_t first = 0, end; first < total; first = end) {
        for (end = first; end < total && rows[end].slice->core == rows[first].slice->core;)
            end++;
        if (end - first != each)
            return input_refuse(input, rows[first].row->start,
                                "cores %u and %u have %zu and %zu rows: give every core the same "
                                "times",
                                rows->slice->core, rows[first].slice->core, each, end - first);
        if (!read_one_core(self, rows + first, each, by_core + first, input))
            return false;
    }
    size_t count = total / each;
    failure fault;
    for (size_t i = model->slices.count = 0; i < total; i++) {
        size_t index = i % count * each + i / count;
        if (!cores_allow(model, (unsigned)count, &by_core[index], &fault))
            return input_refuse(input, rows[index].row->start, "%s", fault.text);
        array_push(&model->slices, by_core[index]);
    }
    return true;
}

/* The whole file */

static void warn_of_empty_cells(reader *self)
{
    size_t count = 0;
    array_each(row, &self->sheet.rows)
        for (metric_id id = 0; id < METRIC_COUNT; id++)
            count += self->sheet.fields[id].is_present && !row->cells[id];
    arena *memory = &self->sheet.input.memory;
    if (count)
        warn(self, arena_format(memory, "%s: an empty cell sets no target, so write 0 for none",
                                table_counted(memory, count, "missing value")));
}

static bool read_model(reader *self, load_model *model)
{
    if (self->sheet.ignored)
        warn(self, self->sheet.ignored);
    self->mark = find_decimal_mark(&self->sheet);
    array_each(row, &self->sheet.rows)
        if (!read_slice(self, row, array_push(&model->slices, model_empty_slice())))
            return false;
    if (!model_metrics(model))
        return input_refuse(&self->sheet.input, self->sheet.header,
                            "the metrics' columns are empty: fill in the targets");
    warn_of_empty_cells(self);
    cache_setup_of_machine(&model->caches);
    return self->sheet.fields[FIELD_CORE].is_present ? read_cores(self, model)
                                                     : read_lengths(self, model->slices.items);
}

bool csv_parse_targets(load_model *model, const char *name, const char *bytes, size_t size,
                       failure *warning, failure *why)
{
    *model = (load_model){.source = SOURCE_CSV, .meter = METER_OS};
    reader self = {.warning = TEXT_IN(warning->text)};
    bool is_read = input_text_open(&self.sheet.input, name, bytes, size, why) &&
                   csv_sheet_read(&self.sheet) && read_model(&self, model);
    csv_sheet_free(&self.sheet);
    if (!is_read) {
        model_free(model);
        *warning->text = '\0';
    }
    return is_read;
}

bool csv_read_targets(load_model *model, const char *path, failure *warning, failure *why)
{
    *model = (load_model){0};
    *warning->text = '\0';
    input_bytes bytes = {0};
    bool is_read = input_read(&bytes, path, why) &&
                   csv_parse_targets(model, path, bytes.items, bytes.count, warning, why);
    array_free(&bytes);
    return is_read;
}
