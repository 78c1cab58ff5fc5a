#include "cli/synth/cpu_list.h"

#include <sched.h>
#include <stdlib.h>

#include "analysis/profile/rank_list.h"
#include "cli/common/message.h"

static bool is_beyond_any_set(const char *list)
{
    for (char *end; *list; list = end + (*end != '\0'))
        if (strtoul(list, &end, 10) >= CPU_SETSIZE)
            return true;
    return false;
}

bool cpu_list_apply(const char *typed, failure *why)
{
    if (!typed)
        return true;
    /* CPUs are listed in the same way as ranks. */
    if (!rank_list_is_valid(typed))
        usage_error("--cpus cannot be '%s': give numbers and ranges, such as 0,2-3", typed);
    cpu_set_t wanted = {0}, given;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (rank_list_has(typed, cpu))
            CPU_SET(cpu, &wanted);
    return (!is_beyond_any_set(typed) && sched_setaffinity(0, sizeof wanted, &wanted) == 0 &&
            sched_getaffinity(0, sizeof given, &given) == 0 && CPU_EQUAL(&wanted, &given)) ||
           fail(why,
                "not all of the CPUs %s are ours to use: 'taskset -pc $$' lists those that are",
                typed);
}
