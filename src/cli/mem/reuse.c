/* sect-mem reuse: reuse distances, lifetimes, and the miss ratio of every cache size. */
#include "analysis/memory/reuse.h"

#include <math.h>

#include "base/macros.h"
#include "base/text.h"
#include "cli/common/prose.h"
#include "cli/mem/commands.h"
#include "cli/mem/memory_table.h"
#include "cli/mem/question.h"

/* Text draws the curve at each power of two between these. */
enum { SMALLEST_DRAWN = 1 << 10, LARGEST_DRAWN = 64 << 20 };

typedef struct {
    question_options shared;
    unsigned by;
    uint64_t line;
} reuse_options;

#define AT(field) offsetof(reuse_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), "variable|field", "what a row is (default: variable)"},
    LINE_FLAG(AT(line)),
    TRACE_FILTER_FLAGS(AT(shared.trace)),
    OUTPUT_FLAGS(AT(shared.output)),
    TRACE_NAME_FLAGS(AT(shared.trace)),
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

enum {
    NAME,
    ACCESSES,
    COLD,
    MEAN,
    MEDIAN,
    P90,
    MEDIAN_BYTES,
    P90_BYTES,
    PICTURE,
    FIRST_USE,
    LAST_USE,
    LIFETIME,
    FREED,
    BLOCK_LIFE,
    SCOPE,
    FUNCTION,
    LABEL,
    HISTOGRAM,
    CURVE,
    COLUMN_TOTAL
};

static const table_column columns[COLUMN_TOTAL] = {
    [NAME] = {"name", NULL, COLUMN_TEXT, 0},
    [ACCESSES] = {"accesses", "Accesses", COLUMN_COUNT, 0},
    [COLD] = {"cold", NULL, COLUMN_COUNT, 0},
    [MEAN] = {"mean_distance", NULL, COLUMN_RATIO, 0},
    [MEDIAN] = {"median_distance", NULL, COLUMN_COUNT, 0},
    [P90] = {"p90_distance", NULL, COLUMN_COUNT, 0},
    [MEDIAN_BYTES] = {NULL, "Median", COLUMN_BYTES, 0},
    [P90_BYTES] = {NULL, "p90", COLUMN_BYTES, 0},
    [PICTURE] = {NULL, "1K   32K  1M   32M", COLUMN_TEXT, 0},
    [FIRST_USE] = {"first_use", NULL, COLUMN_COUNT, 0},
    [LAST_USE] = {"last_use", NULL, COLUMN_COUNT, 0},
    [LIFETIME] = {"lifetime", "In use for", COLUMN_COUNT, COLUMN_SPARE},
    [FREED] = {"freed_blocks", NULL, COLUMN_COUNT, 0},
    [BLOCK_LIFE] = {"block_lifetime", "Block lives", COLUMN_AMOUNT, COLUMN_SPARE},
    [SCOPE] = {"scope", "Scope", COLUMN_TEXT, COLUMN_DIM | COLUMN_SPARE},
    [FUNCTION] = {"function", NULL, COLUMN_TEXT, 0},
    [LABEL] = {NULL, "Data", COLUMN_TEXT, COLUMN_ELASTIC},
    [HISTOGRAM] = {"histogram", NULL, COLUMN_JSON, 0},
    [CURVE] = {"curve", NULL, COLUMN_JSON, 0},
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

static void add_row(table *out, const reuse_row *row, uint32_t line, const output_options *output)
{
    table_cell *cells = table_add_row(out);
    cells[NAME] = cell_text(row->field ? row->field->name : row->variable->name);
    cells[SCOPE] = cell_text(variables_scope_name(row->variable->scope));
    cells[FUNCTION] = cell_text(row->variable->function);
    cells[ACCESSES] = cell_count(row->accesses);
    cells[COLD] = cell_count(row->cold);
    cells[MEAN] = cell_number(row->distance_sum / (double)(row->accesses - row->cold));
    for (unsigned i = 0; i < 2; i++) {
        double distance = reuse_quantile(row, i ? 0.9 : 0.5);
        cells[MEDIAN + i] = cell_number(distance);
        cells[MEDIAN_BYTES + i] = cell_number(distance * line);
        cells[MEDIAN_BYTES + i].approximate = distance >= REUSE_EXACT_BELOW;
    }
    cells[FIRST_USE] = cell_count(row->first_use);
    cells[LAST_USE] = cell_count(row->last_use);
    cells[LIFETIME] = cell_number((double)(row->last_use - row->first_use + 1));
    cells[FREED] = cell_number(row->variable->block_count ? (double)row->freed_blocks : NAN);
    cells[BLOCK_LIFE] = cell_number(row->block_life_sum / (double)row->freed_blocks);
    if (output->json) {
        cells[HISTOGRAM] = cell_json(histogram_json(row));
        cells[CURVE] = cell_json(curve_json(row, line));
    } else if (!output->csv) {
        cells[PICTURE] = cell_text(draw_curve(&out->memory, row, line));
        cells[LABEL] = cell_text(memory_table_label(&out->memory, row->variable, cells[NAME].text));
    }
}

static void print_introduction(arena *memory, const trace_input *opened,
                               const reuse_profile *result)
{
    const reuse_row *totals = &result->totals;
    puts(trace_input_command(memory, opened));
    prose_print("Counted: %s accesses, %s of them the first to their %u-byte line",
                table_count_text(memory, totals->accesses), table_count_text(memory, totals->cold),
                result->line);
    if (!totals->accesses)
        return;
    fputs("Simulated, fully associative LRU, misses:\n ", stdout);
    for (uint64_t size = 8 << 10; size <= 32 << 20; size *= 4)
        printf(" %.*f%% at %u%c%s", miss_ratio(totals, size / result->line) < 0.01 ? 2 : 1,
               100 * miss_ratio(totals, size / result->line),
               (unsigned)(size >> (size < 1 << 20 ? 10 : 20)), size < 1 << 20 ? 'K' : 'M',
               size == 512 << 10 ? ",\n "
               : size < 32 << 20 ? ","
                                 : "\n\n");
}

static void print_result(const reuse_options *options, trace_input *opened,
                         const reuse_profile *result)
{
    const output_options *output = &options->shared.output;
    trace_input_print_warnings(opened);
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(result->rows.count, output_limit(output)); i++)
        add_row(&rows, result->rows.items[i], result->line, output);

    const reuse_row *totals = &result->totals;
    json_t *head = trace_input_json(opened);
    json_object_update_new(
        head, json_pack("{s:s, s:s, s:i, s:{s:I, s:I, s:o, s:o}}", "distances", "counted", "misses",
                        "simulated", "line", (int)result->line, "totals", "accesses",
                        (json_int_t)totals->accesses, "cold", (json_int_t)totals->cold, "histogram",
                        histogram_json(totals), "curve", curve_json(totals, result->line)));
    if (output_is_text(output))
        print_introduction(&rows.memory, opened, result);
    output_print(output, &rows, result->rows.count, head);
    if (output_is_text(output) && result->rows.count)
        puts("\nDistances are in bytes of other lines, and lives are in instructions.\n"
             "Bars are the miss ratio by cache size.");
    if (output_is_text(output))
        question_print_next(result->rows.count ? "what-if" : "report", NULL, opened,
                            &options->shared);
    table_free(&rows);
}

static bool prepare(void *context, trace_naming *naming, failure *why)
{
    reuse_options *options = context;
    *naming = options->by ? NAME_FIELDS : NAME_VARIABLES;
    return cache_flags_read_line(&options->line, SMALLEST_DRAWN, why);
}

static bool answer(const void *context, trace_input *opened, failure *why)
{
    const reuse_options *options = context;
    reuse_profile result;
    bool done = reuse_build(&result, &opened->source, (uint32_t)options->line, options->by, why);
    if (done)
        print_result(options, opened, &result);
    reuse_free(&result);
    return done;
}

int mem_reuse_command(int argc, char **argv)
{
    reuse_options options = {.shared = QUESTION_DEFAULTS, .line = NOT_GIVEN};
    return question_ask(&(question){&syntax, prepare, answer}, argc, argv, &options.shared);
}
