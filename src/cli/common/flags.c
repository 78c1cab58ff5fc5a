#include "cli/common/flags.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "base/macros.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "config.h"
#include "output/print.h"

enum { MAX_FLAGS = 64, MEANING_COLUMN = 28 };

enum { HELP, VERSION };
static const flag common_flags[] = {
    [HELP] = {"help", 'h', FLAG_SWITCH, 0, NULL, "show this help"},
    [VERSION] = {"version", 0, FLAG_SWITCH, 0, NULL, "show the version"},
};

static ARRAY(flag_use) uses;
static arena lists;

/* The command's own flags and then the common ones; NULL past the last. */
static const flag *flag_at(const command_syntax *syntax, size_t index)
{
    if (index < syntax->flag_count)
        return &syntax->flags[index];
    index -= syntax->flag_count;
    return index < COUNT_OF(common_flags) ? &common_flags[index] : NULL;
}

/* What getopt_long returns for a flag. */
static int code_at(const command_syntax *syntax, size_t index)
{
    return flag_at(syntax, index)->letter ?: UCHAR_MAX + 1 + (int)index;
}

static const flag *flag_with_code(const command_syntax *syntax, int code)
{
    for (size_t i = 0; flag_at(syntax, i); i++)
        if (code_at(syntax, i) == code)
            return flag_at(syntax, i);
    return NULL;
}

/* Ends a list of choices within `room`. Gives the rest, or NULL if all fit. */
static char *cut_choices(char *choices, size_t room)
{
    char *cut = strlen(choices) > room ? memrchr(choices, '|', room) : NULL;
    if (!cut)
        return NULL;
    *cut = '\0';
    return cut + 1;
}

static void print_flag(const flag *which)
{
    arena memory = {0};
    const char *letter = which->letter ? arena_format(&memory, "-%c,", which->letter) : "";
    char *term = arena_format(&memory, "  %3s --%s%s%s", letter, which->name,
                              which->value_name ? " " : "", which->value_name ?: "");
    /* Choices that do not fit on the line follow the meaning. */
    enum { LONGEST_TERM = 100, NARROW_TERMINAL = 80 };
    char *rest = cut_choices(term, LONGEST_TERM);
    print_definition(term, MEANING_COLUMN, which->meaning);
    for (char *line; (line = rest);) {
        rest = cut_choices(line, NARROW_TERMINAL - MEANING_COLUMN - strlen("also: "));
        print_definition("", MEANING_COLUMN, arena_format(&memory, "also: %s", line));
    }
    arena_free(&memory);
}

static void print_help(const command_syntax *syntax, const char *command)
{
    print_line("usage: %s %s [flags]%s%s\n", message_program, command, syntax->operands ? " " : "",
               syntax->operands ?: "");
    print_paragraphs(syntax->description);
    print_line("\nFlags:");
    for (size_t i = 0; flag_at(syntax, i); i++)
        print_flag(flag_at(syntax, i));
    print_line("\nExamples:");
    for (const char *line = syntax->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        print_line("  %.*s", length, line);
        line += length + (line[length] == '\n');
    }
}

const flag_use *flags_use_at(size_t index)
{
    return index < uses.count ? &uses.items[index] : NULL;
}

void flags_print_version(void)
{
    print_line("%s " SECT_VERSION, message_program);
}

static bool choose(const char *choices, const char *value, unsigned *position)
{
    for (unsigned index = 0; *choices; index++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(value) && !strncasecmp(choices, value, length)) {
            *position = index;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

static void append(flag_list *list, const char *value)
{
    /* The room doubles whenever the count reaches a power of two. */
    if (!(list->count & (list->count - 1))) {
        const char **items = arena_allocate(&lists, 2 * list->count + 1, sizeof *items);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = value;
}

/* A bare number is a percentage. JSON's shares run from 0 to 1, so a bare fraction is suspect. */
static bool read_percentage(const flag *which, const char *typed, double *share)
{
    if (!units_parse_percentage(typed, share) || (which->type == FLAG_SHARE && *share > 1))
        return false;
    if (!strchr(typed, '%') && *share > 0 && *share < 0.01)
        message_print("warning: --%s %s means %s%%: write that, or %g%% if it was a fraction",
                      which->name, typed, typed, *share * 100 * 100);
    return true;
}

static bool read_moment(const char *value, uint64_t *ns)
{
    bool is_negative = *value == '-';
    if (!units_parse_duration(value + is_negative, ns) || *ns > INT64_MAX)
        return false;
    *ns = is_negative ? -*ns : *ns;
    return *ns || !is_negative;
}

/* Gives NULL, or what the value should have been. */
static const char *store(const flag *which, const char *value, void *field)
{
    switch (which->type) {
    case FLAG_SWITCH:
        *(bool *)field = true;
        break;
    case FLAG_FILE:
    case FLAG_TEXT:
        if (which->type == FLAG_FILE && !*value && which->letter)
            usage_error("-%c needs a file's name", which->letter);
        if (which->type == FLAG_FILE && !*value)
            usage_error("--%s needs a path", which->name);
        *(const char **)field = value;
        break;
    case FLAG_LIST:
        append(field, value);
        break;
    case FLAG_MAPPINGS:
        append(field, value);
        return *value != '=' && strchr(value, '=') ? NULL : which->value_name;
    case FLAG_SHARE:
        return read_percentage(which, value, field) ? NULL : "a percentage up to 100%, such as 5%";
    case FLAG_GROWTH:
        return read_percentage(which, value, field) ? NULL : "a percentage, such as 5%";
    case FLAG_COUNT:
        return units_parse_count(value, field) ? NULL : "a whole number";
    case FLAG_DURATION:
        return units_parse_duration(value, field) ? NULL : "a duration, such as 10ms or 2s";
    case FLAG_MOMENT:
        return read_moment(value, field) ? NULL : "a time, such as 2s, or -5s from the end";
    case FLAG_CHOICE:
        return choose(which->value_name, value, field) ? NULL : which->value_name;
    }
    return NULL;
}

static void apply(const command_syntax *syntax, const char *command, const flag *which,
                  void *options)
{
    if (which == &common_flags[HELP] || which == &common_flags[VERSION]) {
        which == &common_flags[HELP] ? print_help(syntax, command) : flags_print_version();
        exit(message_finish_output(EXIT_SUCCESS));
    }
    array_push(&uses, (flag_use){which->name, which->value_name ? optarg : NULL});
    const char *expected = store(which, optarg, (char *)options + which->offset);
    if (expected)
        usage_error("--%s cannot be '%s': give %s", which->name, optarg, expected);
}

/* Says what getopt_long found wrong with `argument`. */
static void explain_mistake(const command_syntax *syntax, const char *command, char *argument)
{
    const flag *known = flag_with_code(syntax, optopt);
    if (known && known->value_name) {
        message_print("--%s needs a value: give %s", known->name, known->value_name);
    } else if (known) {
        message_print("--%s takes no value: leave it out", known->name);
    } else if (optopt) {
        message_print("unknown flag '-%c': see '%s %s --help'", optopt, message_program, command);
    } else {
        argument[strcspn(argument, "=")] = '\0';
        spelling guess = {.typed = argument + strspn(argument, "-")};
        for (size_t i = 0; flag_at(syntax, i); i++)
            spelling_offer(&guess, flag_at(syntax, i)->name);
        if (guess.best)
            message_print("unknown flag '%s': did you mean '--%s'?", argument, guess.best);
        else
            message_print("unknown flag '%s': see '%s %s --help'", argument, message_program,
                          command);
    }
}

typedef struct {
    struct option names[MAX_FLAGS + 1];
    char letters[2 * MAX_FLAGS + 3];
} getopt_tables;

static void fill_getopt_tables(const command_syntax *syntax, getopt_tables *tables)
{
    text letters = TEXT_IN(tables->letters);
    text_add(&letters, syntax->runs_program ? "+:" : ":");
    for (size_t i = 0; i < MAX_FLAGS && flag_at(syntax, i); i++) {
        const flag *which = flag_at(syntax, i);
        int takes = which->value_name ? required_argument : no_argument;
        tables->names[i] = (struct option){which->name, takes, NULL, code_at(syntax, i)};
        if (which->letter)
            text_add_bytes(&letters, (char[]){which->letter, ':'}, which->value_name ? 2 : 1);
    }
}

char **flags_parse(const command_syntax *syntax, int argc, char **argv, void *options)
{
    uses.count = 0;
    getopt_tables tables = {0};
    fill_getopt_tables(syntax, &tables);
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        const flag *which = flag_with_code(syntax, code);
        if (!which) {
            explain_mistake(syntax, argv[0], argv[optind - 1]);
            exit(EXIT_USAGE);
        }
        apply(syntax, argv[0], which, options);
    }
    if (!syntax->runs_program && (size_t)(argc - optind) > syntax->max_operands)
        usage_error("unexpected argument '%s': see '%s %s --help'",
                    argv[optind + syntax->max_operands], message_program, argv[0]);
    return argv + optind;
}
