/* sect diff: what changed between two recordings, and whether that is more than noise. */
#include <math.h>

#include "analysis/diff/sampled_side.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/diff_table.h"
#include "cli/input.h"
#include "cli/message.h"
#include "cli/overview.h"

#define NOT_GIVEN UINT64_MAX

enum { TEXT_ROWS = 25, COMMAND_WIDTH = 70 };
enum { BY_FUNCTION, BY_PHASE };
enum { OLD, NEW, SIDES };

typedef struct {
    unsigned by;
    const char *fail_above, *drift;
    uint64_t limit;
    bool json, csv;
    profile_filter filter;
    lookup_options lookup;
} diff_options;

#define AT(field) offsetof(diff_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), "function|phase", "what a row is (default: function)"},
    {"fail-above", 0, FLAG_TEXT, AT(fail_above), "PERCENT",
     "exit with 1 on significant growth beyond this"},
    {"drift", 0, FLAG_TEXT, AT(drift), "PERCENT",
     "how much equal runs differ here (default: estimated)"},
    FILTER_FLAGS(AT(filter)),
    {"limit", 'n', FLAG_COUNT, AT(limit), "N",
     "show N rows, or all with 0 (default: 25 in a text table)"},
    {"json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON"},
    {"csv", 0, FLAG_SWITCH, AT(csv), NULL, "print CSV"},
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "OLD NEW",
    .max_operands = SIDES,
    .description =
        "Compares the self costs of two recordings, and says which changes are larger than\n"
        "sampling error and the machine's drift. --fail-above looks at the total and at\n"
        "every row that has 1% of either run.\n",
    .examples = "sect diff old.sect new.sect\n"
                "sect diff old.sect new.sect --by phase --fail-above 5%\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

typedef struct {
    const diff_options *options;
    diff_layout layout;
    double drift;
    input opened[SIDES];
    diff_side sides[SIDES];
    ARRAY(const char *) warnings, notes;
    arena memory;
} comparison;

static bool parse_share(const char *name, const char *typed, double *share, failure *why)
{
    *share = NAN;
    return !typed || units_parse_percentage(typed, share) ||
           fail(why, "--%s cannot be '%s': give a percentage, such as 5%%", name, typed);
}

static bool check_usage(comparison *job, char **operands, failure *why)
{
    const diff_options *options = job->options;
    bool is_text = !options->json && !options->csv;
    job->layout = (diff_layout){
        .heading = options->by == BY_PHASE ? "Phase" : "Function",
        .limit = options->limit == NOT_GIVEN && is_text ? TEXT_ROWS : options->limit ?: SIZE_MAX,
    };
    if (!operands[OLD] || !operands[NEW])
        return fail(why, "name two recordings: sect diff OLD NEW");
    if (options->json && options->csv)
        return fail(why, "--json and --csv exclude each other: give one");
    return parse_share("fail-above", options->fail_above, &job->layout.fail_above, why) &&
           parse_share("drift", options->drift, &job->drift, why) &&
           input_check_filter(&options->filter, why) && input_check_lookup(&options->lookup, why);
}

static bool open_both(comparison *job, char **operands, symbols_detail detail, failure *why)
{
    for (size_t i = 0; i < SIDES; i++) {
        input_close(&job->opened[i]);
        if (!input_open(&job->opened[i], operands[i], &job->options->lookup, detail, why))
            return false;
    }
    const recording *old = job->opened[OLD].run, *new = job->opened[NEW].run;
    job->layout.is_time = old->cost_is_time;
    return sampled_side_is_comparable(old, new) ||
           fail(why,
                "cannot compare different events: %s sampled %s and %s sampled %s: record both "
                "with the same -e",
                operands[OLD], old->event, operands[NEW], new->event);
}

/* With a binary gone, one run knows its inlined functions and the other does not. */
static bool open_alike(comparison *job, char **operands, failure *why)
{
    if (job->options->by == BY_PHASE && !job->options->filter.function)
        return open_both(job, operands, SYMBOLS_TABLES, why);
    if (!open_both(job, operands, SYMBOLS_INLINES, why))
        return false;
    if (!sampled_side_lacks_binary(&job->opened[OLD].names) &&
        !sampled_side_lacks_binary(&job->opened[NEW].names))
        return true;
    array_push(&job->notes, "a recorded binary has changed or gone, so in both runs inlined code "
                            "counts for the function around it");
    return open_both(job, operands, SYMBOLS_TABLES, why);
}

static bool make_sides(comparison *job, failure *why)
{
    profile_query query = {.view = job->options->by == BY_PHASE ? VIEW_PHASE : VIEW_FUNCTION,
                           .filter = job->options->filter};
    for (size_t i = 0; i < SIDES; i++) {
        input *opened = &job->opened[i];
        failure cause;
        if (!sampled_side_make(&job->sides[i], &opened->names, &query, job->opened[!i].run, &cause))
            return fail(why, "%s: %s", opened->directory, cause.text);
        input_gather_warnings(opened);
        array_each(warning, &opened->warnings)
            array_push(&job->warnings,
                       arena_format(&job->memory, "%s: %s", opened->directory, *warning));
    }
    return true;
}

static void note_pace(comparison *job, const diff *result)
{
    static const double noticeable = 1.2;
    double ratio = MAX(result->slowdown, 1 / result->slowdown);
    if (ratio >= noticeable)
        array_push(&job->notes,
                   arena_format(&job->memory,
                                "the machine was about %.0f%% slower during %s: recording both "
                                "again, one after the other, may show smaller changes",
                                round((ratio - 1) * 10) * 10,
                                job->opened[result->slowdown > 1 ? NEW : OLD].directory));
}

static void print_text(comparison *job, const diff *result)
{
    arena *memory = &job->memory;
    for (size_t i = 0; i < SIDES; i++)
        printf("%s: %s, of %s\n", i == OLD ? "Old" : "New",
               table_printable(memory, job->opened[i].directory),
               overview_command(memory, job->opened[i].run, COMMAND_WIDTH));
    printf("Self costs in %s, sampled\n\n",
           job->layout.is_time ? "CPU time" : table_printable(memory, job->opened[OLD].run->event));
    diff_print_text(result, &job->layout);
    putchar('\n');
    array_each(note, &job->notes)
        printf("Note: %s\n", table_printable(memory, *note));
    printf("Next: sect view %s %s\n", overview_argument(memory, job->opened[OLD].directory),
           overview_argument(memory, job->opened[NEW].directory));
}

static void print_json(const comparison *job, const diff *result)
{
    json_t *head = json_object();
    json_object_set_new(head, "old_recording", table_json_string(job->opened[OLD].directory));
    json_object_set_new(head, "new_recording", table_json_string(job->opened[NEW].directory));
    json_object_set_new(head, "event", table_json_string(job->opened[OLD].run->event));
    json_object_set_new(head, "warnings",
                        table_json_strings(job->warnings.items, job->warnings.count));
    json_object_set_new(head, "notes", table_json_strings(job->notes.items, job->notes.count));
    diff_print_json(result, &job->layout, head);
}

static int print_comparison(comparison *job)
{
    diff result = diff_make(&job->sides[OLD], &job->sides[NEW], job->drift);
    note_pace(job, &result);
    array_each(warning, &job->warnings)
        message_print("warning: %s", *warning);
    if (job->options->json)
        print_json(job, &result);
    else if (job->options->csv)
        diff_print_csv(&result, &job->layout);
    else
        print_text(job, &result);
    bool failed = diff_print_failure(&result, &job->layout);
    diff_free(&result);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_diff(comparison *job, char **operands)
{
    failure why;
    if (!check_usage(job, operands, &why))
        return message_error(EXIT_USAGE, "%s", why.text);
    if (!open_alike(job, operands, &why) || !make_sides(job, &why))
        return message_error(EXIT_FAILURE, "%s", why.text);
    return print_comparison(job);
}

int diff_command(int argc, char **argv)
{
    diff_options options = {.limit = NOT_GIVEN, .filter = PROFILE_EVERYTHING};
    comparison job = {.options = &options};
    int status = run_diff(&job, flags_parse(&syntax, argc, argv, &options));
    for (size_t i = 0; i < SIDES; i++) {
        array_free(&job.sides[i].rows);
        input_close(&job.opened[i]);
    }
    array_free(&job.warnings);
    array_free(&job.notes);
    arena_free(&job.memory);
    input_free_lookup(&options.lookup);
    return status;
}
