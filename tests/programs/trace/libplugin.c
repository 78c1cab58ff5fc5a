/* A library with thread-locals, which the loader allocates at their first use. */
#include "workload.h"

static _Thread_local volatile long counters[3];

DISTINCT volatile long *plugin_local(void);
DISTINCT volatile long *plugin_local(void)
{
    counters[0] = 1;
    return counters;
}
