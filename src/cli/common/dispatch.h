/* A program's commands are one table, from which its --help follows. The man pages and the shells'
 * completion, in packaging/, read that help. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *meaning; /* NULL keeps it out of the help. */
} command;

typedef struct {
    const char *program;
    const char *description; /* Lines, each with its newline. */
    const char *examples;    /* The same, indented. */
    const char *first_step;  /* The command line to suggest when no command is given. */
    /* The command to suggest when a path is given in place of a command. */
    const char *command_for_path;
    const command *commands;
    size_t command_count;
} command_set;

/* Runs the command that argv[1] names, or "help", and checks that its output was written. */
int dispatch_main(const command_set *set, int argc, char **argv);

/* Runs the command NAME by executing the program sect-NAME, from this executable's folder. */
int dispatch_to_sibling(int argc, char **argv);
