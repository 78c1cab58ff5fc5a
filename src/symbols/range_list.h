/* Code ranges that are given whole, as those of a JIT map or of the saved names are. */
#pragma once

#include <stdbool.h>

#include "symbols/code_range.h"
#include "symbols/spans.h"

/* A zeroed list is empty and ready. It does not own the ranges' strings. */
typedef struct {
    ARRAY(code_range) ranges;
    span_list by_address;
    bool is_sorted;
} range_list;

void range_list_add(range_list *list, const code_range *range);

/* The range of the highest order that holds the address, or NULL. Valid until the next addition. */
const code_range *range_list_find(range_list *list, uint64_t address);

void range_list_free(range_list *list);
