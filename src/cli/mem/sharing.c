/* sect-mem sharing: the cache lines that threads share, truly or falsely. */
#include "analysis/memory/contention.h"

#include <inttypes.h>

#include "base/macros.h"
#include "cli/common/prose.h"
#include "cli/mem/commands.h"
#include "cli/mem/memory_table.h"
#include "cli/mem/question.h"
#include "output/width.h"

enum { DRAWN_LINES = 2, DRAWN_USES = 6 };

typedef struct {
    question_options shared;
    uint64_t line;
} sharing_options;

#define AT(field) offsetof(sharing_options, field)

static const flag flags[] = {
    LINE_FLAG(AT(line)),
    TRACE_FILTER_FLAGS(AT(shared.trace)),
    OUTPUT_FLAGS(AT(shared.output)),
    TRACE_NAME_FLAGS(AT(shared.trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Shows the fields whose cache lines other threads write to. Sharing is false when\n"
        "they write other bytes of the line, and padding then ends it.\n",
    .examples = "sect-mem sharing\n"
                "sect-mem sharing app.trace --phase solve --line 128\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

enum { NAME, CONTENDED, KIND, LINES, SCOPE, LABEL, WRITER, PID, ADDRESS, USES, COLUMN_TOTAL };

static const table_column columns[COLUMN_TOTAL] = {
    [NAME] = {"name", NULL, COLUMN_TEXT, 0},
    [CONTENDED] = {"contended", "At most", COLUMN_COUNT, 0},
    [KIND] = {"kind", "Sharing", COLUMN_TEXT, 0},
    [LINES] = {"lines", "Lines", COLUMN_COUNT, 0},
    [SCOPE] = {"scope", "Scope", COLUMN_TEXT, COLUMN_DIM},
    [LABEL] = {NULL, "Field", COLUMN_TEXT, COLUMN_ELASTIC},
    [WRITER] = {"others_write", "Other threads write", COLUMN_TEXT, COLUMN_ELASTIC},
    [PID] = {"pid", NULL, COLUMN_ID, 0},
    [ADDRESS] = {"address", NULL, COLUMN_ADDRESS, 0},
    [USES] = {"uses", NULL, COLUMN_JSON, 0},
};

static json_t *ranges_json(byte_mask bytes)
{
    json_t *list = json_array();
    for (int start = 0, end = 0; start < CONTENTION_MAX_LINE; start = end + 1) {
        for (end = start; end < CONTENTION_MAX_LINE && (bytes >> end & 1);)
            end++;
        if (end > start)
            json_array_append_new(list, json_pack("[i, i]", start, end));
    }
    return list;
}

static json_t *uses_json(const variables *data, const contention_row *row)
{
    json_t *list = json_array();
    array_each(use, &row->uses)
        json_array_append_new(
            list, json_pack("{s:i, s:o, s:I, s:I, s:o, s:o}", "tid", use->tid, "name",
                            table_json_string(variables_field_at(data, use->field)->name), "reads",
                            (json_int_t)use->reads, "writes", (json_int_t)use->writes, "touched",
                            ranges_json(use->touched), "written", ranges_json(use->written)));
    return list;
}

static void add_row(table *out, const variables *data, const contention_row *row)
{
    table_cell *cells = table_add_row(out);
    cells[NAME] = cell_text(row->field->name);
    cells[CONTENDED] = cell_count(row->contended);
    cells[KIND] = cell_text(row->is_false ? "false" : "true");
    cells[LINES] = cell_count(row->lines);
    cells[SCOPE] = cell_text(variables_scope_name(row->field->variable->scope));
    cells[LABEL] =
        cell_text(memory_table_label(&out->memory, row->field->variable, row->field->name));
    cells[WRITER] = cell_text(row->writer->name);
    cells[PID] = cell_number(row->process->pid);
    cells[ADDRESS] = cell_address(row->address);
    cells[USES] = cell_json(uses_json(data, row));
}

static const char *describe_use(arena *memory, const variables *data, const contention_use *use)
{
    return arena_format(memory, "%s  %s", table_count_text(memory, use->reads + use->writes),
                        table_printable(memory, variables_field_at(data, use->field)->name));
}

/* Where the terminal has no room for a use's description after its marks, it goes under them. */
static void draw_line(arena *memory, const variables *data, const contention_row *row,
                      uint32_t size)
{
    enum { MARGIN = 11, GAP = 2 };
    size_t count = MIN(row->uses.count, DRAWN_USES), width = table_style_for(stdout).width;
    bool is_narrow = false;
    for (size_t i = 0; width && i < count; i++)
        is_narrow |=
            MARGIN + size + GAP + width_of(describe_use(memory, data, &row->uses.items[i])) > width;

    printf("\nThe line at 0x%" PRIx64 ", a mark for each byte (r read, W written):\n",
           row->address);
    for (const contention_use *use = row->uses.items; use < row->uses.items + count; use++) {
        printf("%*d%*s", MARGIN - GAP, use->tid, GAP, "");
        for (uint32_t byte = 0; byte < size; byte++)
            putchar(use->written >> byte & 1 ? 'W' : use->touched >> byte & 1 ? 'r' : '.');
        printf("%s%*s%s\n", is_narrow ? "\n" : "", is_narrow ? MARGIN : GAP, "",
               describe_use(memory, data, use));
    }
    if (row->uses.count > count)
        printf("  ... and %zu more\n", row->uses.count - count);
}

static void print_conclusion(arena *memory, const variables *data, const contention_profile *result)
{
    if (!result->rows.count)
        puts(result->has_threads ? "No thread writes to a line that another uses."
                                 : "No process had a second thread.");
    const contention_row *rows = result->rows.items;
    for (size_t i = 0, drawn = 0; i < result->rows.count && drawn < DRAWN_LINES; i++) {
        if (rows[i].contended * 100 < rows[0].contended ||
            (i && rows[i].address == rows[0].address))
            continue;
        draw_line(memory, data, &rows[i], result->line);
        drawn++;
    }
    if (result->rows.count && rows[0].is_false)
        prose_print(
            "\nTo end false sharing, give each thread's data a line of its own: alignas(%u).",
            result->line);
}

/* Leads to the lines of source that use the worst row's variable. */
static void print_next_step(const sharing_options *options, const trace_input *opened,
                            const contention_profile *result)
{
    question_options next = options->shared;
    if (result->rows.count)
        next.trace.variable = result->rows.items[0].field->variable->name;
    question_print_next("report", result->rows.count ? "--by line --sort accesses" : NULL, opened,
                        &next);
}

static void print_result(const sharing_options *options, trace_input *opened,
                         const contention_profile *result)
{
    const output_options *output = &options->shared.output;
    trace_input_print_warnings(opened);
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(result->rows.count, output_limit(output)); i++)
        add_row(&rows, opened->source.data, &result->rows.items[i]);

    json_t *head = trace_input_json(opened);
    json_object_update_new(
        head, json_pack("{s:s, s:i}", "accesses", "counted", "line", (int)result->line));
    if (output_is_text(output)) {
        puts(trace_input_command(&rows.memory, opened));
        prose_print("Counted: how many accesses could at most find their %u-byte line taken by "
                    "another thread's write\n",
                    result->line);
    }
    output_print(output, &rows, result->rows.count, head);
    if (output_is_text(output)) {
        print_conclusion(&rows.memory, opened->source.data, result);
        print_next_step(options, opened, result);
    }
    table_free(&rows);
}

static bool prepare(void *context, trace_naming *naming, failure *why)
{
    sharing_options *options = context;
    *naming = NAME_FIELDS;
    return cache_flags_read_line(&options->line, CONTENTION_MAX_LINE, why);
}

static bool answer(const void *context, trace_input *opened, failure *why)
{
    const sharing_options *options = context;
    contention_profile result;
    bool done = contention_build(&result, &opened->source, (uint32_t)options->line, why);
    if (done)
        print_result(options, opened, &result);
    contention_free(&result);
    return done;
}

int mem_sharing_command(int argc, char **argv)
{
    sharing_options options = {.shared = QUESTION_DEFAULTS, .line = NOT_GIVEN};
    return question_ask(&(question){&syntax, prepare, answer}, argc, argv, &options.shared);
}
