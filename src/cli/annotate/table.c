#include "cli/annotate/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "base/short_name.h"
#include "base/text.h"
#include "output/json.h"
#include "output/print.h"

typedef struct {
    const annotation *result;
    const stack_costs *costs;
    annotate_window window;
    bool is_text;
    table rows;
} listing;

static column_type type_of(const cost_column *column)
{
    return column->unit == UNIT_NANOSECONDS ? COLUMN_SECONDS
           : column->unit == UNIT_BYTES     ? COLUMN_BYTES
                                            : COLUMN_COUNT;
}

static double value_of(const cost_column *column, uint64_t cost)
{
    return cost_unit_value(column->unit, (double)cost);
}

static const char *cost_text(arena *memory, const cost_column *column, uint64_t cost)
{
    return table_format_number(memory, type_of(column), value_of(column, cost));
}

static double share_of(const listing *self, const cost_values *part)
{
    return (double)part->of[0] / (double)MAX(self->result->total.of[0], 1);
}

/* Text leaves a cost of 0 blank. */
static void put_cost(listing *self, const char *key, const char *heading, unsigned style,
                     const cost_values *values, size_t index)
{
    const cost_column *column = &self->costs->columns.items[index];
    table_cell cell =
        cell_if(values->of[index] || !self->is_text, value_of(column, values->of[index]));
    cell.is_lower_bound = self->result->lacks_callers && strcmp(key, "total") == 0;
    table_put(&self->rows, key, heading, type_of(column) | style, cell);
}

/* The cost, if it is one of the heap's: only those come with margins. */
static const recording_cost *heap_cost_of(const stack_costs *costs)
{
    const recording_cost *cost = costs->chosen ? costs->chosen->cost : NULL;
    return cost && cost_has_stream(cost, STREAM_HEAP) ? cost : NULL;
}

static void put_margin(listing *self, const char *key, const cost_values *values)
{
    const recording_cost *cost = heap_cost_of(self->costs);
    if (!cost)
        return;
    table_cell cell = cell_if(!cost_is_exact(cost) && (values->of[0] || !self->is_text),
                              cost_margin(cost, values->variance));
    cell.is_margin = true;
    table_put(&self->rows, key, "", type_of(self->costs->columns.items) | COLUMN_DIM, cell);
}

static void put_costs(listing *self, const annotation_line *line)
{
    table_put(&self->rows, "share", "Share", COLUMN_SHARE | COLUMN_HEAT,
              cell_if(line->total.of[0] || !self->is_text, share_of(self, &line->total)));
    put_cost(self, "total", "Total", 0, &line->total, 0);
    put_margin(self, "total_margin", &line->total);
    put_cost(self, "self", "Self", 0, &line->self, 0);
    put_margin(self, "margin", &line->self);
    for (size_t i = 1; i < self->costs->columns.count; i++) {
        const cost_column *column = &self->costs->columns.items[i];
        char *heading = arena_string(&self->rows.memory, column->heading ?: column->name);
        *heading = (char)toupper(*heading);
        put_cost(self, column->name, heading, COLUMN_DIM | COLUMN_SPARE, &line->self, i);
    }
}

static json_t *data_json(const listing *self, const annotation_line *line)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < line->data_count; i++)
        json_array_append_new(
            parts,
            json_pack("{so sf}", "name", table_json_string(line->data[i].name), "self",
                      cost_unit_value(self->costs->columns.items->unit, line->data[i].cost)));
    return parts;
}

/* `gap` is NULL, or the label of a row that stands for several lines. */
static void add_row(listing *self, const annotation_block *block, const annotation_line *line,
                    const char *gap)
{
    table *rows = &self->rows;
    bool is_code = self->result->is_disassembly;
    const char *place =
        is_code && line->file && line->line
            ? arena_format(&rows->memory, "%s:%" PRIu32, text_base_name(line->file), line->line)
            : NULL;
    const char *source = self->is_text && !is_code && !line->line ? "(no line)" : line->text;
    put_costs(self, line);
    table_put(rows, "address", "Address", COLUMN_ADDRESS | COLUMN_DIM,
              is_code && !gap ? cell_address(line->address) : (table_cell){0});
    table_put_text(rows, NULL, "Line", COLUMN_DIM | COLUMN_ELASTIC, place);
    table_put(rows, "line", is_code ? NULL : "Line", COLUMN_ID | COLUMN_DIM,
              cell_if(line->line, line->line));
    table_put_text(rows, "text", is_code ? "Instruction" : "Source", COLUMN_ELASTIC | COLUMN_PROSE,
                   gap ?: source);
    table_put_text(rows, "call", NULL, 0, line->call);
    if (self->result->has_data && !self->is_text)
        table_put(rows, "data", NULL, COLUMN_JSON, cell_json(data_json(self, line)));
    table_put_text(rows, "name", NULL, 0, (line->function ?: block->function)->name);
    table_put_text(rows, "module", NULL, 0, block->function->module);
    table_put_text(rows, "file", NULL, 0, line->file);
    table_put_number(rows, "inlined", NULL, COLUMN_FLAG, block->inlined);
    table_end_row(rows);
}

static void add_remark(listing *self, const annotation_block *block, const annotation_line *line,
                       double share, const char *link, const char *name)
{
    const double noticeable_share = 0.1;
    int indent = line->text ? (int)strspn(line->text, " ") : 0;
    if (share >= noticeable_share)
        add_row(self, block, &(annotation_line){0},
                arena_format(&self->rows.memory, "%*s└ %.0f%% %s %s", indent, "", 100 * share, link,
                             name));
}

/* Text gives a noticeable call of hidden code, and such data, a row of its own under its line. */
static void add_line(listing *self, const annotation_block *block, const annotation_line *line)
{
    add_row(self, block, line, NULL);
    if (!self->is_text || share_of(self, &line->total) < self->window.min_share)
        return;
    if (share_of(self, &line->self) >= self->window.min_share)
        add_remark(self, block, line, (double)line->call_cost / (double)MAX(line->self.of[0], 1),
                   "of Self in", line->call);
    for (size_t i = 0; i < line->data_count; i++)
        add_remark(self, block, line, line->data[i].cost / (double)MAX(line->total.of[0], 1),
                   "at accesses to", line->data[i].name);
}

static void add_gap(listing *self, const annotation_block *block, size_t start, size_t end)
{
    annotation_line sum = {0};
    for (size_t i = start; i < end; i++) {
        cost_values_add(&sum.self, &block->lines.items[i].self);
        /* A file's lines call each other, so their totals do not add up. */
        if (!self->result->is_of_file)
            cost_values_add(&sum.total, &block->lines.items[i].total);
    }
    add_row(self, block, &sum, arena_format(&self->rows.memory, "(%zu more)", end - start));
}

static int compare_descending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return COMPARE(b, a);
}

/* In a file that does its own work, the callers' lines would push the guilty ones out. */
static double rank_of(const annotation *result, const annotation_line *line)
{
    bool by_self = result->is_of_file && 2 * result->self.of[0] >= result->total.of[0];
    return (double)(by_self ? line->self : line->total).of[0];
}

/* Flags the `limit` costliest lines of all blocks, in listing order. Ties go to the earlier
 * line. */
static const bool *choose_costliest(arena *memory, const annotation *result, uint64_t limit)
{
    ARRAY(double) sorted = {0};
    array_each(block, &result->blocks)
        array_each(line, &block->lines)
            array_push(&sorted, rank_of(result, line));
    array_sort(&sorted, compare_descending);
    bool *chosen = arena_allocate(memory, sorted.count, sizeof *chosen), *next = chosen;
    size_t count = MIN(limit, sorted.count), equals = 0;
    double least = count ? sorted.items[count - 1] : 0;
    for (size_t i = 0; i < count; i++)
        equals += sorted.items[i] == least && least > 0;
    array_each(block, &result->blocks) {
        array_each(line, &block->lines) {
            bool is_equal = rank_of(result, line) == least && equals;
            equals -= is_equal;
            *next++ = is_equal || rank_of(result, line) > least;
        }
    }
    array_free(&sorted);
    return chosen;
}

/* The hottest line is always shown, and so is the start of source. */
static bool *choose_lines(listing *self, const annotation_block *block)
{
    enum { SHORTEST_GAP = 3 }; /* Folding fewer lines into a row would save at most one. */
    const annotation_line *lines = block->lines.items;
    size_t count = block->lines.count, context = MIN(self->window.context, count), reach = 0;
    double least = 0;
    array_each(line, &block->lines)
        least = MAX(least, share_of(self, &line->total));
    least = MIN(least, self->window.min_share);

    bool *shown = arena_allocate(&self->rows.memory, count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        bool is_start = i == 0 && self->is_text && !self->result->is_disassembly;
        if (!is_start && (!lines[i].total.of[0] || share_of(self, &lines[i].total) < least))
            continue;
        size_t from = i - MIN(i, context);
        for (from = from < reach + SHORTEST_GAP ? reach : from; from < MIN(i + context + 1, count);
             from++)
            shown[from] = true;
        reach = from;
    }
    return shown;
}

static void add_block(listing *self, const annotation_block *block)
{
    const bool *shown = choose_lines(self, block);
    if (self->window.limit) {
        shown = choose_costliest(&self->rows.memory, self->result, self->window.limit);
        for (const annotation_block *before = self->result->blocks.items; before < block; before++)
            shown += before->lines.count;
    }
    for (size_t start = 0, end; start < block->lines.count; start = end) {
        for (end = start + 1; !shown[start] && end < block->lines.count && !shown[end];)
            end++;
        if (shown[start])
            add_line(self, block, &block->lines.items[start]);
        else if (self->is_text)
            add_gap(self, block, start, end);
    }
}

static const char *subject_of(const annotation *result, arena *memory)
{
    const char *file = result->blocks.items[0].first.frame->file;
    return result->is_of_file && file ? text_base_name(file)
                                      : short_name_plain(memory, result->function->name);
}

static void print_heading(const annotation *result, const stack_costs *costs, arena *memory)
{
    const cost_column *column = costs->columns.items;
    double percent = 100 / (double)MAX(costs->total.of[0], 1);
    const char *name = column->basis
                           ? arena_format(memory, "%s, %s", column->heading, column->basis)
                           : column->name;
    const recording_cost *heap = heap_cost_of(costs);
    if (heap)
        name = arena_format(memory, "%s, %s", heap->meaning,
                            cost_is_exact(heap) ? "counted" : "sampled");
    print_prose("%s in %s\n%s: %s self (%.1f%% of the run), %s%s total (%.1f%%)",
                subject_of(result, memory), result->function->module, name,
                cost_text(memory, column, result->self.of[0]), (double)result->self.of[0] * percent,
                result->lacks_callers ? "≥" : "", cost_text(memory, column, result->total.of[0]),
                (double)result->total.of[0] * percent);
    if (costs->caches)
        print_prose("Accesses are counted, and misses simulated: %s", costs->caches);
}

static void print_title(const annotation *result, const annotation_block *block, arena *memory)
{
    const char *title = block->file ?: result->is_disassembly ? "Disassembly" : "No source file";
    bool is_of_function = !result->is_of_file || result->is_disassembly;
    if (is_of_function && (block->inlined || block->function != result->function))
        title = arena_format(memory, "%s: %s%s", title,
                             short_name_folded(memory, block->function->name),
                             block->inlined ? ", inlined" : "");
    else if (result->is_disassembly &&
             block->first.frame->function != code_names_outermost(block->first.place->code))
        title = arena_format(memory, "%s: inlined into %s", title,
                             code_names_outermost(block->first.place->code)->name);
    print_line("\n%s", title);
}

void annotate_print_text(const annotation *result, const stack_costs *costs, annotate_window window)
{
    arena memory = {0};
    size_t left_out = 0;
    print_heading(result, costs, &memory);
    array_each(block, &result->blocks) {
        listing self = {result, costs, window, .is_text = true};
        /* Templates inline through many layers that cost nothing themselves. */
        double share = share_of(&self, block->inlined ? &block->self : &block->total);
        if (block > result->blocks.items && share < window.min_share) {
            left_out++;
            continue;
        }
        print_title(result, block, &memory);
        add_block(&self, block);
        print_table(&self.rows);
        table_free(&self.rows);
    }
    print_blank();
    if (left_out)
        print_line("Note: %zu more part%s below %g%%: see --min-share", left_out,
                   left_out == 1 ? " is" : "s are", window.min_share * 100);
    print_notes(&result->notes);
    arena_free(&memory);
}

void annotate_print_json(const annotation *result, const stack_costs *costs, annotate_window window,
                         json_t *head)
{
    const cost_column *column = costs->columns.items;
    json_put_text(head, "name",
                  result->is_of_file ? result->blocks.items[0].first.frame->file ?: ""
                                     : result->function->name);
    json_put_text(head, "module", result->function->module);
    json_put_number(head, "self", value_of(column, result->self.of[0]));
    json_put_number(head, "total", value_of(column, result->total.of[0]));
    json_put_text(head, "view", result->is_disassembly ? "disassembly" : "source");
    json_put_texts(head, "notes", &result->notes);

    listing self = {result, costs, window, .is_text = false};
    array_each(block, &result->blocks)
        add_block(&self, block);
    json_print_table(head, "rows", &self.rows);
    table_free(&self.rows);
}
