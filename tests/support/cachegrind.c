#include "support/cachegrind.h"

#include <stdlib.h>

#include "config.h"
#include "support/command.h"

void cachegrind_run(const char *i1, const char *d1, const char *ll, const char *command)
{
    run_ok(VALGRIND_LAUNCHER " --tool=cachegrind --cache-sim=yes --I1=%s "
                             "--D1=%s --LL=%s --cachegrind-out-file=counts %s",
           i1, d1, ll, command);
}

double cachegrind_total(const char *columns)
{
    return strtod(run_ok("awk '/^events:/ { split($0, names) } /^summary:/ { for (i in names) "
                         "sum += names[i] ~ /%s/ ? $i : 0; printf \"%%.0f\", sum }' counts",
                         columns)
                      .out,
                  NULL);
}
