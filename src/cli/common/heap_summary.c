#include "cli/common/heap_summary.h"

#include "cli/common/next_command.h"
#include "cli/common/profile_fields.h"

/* NULL if the recording cannot give the cost. */
static const char *total_of(arena *memory, input *opened, cost_id cost)
{
    profile_query query = {.view = VIEW_PROCESS, .filter = PROFILE_EVERYTHING, .is_bare = true};
    query.filter.cost = cost;
    profile result;
    const char *total = profile_build(&result, &opened->names, &query, &(failure){""})
                            ? profile_total_text(memory, &result)
                            : NULL;
    profile_free(&result);
    return total;
}

static void describe_totals(heap_summary *heap, input *opened)
{
    arena *memory = &heap->memory;
    heap->totals = arena_format(memory, "%s allocated in %s calls, %s",
                                profile_total_text(memory, &heap->functions),
                                total_of(memory, opened, COST_ALLOCATIONS),
                                cost_is_exact(heap->functions.cost) ? "counted" : "sampled");
    const char *peak = total_of(memory, opened, COST_PEAK);
    const char *leaked = total_of(memory, opened, COST_LEAKED);
    if (!leaked)
        return;
    leaked = arena_format(memory, "%s %s", leaked,
                          cost_of(opened->run, COST_LEAKED, &(failure){""})->meaning);
    heap->live = peak ? arena_format(memory, "%s at the peak, %s", peak, leaked)
                      : arena_format(memory, "%s; the peak is too small to measure", leaked);
}

void heap_summary_find(heap_summary *heap, input *opened, const lookup_options *lookup)
{
    heap->is_recorded = opened->run->streams[STREAM_HEAP].is_recorded;
    profile_query query = {.view = VIEW_FUNCTION, .filter = PROFILE_EVERYTHING};
    query.filter.cost = COST_ALLOCATED;
    failure why;
    if (!heap->is_recorded)
        return;
    if (!profile_build(&heap->functions, &opened->names, &query, &why)) {
        heap->totals = arena_format(&heap->memory, "No heap profile: %s.", why.text);
        return;
    }
    describe_totals(heap, opened);
    own_lines_build(&heap->own, opened, lookup, &heap->functions, &query.filter);
}

void heap_summary_free(heap_summary *heap)
{
    profile_free(&heap->functions);
    own_lines_free(&heap->own);
    arena_free(&heap->memory);
}

void heap_summary_print(const heap_summary *heap, size_t limit, printer to)
{
    if (!heap->is_recorded)
        return;
    const profile *shown = heap->own.leads ? &heap->own.lines : &heap->functions;
    print_line_to(to, "%s", heap->totals);
    if (heap->live)
        print_line_to(to, "%s", heap->live);
    if (shown->total.cost > 0)
        profile_table_print(shown, LAYOUT_BRIEF, own_lines_worth_showing(shown, limit), to);
    array_each(note, &shown->notes)
        print_line_to(to, "Note: %s", *note);
}

const char *heap_summary_next(const heap_summary *heap)
{
    if (!(heap->functions.total.cost > 0))
        return NULL;
    return heap->own.leads ? "--cost allocated " NEXT_OWN_LINES
                           : "--cost allocated --tree bottom-up";
}
