/* Rising orders of plain numbers, for array_sort(), qsort() and bsearch(). */
#pragma once

#include <stdint.h>

#include "base/macros.h"

static inline int order_uint32(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static inline int order_uint64(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline int order_double(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}
