/* The environment, reached directly: programs such as bash define their own getenv and setenv. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A variable's value; NULL if it is unset or empty. */
const char *environment_get(const char *name);

/* Adds or replaces `entry`, "NAME=value", which must last for ever. Call it before main. */
bool environment_put(char *entry);

/* Copies the list `entries` into `copy`, which must have environment_copy_size() bytes, and adds or
 * replaces `entry` there. Async-signal-safe. */
size_t environment_copy_size(char *const *entries);
char **environment_copy_with(char **copy, char *const *entries, char *entry);

/* The program's arguments, ending with NULL. */
char **environment_arguments(void);

/* An address above every frame of the main thread. */
void *environment_stack_top(void);
