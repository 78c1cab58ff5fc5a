#include "analysis/profile/library_calls.h"

#include <string.h>

#include "analysis/profile/trimmed_stacks.h"
#include "base/macros.h"

typedef struct {
    uint32_t row;
    profile_call call;
} row_call;

static int compare_calls(const void *left, const void *right)
{
    const row_call *a = left, *b = right;
    return COMPARE(a->row, b->row)
               ?: COMPARE(b->call.cost, a->call.cost) ?: strcmp(a->call.name, b->call.name);
}

void library_calls_add(builder *build, const uint32_t *row_of_stack)
{
    ARRAY(row_call) all = {0};
    map numbers = {0};
    for (uint32_t i = NODE_FIRST; i < build->run->frames.count; i++) {
        const char *name = trimmed_stacks_call(build->names, i);
        if (!name || build->stacks[i].samples == 0 || row_of_stack[i] == RECORDING_NONE)
            continue;
        uint32_t number = map_intern(&numbers, row_of_stack[i], (uintptr_t)name, all.count);
        row_call *sum = array_slot(&all, number);
        *sum = (row_call){row_of_stack[i], {name, sum->call.cost + build->stacks[i].cost}};
    }
    array_sort(&all, compare_calls);

    profile_call *next = arena_allocate(&build->result->memory, all.count, sizeof *next);
    array_each(one, &all) {
        profile_row *row = &build->result->rows.items[one->row];
        row->calls = row->calls ?: next;
        row->call_count++;
        *next++ = one->call;
    }
    array_free(&all);
    map_free(&numbers);
}
