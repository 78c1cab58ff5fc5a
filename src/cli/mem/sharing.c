/* sect-mem sharing: the cache lines that threads share, truly or falsely. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/memory/contention.h"
#include "base/macros.h"
#include "cli/mem/commands.h"
#include "cli/mem/question.h"
#include "cli/mem/report_table.h"
#include "output/json.h"
#include "output/print.h"
#include "output/width.h"

enum { DRAWN_LINES = 2, DRAWN_USES = 6 }; /* With the table, they fit on a screen. */

typedef struct {
    question asked;
    uint64_t line;
} sharing_options;

#define AT(field) offsetof(sharing_options, field)

static const flag flags[] = {
    LINE_FLAG(AT(line)),
    TRACE_FILTER_FLAGS(AT(asked.trace)),
    OUTPUT_FLAGS(AT(asked.output)),
    TRACE_NAME_FLAGS(AT(asked.trace)),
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

static void add_row(table *rows, const variables *data, const contention_row *row)
{
    const variables_field *field = row->field;
    table_put_text(rows, "name", NULL, 0, field->name);
    table_put_number(rows, "contended", "At most", COLUMN_COUNT, row->contended);
    table_put_text(rows, "kind", "Sharing", 0, row->is_false ? "false" : "true");
    table_put_number(rows, "lines", "Lines", COLUMN_COUNT, row->lines);
    table_put_text(rows, "scope", "Scope", COLUMN_DIM,
                   variables_scope_name(field->variable->scope));
    table_put_text(rows, NULL, "Field", COLUMN_ELASTIC,
                   report_table_label(&rows->memory, field->variable, field->name));
    table_put_text(rows, "others_write", "Other threads write", COLUMN_ELASTIC, row->writer->name);
    table_put_number(rows, "pid", NULL, COLUMN_ID, row->process->pid);
    table_put(rows, "address", NULL, COLUMN_ADDRESS, cell_address(row->address));
    table_put(rows, "uses", NULL, COLUMN_JSON, cell_json(uses_json(data, row)));
    table_end_row(rows);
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
    size_t count = MIN(row->uses.count, DRAWN_USES), width = printer_for(stdout).width;
    bool is_narrow = false;
    for (size_t i = 0; width && i < count; i++)
        is_narrow |=
            MARGIN + size + GAP + width_of(describe_use(memory, data, &row->uses.items[i])) > width;

    print_line("\nThe line at 0x%" PRIx64 ", a mark for each byte (r read, W written):",
               row->address);
    for (const contention_use *use = row->uses.items; use < row->uses.items + count; use++) {
        char marks[CONTENTION_MAX_LINE + 1] = "";
        for (uint32_t byte = 0; byte < size; byte++)
            marks[byte] = use->written >> byte & 1 ? 'W' : use->touched >> byte & 1 ? 'r' : '.';
        print_line(is_narrow ? "%*d%*s%s\n%*s%s" : "%*d%*s%s%*s%s", MARGIN - GAP, use->tid, GAP, "",
                   marks, is_narrow ? MARGIN : GAP, "", describe_use(memory, data, use));
    }
    if (row->uses.count > count)
        print_line("  ... and %zu more", row->uses.count - count);
}

static void print_conclusion(arena *memory, const variables *data, const contention_profile *result)
{
    if (!result->rows.count)
        print_line(result->has_threads ? "No thread writes to a line that another uses."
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
        print_prose(
            "\nTo end false sharing, give each thread's data a line of its own: alignas(%u).",
            result->line);
}

static void print_result(question *asked, const contention_profile *result)
{
    bool is_text = question_begin_answer(asked);
    const variables *data = asked->opened.source.data;
    variables_field blank = {.variable = &(variables_variable){0}};
    add_row(&asked->rows, data,
            &(contention_row){.field = &blank, .writer = &blank, .process = &(trace_process){0}});
    table_clear(&asked->rows);
    array_each(row, &result->rows)
        add_row(&asked->rows, data, row);

    json_t *head = trace_input_json(&asked->opened);
    json_put_text(head, "accesses", "counted");
    json_put_count(head, "line", result->line);
    if (is_text)
        print_prose("Counted: how many accesses could at most find their %u-byte line taken by "
                    "another thread's write\n",
                    result->line);
    output_print(&asked->output, &asked->rows, head, "rows");
    if (!is_text)
        return;
    print_conclusion(&asked->rows.memory, data, result);
    /* Next come the lines of source that use the worst row's variable. */
    if (result->rows.count)
        asked->trace.variable = result->rows.items[0].field->variable->name;
    question_print_next(asked, "report", result->rows.count ? "--by line --sort accesses" : NULL);
}

int mem_sharing_command(int argc, char **argv)
{
    sharing_options options = {.asked = QUESTION_DEFAULTS, .line = NOT_GIVEN};
    question *asked = &options.asked;
    question_parse(asked, &syntax, argc, argv);
    uint32_t line = cache_flags_read_line(options.line, CONTENTION_MAX_LINE);
    contention_profile result = {0};
    bool done = question_open(asked, NAME_FIELDS) &&
                contention_build(&result, &asked->opened.source, line, &asked->why);
    if (done)
        print_result(asked, &result);
    contention_free(&result);
    return question_end(asked, done);
}
