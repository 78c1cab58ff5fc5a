/* The limits of docs/internals/limits.md hold with little memory and little CPU time. */
#pragma once

#include "support/command.h"

#define CAP "ulimit -v 262144 -t 10; "

#define assert_refused_capped(cause, ...) assert_refused(run(CAP __VA_ARGS__), 1, cause)
