/* Runs one of the product's commands in this process, and checks what every command promises. */
#pragma once

typedef struct {
    int (*run)(int argc, char **argv);
    const char *line; /* The command's name and its arguments, with spaces between them. */
} fuzz_command;

/* It must end with 0, or with 1 and one line of cause; print nothing that acts on a terminal; and
 * with --json print JSON. */
void command_run(const fuzz_command *command);
