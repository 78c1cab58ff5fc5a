/* sect-mem conflicts: who evicts whom. */
#include "analysis/memory/evictions.h"
#include "base/macros.h"
#include "cli/common/prose.h"
#include "cli/mem/commands.h"
#include "cli/mem/memory_table.h"
#include "cli/mem/question.h"

enum { TEXT_RANGES = 3 };

typedef struct {
    question_options shared;
    unsigned by, level, sort;
    cache_setup caches; /* From prepare(). */
} conflicts_options;

#define AT(field) offsetof(conflicts_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), "variable|field", "what is paired (default: variable)"},
    {"level", 0, FLAG_CHOICE, AT(level), EVICTION_LEVEL_NAMES, "in which cache (default: d1)"},
    CACHE_FLAGS(AT(shared.caches)),
    TRACE_FILTER_FLAGS(AT(shared.trace)),
    {"sort", 0, FLAG_CHOICE, AT(sort), EVICTION_ORDER_NAMES, "the order of rows (default: misses)"},
    OUTPUT_FLAGS(AT(shared.output)),
    TRACE_NAME_FLAGS(AT(shared.trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Shows which data pushes which out of a simulated cache, by the misses that this\n"
        "costs later. Filters choose among the accesses that miss.\n",
    .examples = "sect-mem conflicts\n"
                "sect-mem conflicts app.trace --by field --variable grid\n"
                "sect-mem conflicts --level ll --sort conflicts\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static const table_column columns[] = {
    {"share", "Share", COLUMN_SHARE, COLUMN_HEAT},
    {"misses", "Misses", COLUMN_COUNT, 0},
    {"conflict", "Conflict", COLUMN_COUNT, 0},
    {"set_count", NULL, COLUMN_COUNT, 0},
    {"sets", "In sets", COLUMN_TEXT, COLUMN_DIM},
    {"name", "Victim", COLUMN_TEXT, COLUMN_ELASTIC},
    {"scope", NULL, COLUMN_TEXT, 0},
    {"function", NULL, COLUMN_TEXT, 0},
    {"evictor", "Evicted by", COLUMN_TEXT, COLUMN_ELASTIC},
    {"evictor_scope", NULL, COLUMN_TEXT, 0},
    {"evictor_function", NULL, COLUMN_TEXT, 0},
};

/* "0-3,17". In text, many ranges give way to their count. */
static const char *spell_sets(arena *memory, const eviction_pair *pair, bool is_text)
{
    const uint32_t *sets = pair->sets.items;
    size_t count = pair->sets.count, size = count * sizeof "4294967295", ranges = 0;
    if (!count)
        return NULL;
    text list = text_in(arena_allocate(memory, size, 1), size);
    for (size_t first = 0, last; first < count; first = last + 1, ranges++) {
        for (last = first; last + 1 < count && sets[last + 1] == sets[last] + 1;)
            last++;
        text_add(&list, first ? "," : "");
        text_add_decimal(&list, sets[first], 0);
        if (last > first) {
            text_add(&list, "-");
            text_add_decimal(&list, sets[last], 0);
        }
    }
    return is_text && ranges > TEXT_RANGES
               ? arena_format(memory, "%zu of %u-%u", count, sets[0], sets[count - 1])
               : list.bytes;
}

static table_cell *fill_party(arena *memory, table_cell *cell, eviction_party party, bool is_text)
{
    const variables_variable *variable = party.variable;
    *cell++ = cell_text(is_text && variable ? memory_table_label(memory, variable, party.name)
                                            : party.name);
    *cell++ = cell_text(variable ? variables_scope_name(variable->scope) : NULL);
    *cell++ = cell_text(variable ? variable->function : NULL);
    return cell;
}

static uint64_t all_misses(const evictions *result)
{
    return result->causes[CAUSE_COLD] + result->causes[CAUSE_CAPACITY] +
           result->causes[CAUSE_CONFLICT];
}

static void fill_table(table *out, const evictions *result, bool is_text, size_t limit)
{
    table_add_columns(out, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(result->pairs.count, limit); i++) {
        const eviction_pair *pair = &result->pairs.items[i];
        table_cell *cell = table_add_row(out);
        *cell++ = cell_number((double)pair->misses / (double)all_misses(result));
        *cell++ = cell_count(pair->misses);
        *cell++ = cell_count(pair->conflicts);
        *cell++ = cell_count(pair->sets.count);
        *cell++ = cell_text(spell_sets(&out->memory, pair, is_text));
        cell = fill_party(&out->memory, cell, pair->victim, is_text);
        fill_party(&out->memory, cell, pair->evictor, is_text);
    }
}

static void print_totals(arena *memory, const trace_input *opened, const evictions *result)
{
    puts(trace_input_command(memory, opened));
    prose_print("%s: %s %s (%s cold, %s capacity, %s conflict) in %s sets\nCaches: %s\n",
                trace_input_is_filtered(opened) ? "Selected, simulated" : "Simulated",
                table_count_text(memory, all_misses(result)),
                result->query.level == EVICTIONS_OF_LL ? "LL misses of data" : "D1 misses",
                table_count_text(memory, result->causes[CAUSE_COLD]),
                table_count_text(memory, result->causes[CAUSE_CAPACITY]),
                table_count_text(memory, result->causes[CAUSE_CONFLICT]),
                table_count_text(memory, cache_shape_sets(evictions_shape(&result->query))),
                cache_flags_describe(memory, &result->query.caches));
}

static json_t *json_head(const trace_input *opened, const evictions *result)
{
    json_t *totals = json_pack("{s:I, s:I, s:I, s:I}", "misses", (json_int_t)all_misses(result),
                               "cold", (json_int_t)result->causes[CAUSE_COLD], "capacity",
                               (json_int_t)result->causes[CAUSE_CAPACITY], "conflict",
                               (json_int_t)result->causes[CAUSE_CONFLICT]);
    json_t *head = question_json_head(opened, &result->query.caches, totals);
    json_object_set_new(head, "level",
                        json_string(result->query.level == EVICTIONS_OF_LL ? "ll" : "d1"));
    return head;
}

static void print_result(const conflicts_options *options, trace_input *opened,
                         const evictions *result)
{
    trace_input_print_warnings(opened);
    bool is_text = output_is_text(&options->shared.output);
    table rows = {0};
    fill_table(&rows, result, is_text, output_limit(&options->shared.output));
    if (is_text)
        print_totals(&rows.memory, opened, result);
    output_print(&options->shared.output, &rows, result->pairs.count, json_head(opened, result));
    if (is_text && !result->pairs.count)
        puts("No eviction cost a miss.");
    if (is_text)
        question_print_next(result->pairs.count ? "what-if" : "report", NULL, opened,
                            &options->shared);
    table_free(&rows);
}

static bool prepare(void *context, trace_naming *naming, failure *why)
{
    conflicts_options *options = context;
    *naming = options->by ? NAME_FIELDS : NAME_VARIABLES;
    return cache_flags_read(&options->shared.caches, &options->caches, why);
}

static bool answer(const void *context, trace_input *opened, failure *why)
{
    const conflicts_options *options = context;
    eviction_query query = {options->caches, options->level, options->sort, options->by};
    evictions result;
    bool done = evictions_find(&result, &opened->source, &query, why);
    if (done)
        print_result(options, opened, &result);
    evictions_free(&result);
    return done;
}

int mem_conflicts_command(int argc, char **argv)
{
    conflicts_options options = {.shared = QUESTION_DEFAULTS};
    return question_ask(&(question){&syntax, prepare, answer}, argc, argv, &options.shared);
}
