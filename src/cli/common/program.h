/* Finds the program that a user named, and checks whether the agent can be preloaded into it. */
#pragma once

#include <limits.h>

#include "base/failure.h"

typedef enum {
    REACH_ALL,      /* As far as its file shows. */
    REACH_CHILDREN, /* It ignores LD_PRELOAD, and hands it on to what it starts. */
    REACH_NONE,     /* Preloading would do nothing, or stop it from starting. */
} program_reach;

typedef struct {
    char path[PATH_MAX]; /* Holds a slash. */
    bool is_elf;
    program_reach reach;
    bool is_observable;  /* The obstacle does not keep the observer from sampling it. */
    bool stops_valgrind; /* The obstacle prevents tracing too. */
    failure obstacle;    /* Unless the reach is REACH_ALL. */
} program;

/* Searches PATH as a shell does, and follows a script's #! line. Fails if it could not be run. */
bool program_find(program *found, const char *name, failure *why);

/* Whether the agent starts in the ELF file at this path, if it is preloaded. */
bool program_takes_agent(const char *path);

/* Replaces this process. As in a shell, text without a #! line goes to sh. Returns on failure. */
void program_execute(const program *which, char **arguments, failure *why);
