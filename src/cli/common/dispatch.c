#include "cli/common/dispatch.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/common/flags.h"
#include "cli/common/message.h"
#include "output/print.h"

static int help_command(int argc, char **argv);

static const command_set *current;
static const command help = {"help", help_command, "show a command's flags, with examples"};

/* The program's own commands and then "help"; NULL past the last. */
static const command *command_at(size_t index)
{
    if (index < current->command_count)
        return &current->commands[index];
    return index == current->command_count ? &help : NULL;
}

static void print_help(void)
{
    print_line("usage: %s COMMAND [flags]\n", current->program);
    print_unescaped(stdout, current->description);
    print_line("\nCommands:");
    const command *row;
    for (size_t i = 0; (row = command_at(i)); i++)
        if (row->meaning)
            print_line("  %-9s %s", row->name, row->meaning);
    print_line("\nFlags:\n"
               "  -h, --help     show this help\n"
               "      --version  show the version\n\n"
               "Examples:");
    print_unescaped(stdout, current->examples);
}

static int run_command(int argc, char **argv)
{
    spelling guess = {.typed = argv[0] + strspn(argv[0], "-")};
    const command *row;
    for (size_t i = 0; (row = command_at(i)); i++) {
        if (strcmp(row->name, argv[0]) == 0)
            return row->run(argc, argv);
        if (row->meaning)
            spelling_offer(&guess, row->name);
    }
    spelling_offer(&guess, "--version");

    const char *kind = argv[0][0] == '-' ? "flag" : "command";
    if (strchr(argv[0], '/') || (!guess.best && access(argv[0], F_OK) == 0))
        message_print("unknown %s '%s': did you mean '%s %s %s'?", kind, argv[0], current->program,
                      current->command_for_path, argv[0]);
    else if (guess.best)
        message_print("unknown %s '%s': did you mean '%s'?", kind, argv[0], guess.best);
    else
        message_print("unknown %s '%s': see '%s --help'", kind, argv[0], current->program);
    return EXIT_USAGE;
}

static int help_command(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--version") == 0)
        flags_print_version();
    else if (argc > 1 && argv[1][0] != '-')
        return run_command(2, (char *[]){argv[1], "--help", NULL});
    else
        print_help();
    return EXIT_SUCCESS;
}

int dispatch_main(const command_set *set, int argc, char **argv)
{
    current = set;
    message_program = set->program;
    if (argc < 2)
        return message_error(EXIT_USAGE, "no command given: try '%s', or see '%s --help'",
                             set->first_step, set->program);
    bool asks =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "--version");
    return message_finish_output(asks ? help_command(argc, argv) : run_command(argc - 1, argv + 1));
}

int dispatch_to_sibling(int argc, char **argv)
{
    (void)argc;
    char executable[PATH_MAX], path[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return message_error(EXIT_FAILURE, "cannot tell where sect is installed (%s): mount /proc",
                             strerror(errno));
    text sibling = TEXT_IN(path);
    text_add(&sibling, dirname(executable));
    text_add(&sibling, "/sect-");
    text_add(&sibling, argv[0]);
    argv[0] = path;
    execv(path, argv);
    return message_error(EXIT_FAILURE, "cannot run %s (%s): keep it beside sect, or reinstall",
                         path, strerror(errno));
}
