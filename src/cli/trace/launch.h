/* Starts a program under the Valgrind tool. */
#pragma once

#include "base/arena.h"
#include "cli/common/program.h"

/* The folder of the tool and its shim; or NULL, and what to install. */
const char *trace_launch_find_tool(arena *memory, failure *why);

/* Refuses what Valgrind cannot run. */
bool trace_launch_check(const program *target, failure *why);

/* Replaces this process. `packer` is the tool's socket, and Valgrind's own messages go to a file
 * in `directory`. Returns on failure. */
void trace_launch_execute(const char *tool_folder, const char *directory, int packer,
                          char **arguments, failure *why);
