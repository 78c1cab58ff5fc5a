#include "symbols/range_list.h"

void range_list_add(range_list *list, const code_range *range)
{
    spans_add(&list->by_address, range->start, range->start + range->size, list->ranges.count);
    array_push(&list->ranges, *range);
    list->is_sorted = false;
}

const code_range *range_list_find(range_list *list, uint64_t address)
{
    if (!list->is_sorted)
        spans_sort(&list->by_address);
    list->is_sorted = true;

    const code_range *best = NULL;
    for (const span *each = spans_find(&list->by_address, address); each;
         each = spans_find_next(&list->by_address, each, address))
        if (!best || list->ranges.items[each->value].order > best->order)
            best = &list->ranges.items[each->value];
    return best;
}

void range_list_free(range_list *list)
{
    array_free(&list->ranges);
    array_free(&list->by_address);
}
