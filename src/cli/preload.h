/* Finds the agent, and puts it in LD_PRELOAD. */
#pragma once

#include <limits.h>

#include "base/failure.h"

/* The agent is lib/libsect.so, beside the folder that holds this executable. */
bool preload_find_agent(char path[PATH_MAX], failure *why);

/* Adds it to this process's LD_PRELOAD, after what is there and in place of any other copy. */
bool preload_add_agent(failure *why);
