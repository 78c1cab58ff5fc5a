/* sect-mem conflicts: who evicts whom. */
#include "analysis/memory/evictions.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/mem/commands.h"
#include "cli/mem/question.h"
#include "cli/mem/report_table.h"
#include "output/json.h"
#include "output/print.h"

enum { TEXT_RANGES = 3 }; /* More would crowd the names off the line. */

typedef struct {
    question asked;
    unsigned by, level, sort;
} conflicts_options;

#define AT(field) offsetof(conflicts_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), "variable|field", "what is paired (default: variable)"},
    {"level", 0, FLAG_CHOICE, AT(level), EVICTION_LEVEL_NAMES, "in which cache (default: d1)"},
    CACHE_FLAGS(AT(asked.caches)),
    TRACE_FILTER_FLAGS(AT(asked.trace)),
    {"sort", 0, FLAG_CHOICE, AT(sort), EVICTION_ORDER_NAMES, "the order of rows (default: misses)"},
    OUTPUT_FLAGS(AT(asked.output)),
    TRACE_NAME_FLAGS(AT(asked.trace)),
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

/* Formats a pair's sets as "0-3,17". Text shows a count instead if there are many ranges. */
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

static void put_owner(table *rows, const char *const keys[3], const char *heading,
                      eviction_owner owner, bool is_text)
{
    const variables_variable *variable = owner.variable;
    table_put_text(rows, keys[0], heading, COLUMN_ELASTIC,
                   is_text && variable ? report_table_label(&rows->memory, variable, owner.name)
                                       : owner.name);
    table_put_text(rows, keys[1], NULL, 0, variable ? variables_scope_name(variable->scope) : NULL);
    table_put_text(rows, keys[2], NULL, 0, variable ? variable->function : NULL);
}

static uint64_t all_misses(const evictions *result)
{
    return result->causes[CAUSE_COLD] + result->causes[CAUSE_CAPACITY] +
           result->causes[CAUSE_CONFLICT];
}

static void add_row(table *rows, const evictions *result, const eviction_pair *pair, bool is_text)
{
    table_put_number(rows, "share", "Share", COLUMN_SHARE | COLUMN_HEAT,
                     (double)pair->misses / (double)all_misses(result));
    table_put_number(rows, "misses", "Misses", COLUMN_COUNT, pair->misses);
    table_put_number(rows, "conflict", "Conflict", COLUMN_COUNT, pair->conflicts);
    table_put_number(rows, "set_count", NULL, COLUMN_COUNT, pair->sets.count);
    table_put_text(rows, "sets", "In sets", COLUMN_DIM, spell_sets(&rows->memory, pair, is_text));
    put_owner(rows, (const char *[]){"name", "scope", "function"}, "Victim", pair->victim, is_text);
    put_owner(rows, (const char *[]){"evictor", "evictor_scope", "evictor_function"}, "Evicted by",
              pair->evictor, is_text);
    table_end_row(rows);
}

static void print_totals(arena *memory, const trace_input *opened, const evictions *result)
{
    print_prose("%s: %s %s (%s cold, %s capacity, %s conflict) in %s sets\nCaches: %s\n",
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
    json_put_text(head, "level", result->query.level == EVICTIONS_OF_LL ? "ll" : "d1");
    return head;
}

static void print_result(question *asked, const evictions *result)
{
    bool is_text = question_begin_answer(asked);
    add_row(&asked->rows, result, &(eviction_pair){0}, is_text);
    table_clear(&asked->rows);
    array_each(pair, &result->pairs)
        add_row(&asked->rows, result, pair, is_text);
    if (is_text)
        print_totals(&asked->rows.memory, &asked->opened, result);
    output_print(&asked->output, &asked->rows, json_head(&asked->opened, result), "rows");
    if (is_text && !result->pairs.count)
        print_line("No eviction cost a miss.");
    if (is_text)
        question_print_next(asked, result->pairs.count ? "what-if" : "report", NULL);
}

int mem_conflicts_command(int argc, char **argv)
{
    conflicts_options options = {.asked = QUESTION_DEFAULTS};
    question *asked = &options.asked;
    question_parse(asked, &syntax, argc, argv);
    eviction_query query = {cache_flags_read(&asked->caches), options.level, options.sort,
                            options.by};
    evictions result = {0};
    bool done = question_open(asked, options.by ? NAME_FIELDS : NAME_VARIABLES) &&
                evictions_find(&result, &asked->opened.source, &query, &asked->why);
    if (done)
        print_result(asked, &result);
    evictions_free(&result);
    return question_end(asked, done);
}
