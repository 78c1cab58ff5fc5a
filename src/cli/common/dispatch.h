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
    const char *description;      /* Lines, each with its newline. */
    const char *examples;         /* The same, indented. */
    const char *first_step;       /* What to try when no command is given. */
    const char *command_for_path; /* What was meant by a path in place of a command. */
    const command *commands;
    size_t command_count;
} command_set;

/* Runs the command that argv[1] names, or "help", and checks that its output was written. */
int dispatch_main(const command_set *set, int argc, char **argv);

/* The command NAME that becomes the program sect-NAME, from this executable's folder. */
int dispatch_to_sibling(int argc, char **argv);
