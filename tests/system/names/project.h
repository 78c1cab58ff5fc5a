/* A small project that a test builds in its own directory, and may then change or remove. */
#pragma once

#include "support/command.h"
#include "support/report.h"

/* Enough for some tens of samples in each function on a fast machine. */
#define PROJECT_ROUNDS "60000000"

/* Copies the sources to project/, and builds project/app. */
static inline void project_build(const char *flags)
{
    run_ok("cp -r $SOURCE/tests/programs/symbols/project . && cd project &&"
           "gcc -O1 -g %s main.c lib/other.c -pthread -o app",
           flags);
}

static inline void project_record(void)
{
    run_ok("sect record -q -o run project/app " PROJECT_ROUNDS);
}
