/* sect-mem reuse: reuse distances, lifetimes, and the miss ratio of every cache size. */
#include <math.h>

#include "analysis/memory/reuse.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/mem/commands.h"
#include "cli/mem/question.h"
#include "cli/mem/report_table.h"
#include "output/print.h"

/* Text draws the curve at each power of two between these. */
enum { SMALLEST_DRAWN = 1 << 10, LARGEST_DRAWN = 64 << 20 };

typedef struct {
    question asked;
    unsigned by;
    uint64_t line;
} reuse_options;

#define AT(field) offsetof(reuse_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), "variable|field", "what a row is (default: variable)"},
    LINE_FLAG(AT(line)),
    TRACE_FILTER_FLAGS(AT(asked.trace)),
    OUTPUT_FLAGS(AT(asked.output)),
    TRACE_NAME_FLAGS(AT(asked.trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description = "Shows how much other data is touched before each variable's is touched again,\n"
                   "and so how often it would miss in a cache of any size.\n",
    .examples = "sect-mem reuse\n"
                "sect-mem reuse app.trace --by field --phase solve --json\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static double miss_ratio(const reuse_row *row, uint64_t lines)
{
    return (double)reuse_misses(row, lines) / (double)row->accesses;
}

static const char *draw_curve(arena *memory, const reuse_row *row, uint32_t line)
{
    char buffer[128];
    text picture = TEXT_IN(buffer);
    for (uint64_t size = SMALLEST_DRAWN; size <= LARGEST_DRAWN; size *= 2)
        text_add(&picture, table_bar(round(miss_ratio(row, size / line) * 100) / 100));
    return arena_copy(memory, buffer, picture.length);
}

static json_t *histogram_json(const reuse_row *row)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < REUSE_BUCKETS; i++)
        if (row->buckets[i])
            json_array_append_new(list, json_pack("[I, I, I]", (json_int_t)reuse_bucket_start(i),
                                                  (json_int_t)reuse_bucket_start(i + 1),
                                                  (json_int_t)row->buckets[i]));
    return list;
}

/* A point for one line, and one for each size at which the ratio has fallen. */
static json_t *curve_json(const reuse_row *row, uint32_t line)
{
    json_t *list = json_array();
    for (unsigned i = 0; i + 1 < REUSE_BUCKETS && row->accesses; i++) {
        uint64_t lines = reuse_bucket_start(i + 1);
        if (i == 0 || row->buckets[i])
            json_array_append_new(
                list, json_pack("[I, f]", (json_int_t)lines * line, miss_ratio(row, lines)));
    }
    return list;
}

static void add_row(table *rows, const reuse_row *row, uint32_t line, bool is_json)
{
    const variables_variable *variable = row->variable;
    const char *name = row->field ? row->field->name : variable->name;
    double median = reuse_quantile(row, 0.5), p90 = reuse_quantile(row, 0.9);
    table_put_text(rows, "name", NULL, 0, name);
    table_put_number(rows, "accesses", "Accesses", COLUMN_COUNT, row->accesses);
    table_put_number(rows, "cold", NULL, COLUMN_COUNT, row->cold);
    table_put_number(rows, "mean_distance", NULL, COLUMN_RATIO,
                     row->distance_sum / (double)(row->accesses - row->cold));
    table_put_number(rows, "median_distance", NULL, COLUMN_COUNT, median);
    table_put_number(rows, "p90_distance", NULL, COLUMN_COUNT, p90);
    table_put_number(rows, NULL, "Median", COLUMN_BYTES, median * line)->approximate =
        median >= REUSE_EXACT_BELOW;
    table_put_number(rows, NULL, "p90", COLUMN_BYTES, p90 * line)->approximate =
        p90 >= REUSE_EXACT_BELOW;
    table_put_text(rows, NULL, "1K   32K  1M   32M", 0, draw_curve(&rows->memory, row, line));
    table_put_number(rows, "first_use", NULL, COLUMN_COUNT, row->first_use);
    table_put_number(rows, "last_use", NULL, COLUMN_COUNT, row->last_use);
    table_put_number(rows, "lifetime", "In use for", COLUMN_COUNT | COLUMN_SPARE,
                     row->last_use - row->first_use + 1);
    table_put(rows, "freed_blocks", NULL, COLUMN_COUNT,
              cell_if(variable->block_count, row->freed_blocks));
    table_put_number(rows, "block_lifetime", "Block lives", COLUMN_AMOUNT | COLUMN_SPARE,
                     row->block_life_sum / (double)row->freed_blocks);
    table_put_text(rows, "scope", "Scope", COLUMN_DIM | COLUMN_SPARE,
                   variables_scope_name(variable->scope));
    table_put_text(rows, "function", NULL, 0, variable->function);
    table_put_text(rows, NULL, "Data", COLUMN_ELASTIC,
                   report_table_label(&rows->memory, variable, name));
    table_put(rows, "histogram", NULL, COLUMN_JSON,
              cell_json(is_json ? histogram_json(row) : NULL));
    table_put(rows, "curve", NULL, COLUMN_JSON, cell_json(is_json ? curve_json(row, line) : NULL));
    table_end_row(rows);
}

/* "2.5% at 32K" */
static const char *ratio_at(arena *memory, const reuse_profile *result, unsigned kibibytes)
{
    double ratio = miss_ratio(&result->totals, kibibytes * 1024 / result->line);
    return arena_format(memory, "%.*f%% at %u%c", ratio < 0.01 ? 2 : 1, 100 * ratio,
                        kibibytes < 1024 ? kibibytes : kibibytes / 1024,
                        kibibytes < 1024 ? 'K' : 'M');
}

static void print_introduction(arena *memory, const reuse_profile *result)
{
    const reuse_row *totals = &result->totals;
    print_prose("Counted: %s accesses, %s of them the first to their %u-byte line",
                table_count_text(memory, totals->accesses), table_count_text(memory, totals->cold),
                result->line);
    if (totals->accesses)
        print_line("Simulated, fully associative LRU, misses:\n  %s, %s, %s, %s,\n  %s, %s, %s\n",
                   ratio_at(memory, result, 8), ratio_at(memory, result, 32),
                   ratio_at(memory, result, 128), ratio_at(memory, result, 512),
                   ratio_at(memory, result, 2 << 10), ratio_at(memory, result, 8 << 10),
                   ratio_at(memory, result, 32 << 10));
}

static void print_result(question *asked, const reuse_profile *result)
{
    bool is_text = question_begin_answer(asked);
    add_row(&asked->rows, &(reuse_row){.variable = &(variables_variable){0}}, result->line, false);
    table_clear(&asked->rows);
    array_each(row, &result->rows)
        add_row(&asked->rows, *row, result->line, asked->output.json);

    const reuse_row *totals = &result->totals;
    json_t *head = trace_input_json(&asked->opened);
    json_object_update_new(
        head, json_pack("{s:s, s:s, s:i, s:{s:I, s:I, s:o, s:o}}", "distances", "counted", "misses",
                        "simulated", "line", (int)result->line, "totals", "accesses",
                        (json_int_t)totals->accesses, "cold", (json_int_t)totals->cold, "histogram",
                        histogram_json(totals), "curve", curve_json(totals, result->line)));
    if (is_text)
        print_introduction(&asked->rows.memory, result);
    output_print(&asked->output, &asked->rows, head, "rows");
    if (is_text && result->rows.count)
        print_line("\nDistances are in bytes of other lines, and lives are in instructions.\n"
                   "Bars are the miss ratio by cache size.");
    if (is_text)
        question_print_next(asked, result->rows.count ? "what-if" : "report", NULL);
}

int mem_reuse_command(int argc, char **argv)
{
    reuse_options options = {.asked = QUESTION_DEFAULTS, .line = NOT_GIVEN};
    question *asked = &options.asked;
    question_parse(asked, &syntax, argc, argv);
    uint32_t line = cache_flags_read_line(options.line, SMALLEST_DRAWN);
    reuse_profile result = {0};
    bool done = question_open(asked, options.by ? NAME_FIELDS : NAME_VARIABLES) &&
                reuse_build(&result, &asked->opened.source, line, options.by, &asked->why);
    if (done)
        print_result(asked, &result);
    reuse_free(&result);
    return question_end(asked, done);
}
