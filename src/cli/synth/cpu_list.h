/* --cpus: the CPUs that a load may run on. */
#pragma once

#include "base/failure.h"

#include "cli/common/flags.h"

/* A row for a table of flags, with a const char * at `at`. */
/* clang-format off */
#define CPUS_FLAG(at) {"cpus", 0, FLAG_TEXT, at, "LIST", "run only on these CPUs, such as 0,2-3"}
/* clang-format on */

/* Keeps this process, and those that it starts, to the list, unless that is NULL. Exits on wrong
 * usage. */
bool cpu_list_apply(const char *typed, failure *why);
