#include "analysis/paths/path_shape.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/map.h"
#include "base/memory.h"

uint32_t path_shape_root(const uint32_t *steps, uint32_t length)
{
    for (uint32_t rest = length, factor = 2; rest > 1;) {
        if (factor > rest / factor)
            factor = rest;
        if (rest % factor) {
            factor++;
            continue;
        }
        rest /= factor;
        uint32_t part = length / factor;
        if (memcmp(steps, steps + part, (length - part) * sizeof *steps) == 0)
            length = part;
    }
    return length;
}

double path_shape_variety(const uint32_t *steps, uint32_t length)
{
    /* Only this many steps are examined, which bounds the cost for each candidate. */
    enum { MOST_STEPS = 4096 };
    uint32_t seen = MIN(length, MOST_STEPS);
    map moves = {0};
    for (uint32_t i = 1; i < seen; i++)
        map_intern(&moves, steps[i - 1], steps[i], 0);
    /* If transitions already repeat in the steps examined, assume that the rest adds few new
     * ones. */
    double share = (double)moves.count / seen;
    map_free(&moves);
    share *= seen / (seen + (1 - share) * (length - seen));
    return share * share * length / (length - 1);
}

/* Knuth-Morris-Pratt search for `part` in `count` steps of a path that wraps around after
 * `length`. */
static bool holds(const uint32_t *steps, uint32_t length, size_t count, const uint32_t *part,
                  uint32_t part_length)
{
    uint32_t *borders = memory_allocate(part_length, sizeof *borders), same = 0;
    for (uint32_t i = 1; i < part_length; i++) {
        while (same && part[i] != part[same])
            same = borders[same - 1];
        borders[i] = same += part[i] == part[same];
    }
    same = 0;
    for (size_t i = 0; i < count && same < part_length; i++) {
        uint32_t step = steps[i < length ? i : i - length];
        while (same && step != part[same])
            same = borders[same - 1];
        same += step == part[same];
    }
    free(borders);
    return same == part_length;
}

bool path_shape_is_related(const uint32_t *a, uint32_t a_length, const uint32_t *b,
                           uint32_t b_length)
{
    if (a_length < b_length)
        return holds(b, b_length, b_length, a, a_length);
    return holds(a, a_length, (size_t)a_length * (a_length == b_length ? 2 : 1), b, b_length);
}
