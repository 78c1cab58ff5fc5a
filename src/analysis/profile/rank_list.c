#include "analysis/profile/rank_list.h"

#include <ctype.h>
#include <stdlib.h>

static bool read_number(const char **at, long *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtol(*at, (char **)at, 10);
    return true;
}

static bool scan(const char *at, int32_t rank, bool *found)
{
    for (long first, last;; at++) {
        if (!read_number(&at, &first))
            return false;
        last = first;
        if (*at == '-') {
            at++;
            if (!read_number(&at, &last) || last < first)
                return false;
        }
        *found |= first <= rank && rank <= last;
        if (*at != ',')
            return !*at;
    }
}

bool rank_list_is_valid(const char *list)
{
    return scan(list, -1, &(bool){false});
}

bool rank_list_has(const char *list, int32_t rank)
{
    bool found = false;
    return scan(list, rank, &found) && found;
}
