/* The starts of commands that run make, apart from any make that runs the tests. */
#pragma once

#include "support/command.h"

#define MAKE_HERE "env -u MAKEFLAGS -u MAKELEVEL make --no-print-directory "
#define MAKE MAKE_HERE "-C \"$SOURCE\" "

/* For a target that uses the finished build, which other tests are running and must not change. */
#define MAKE_FROM_BUILD MAKE "BUILD=\"$BUILD\" --old-file=all "
