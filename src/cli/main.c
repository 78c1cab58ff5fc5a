/* Finds the command and runs it. */
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/message.h"
#include "cli/spelling.h"

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *meaning; /* NULL keeps it out of the help. */
} command;

static int help_command(int argc, char **argv);

static const command commands[] = {
    {"record", record_command, "run a program and sample it"},
    {"report", report_command, "show where the time went"},
    {"export", export_command, "write a recording for another tool"},
    {"summary", summary_command, NULL},
    {"doctor", doctor_command, "say what works on this machine, and why"},
    {"events", events_command, "list what can be sampled or counted"},
    {"help", help_command, "show a command's flags, with examples"},
};

static void print_help(void)
{
    puts("usage: sect COMMAND [flags]\n\n"
         "Shows where a program spends its time, with no root and no rebuild.\n\n"
         "Commands:");
    for (const command *row = commands; row < commands + COUNT_OF(commands); row++)
        if (row->meaning)
            printf("  %-10s%s\n", row->name, row->meaning);
    puts("\nFlags:\n"
         "  -h, --help     show this help\n"
         "      --version  show the version\n\n"
         "Examples:\n"
         "  sect record -- ./app input.txt\n"
         "  sect report --by line");
}

static int run_command(int argc, char **argv)
{
    spelling guess = {.typed = argv[0] + strspn(argv[0], "-")};
    for (const command *row = commands; row < commands + COUNT_OF(commands); row++) {
        if (strcmp(row->name, argv[0]) == 0)
            return row->run(argc, argv);
        if (row->meaning)
            spelling_offer(&guess, row->name);
    }
    spelling_offer(&guess, "--version");

    const char *kind = argv[0][0] == '-' ? "flag" : "command";
    if (strchr(argv[0], '/'))
        message_print("unknown %s '%s': did you mean 'sect record %s'?", kind, argv[0], argv[0]);
    else if (guess.best)
        message_print("unknown %s '%s': did you mean '%s'?", kind, argv[0], guess.best);
    else
        message_print("unknown %s '%s': see 'sect --help'", kind, argv[0]);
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

int main(int argc, char **argv)
{
    if (argc < 2)
        return message_error(EXIT_USAGE, "no command given: try 'sect record ./app', or see "
                                         "'sect --help'");
    bool asks =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "--version");
    return message_finish_output(asks ? help_command(argc, argv) : run_command(argc - 1, argv + 1));
}
