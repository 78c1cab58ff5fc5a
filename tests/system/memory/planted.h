/* What the tests of tests/programs/layout/cases.h share. */
#pragma once

#include "support/command.h"
#include "support/report.h"

#define CACHES " --i1 32K,8,64 --d1 32K,8,64 --ll 256K,16,64"

static inline void trace_case(const char *name)
{
    run_ok("sect trace -o t $PROGRAMS/layout/planted %s", name);
}
