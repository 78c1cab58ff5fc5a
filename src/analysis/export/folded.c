/* Folded stacks: "main;parse;next_token 1200", one line a stack. */
#include <inttypes.h>
#include <string.h>

#include "analysis/export/formats.h"
#include "analysis/export/name_table.h"

typedef struct {
    const char *stack;
    uint64_t cost;
} folded_line;

typedef struct {
    name_table names;
    stack_steps steps;
    ARRAY(char) joined;
    arena memory;
} folder;

/* The format has no way to escape a semicolon, which Rust's array types have. */
static const char *fold(folder *work, const stack_costs *costs, uint32_t node)
{
    stack_costs_walk(costs, node, &work->steps);
    work->joined.count = 0;
    array_each(step, &work->steps) {
        uint32_t number =
            name_table_number(&work->names, symbols_distinct_name(step->frame->function));
        if (step > work->steps.items)
            array_push(&work->joined, ';');
        for (const char *at = name_table_at(&work->names, number); *at; at++)
            array_push(&work->joined, (char)(*at == ';' ? ':' : *at));
    }
    return arena_copy(&work->memory, work->joined.items, work->joined.count);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(((const folded_line *)left)->stack, ((const folded_line *)right)->stack);
}

void folded_write(const export_source *source, FILE *out)
{
    const stack_costs *costs = source->costs;
    folder work = {0};
    uint64_t *node_costs = arena_allocate(&work.memory, costs->nodes.count, sizeof *node_costs);
    array_each(entry, &costs->entries)
        node_costs[entry->node] += entry->self.of[0];

    ARRAY(folded_line) lines = {0};
    for (uint32_t node = 1; node < costs->nodes.count; node++)
        if (node_costs[node])
            array_push(&lines, (folded_line){fold(&work, costs, node), node_costs[node]});
    array_sort(&lines, compare_lines);
    if (costs->part) /* The format has no comments, and a cost of 0 changes no sum. */
        fprintf(out, "(partial: %s) 0\n", costs->part);
    array_each(line, &lines) {
        if (line + 1 < lines.items + lines.count && compare_lines(line, line + 1) == 0)
            line[1].cost += line->cost;
        else
            fprintf(out, "%s %" PRIu64 "\n", line->stack, line->cost);
    }
    array_free(&lines);
    array_free(&work.steps);
    array_free(&work.joined);
    name_table_free(&work.names);
    arena_free(&work.memory);
}

static bool ends_with_cost(const char *line, const char *end)
{
    const char *digits = end;
    while (digits > line && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return digits < end && digits > line + 1 && digits[-1] == ' ';
}

/* There is no signature, so ask for more than a list of names and numbers would show. */
bool folded_recognises(const char *start, size_t size)
{
    size_t lines = 0;
    for (const char *line = start, *end; (end = strchr(line, '\n')); line = end + 1, lines++)
        if (!ends_with_cost(line, end))
            return false;
    return lines && strlen(start) == size && (strchr(start, ';') || strstr(start, "(start-up) "));
}
