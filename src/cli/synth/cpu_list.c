#include "cli/synth/cpu_list.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>

#include "cli/common/message.h"

static bool read_number(const char **at, unsigned long *number)
{
    char *end;
    bool is_digit = isdigit((unsigned char)**at);
    *number = strtoul(*at, &end, 10);
    *at = end;
    return is_digit;
}

/* `beyond` gets a CPU that no set can hold. */
static bool parse(const char *at, cpu_set_t *set, unsigned long *beyond)
{
    CPU_ZERO(set);
    do {
        unsigned long first, last;
        if (!read_number(&at, &first))
            return false;
        last = first;
        if (*at == '-' && (at++, !read_number(&at, &last) || last < first))
            return false;
        *beyond = last >= CPU_SETSIZE ? last : *beyond;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, set);
    } while (*at++ == ',');
    return !at[-1];
}

bool cpu_list_apply(const char *typed, failure *why)
{
    cpu_set_t wanted, given;
    unsigned long lacking = 0;
    if (!typed)
        return true;
    if (!parse(typed, &wanted, &lacking))
        usage_error("--cpus cannot be '%s': give numbers and ranges, such as 0,2-3", typed);
    return (!lacking && sched_setaffinity(0, sizeof wanted, &wanted) == 0 &&
            sched_getaffinity(0, sizeof given, &given) == 0 && CPU_EQUAL(&wanted, &given)) ||
           fail(why,
                "not all of the CPUs %s are ours to use: 'taskset -pc $$' lists those that are",
                typed);
}
