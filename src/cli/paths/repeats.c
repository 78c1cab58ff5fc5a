/* sect-paths longest, repeats and find: the exact questions. */
#include <string.h>

#include "analysis/paths/repeats.h"
#include "analysis/paths/text_sequence.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/paths/commands.h"
#include "cli/paths/path_table.h"
#include "output/print.h"

typedef struct {
    uint64_t length, min_length;
    const char *pattern;
    flag_list steps;
    output_options output;
    paths_input_options input;
} repeats_options;

#define AT(field) offsetof(repeats_options, field)
#define SHARED_FLAGS OUTPUT_FLAGS(AT(output)), PATHS_INPUT_FLAGS(AT(input))

static const flag longest_flags[] = {SHARED_FLAGS};

static const flag repeats_flags[] = {
    {"length", 0, FLAG_COUNT, AT(length), "N", "all repeats of exactly N steps"},
    {"min-length", 0, FLAG_COUNT, AT(min_length), "N", "only maximal repeats of at least N steps"},
    SHARED_FLAGS,
};

static const flag find_flags[] = {
    {"pattern", 0, FLAG_TEXT, AT(pattern), "'A B C'", "the steps, with blanks between them"},
    {"step", 0, FLAG_LIST, AT(steps), "STEP",
     "or one step, which may hold blanks; may be repeated"},
    SHARED_FLAGS,
};

static const command_syntax longest_syntax = {
    .operands = "[INPUT]",
    .max_operands = 1,
    .description =
        "Shows the longest path that occurs twice in one thread of a trace or a recording,\n"
        "or in a text file. Its occurrences may overlap.\n",
    .examples = "sect-paths longest app.trace\n"
                "sect-paths longest server.log --grain line\n",
    .flags = longest_flags,
    .flag_count = COUNT_OF(longest_flags),
};

static const command_syntax repeats_syntax = {
    .operands = "[INPUT]",
    .max_operands = 1,
    .description =
        "Lists the maximal repeats: the paths that would lose an occurrence by one more step\n"
        "at either end. With --length, it lists every repeated path of that length.\n",
    .examples = "sect-paths repeats app.trace --min-length 10\n"
                "sect-paths repeats calls.txt --length 3 --json\n",
    .flags = repeats_flags,
    .flag_count = COUNT_OF(repeats_flags),
};

static const command_syntax find_syntax = {
    .operands = "[INPUT]",
    .max_operands = 1,
    .description =
        "Says how often a path occurs, and where. Name its steps as 'sect-paths hot' does.\n",
    .examples = "sect-paths find calls.txt --pattern 'open read close'\n"
                "sect-paths find server.log --grain line --step 'GET /' --step '404 Not Found'\n",
    .flags = find_flags,
    .flag_count = COUNT_OF(find_flags),
};

static void check(const repeats_options *options, repeats_kind kind)
{
    if (!options->length)
        usage_error("--length cannot be 0: give a number of steps");
    if (options->length != NOT_GIVEN && options->min_length != NOT_GIVEN)
        usage_error("--length and --min-length exclude each other: give one");
    bool has_pattern = options->pattern && options->pattern[strspn(options->pattern, TEXT_BLANKS)];
    if (kind == REPEATS_PATTERN && has_pattern == (options->steps.count > 0))
        usage_error("give the steps to find, either as --pattern 'a b c' or with --step for each");
    output_check(&options->output);
}

typedef ARRAY(uint32_t) symbol_list;

static const char *without_outer_blanks(arena *memory, const char *name)
{
    name += strspn(name, TEXT_BLANKS);
    size_t length = strlen(name);
    while (length && strchr(TEXT_BLANKS, name[length - 1]))
        length--;
    return arena_copy(memory, name, length);
}

/* A step that never ran gets a number that no element has. */
static symbol_list look_up_pattern(const repeats_options *options, paths_input *opened)
{
    sequence *run = &opened->run;
    ARRAY(const char *) names = {0};
    array_each(step, &options->steps)
        array_push(&names, *step);
    const char *between = opened->grain == GRAIN_LINE ? "\r\n" : TEXT_BLANKS;
    char *rest = arena_string(&run->memory, names.count ? "" : options->pattern);
    for (const char *name; (name = strsep(&rest, between));)
        if (*name)
            array_push(&names, name);

    string_pool labels = {0};
    array_each(symbol, &run->symbols)
        string_pool_number(&labels, symbol->label);
    symbol_list pattern = {0};
    array_each(name, &names) {
        *name = without_outer_blanks(&run->memory, *name);
        size_t known = labels.strings.count;
        uint32_t symbol = string_pool_number(&labels, *name);
        if (symbol == known)
            array_push(&opened->notes, arena_format(&run->memory, "No step is named '%s'",
                                                    table_printable(&run->memory, *name)));
        array_push(&pattern, symbol == SEQUENCE_BREAK ? UINT32_MAX : symbol);
    }
    string_pool_free(&labels);
    array_free(&names);
    return pattern;
}

static void print_repeats(const repeats_options *options, repeats_kind kind,
                          const paths_input *opened, const path_list *found)
{
    bool is_text = output_is_text(&options->output);
    if (is_text)
        path_table_print_title(opened);
    path_table_print(&(path_report){.opened = opened, .list = found}, &options->output);
    if (is_text && found->paths.count) {
        print_line("\nOccurrences may overlap.");
        if (!path_table_print_next_lines(opened, found->paths.items))
            print_line("\nNext: add --json for every step and position");
    } else if (is_text) {
        print_line(kind == REPEATS_PATTERN ? "That path never occurs."
                                           : "No such path occurs twice.");
        path_table_print_next(opened, kind == REPEATS_OF_LENGTH || options->min_length != NOT_GIVEN
                                          ? "longest"
                                          : "hot");
    }
}

static bool show_repeats(const repeats_options *options, repeats_kind kind, paths_input *opened,
                         failure *why)
{
    uint64_t length = kind == REPEATS_OF_LENGTH          ? options->length
                      : options->min_length == NOT_GIVEN ? 1
                                                         : options->min_length;
    symbol_list pattern =
        kind == REPEATS_PATTERN ? look_up_pattern(options, opened) : (symbol_list){0};
    repeats_query query = {kind, (uint32_t)MIN(pattern.count ?: length, UINT32_MAX), pattern.items,
                           output_limit(&options->output),
                           paths_input_progress(opened, "finding paths")};
    path_list found = {0};
    bool done = repeats_find(&found, &opened->run, &query, why);
    progress_clear(&opened->line);
    if (done)
        print_repeats(options, kind, opened, &found);
    path_list_free(&found);
    array_free(&pattern);
    return done;
}

static int run_command(const command_syntax *syntax, repeats_kind kind, int argc, char **argv)
{
    repeats_options options = {.length = NOT_GIVEN,
                               .min_length = NOT_GIVEN,
                               .output = OUTPUT_DEFAULTS,
                               .input = PATHS_INPUT_USUAL};
    const char *operand = *flags_parse(syntax, argc, argv, &options);
    kind = options.length == NOT_GIVEN ? kind : REPEATS_OF_LENGTH;
    check(&options, kind);
    failure why;
    paths_input opened;
    bool done = paths_input_open(&opened, operand, &options.input, &why) &&
                show_repeats(&options, kind, &opened, &why);
    paths_input_close(&opened);
    return message_status(done, &why);
}

int paths_longest_command(int argc, char **argv)
{
    return run_command(&longest_syntax, REPEATS_LONGEST, argc, argv);
}

int paths_repeats_command(int argc, char **argv)
{
    return run_command(&repeats_syntax, REPEATS_MAXIMAL, argc, argv);
}

int paths_find_command(int argc, char **argv)
{
    return run_command(&find_syntax, REPEATS_PATTERN, argc, argv);
}
