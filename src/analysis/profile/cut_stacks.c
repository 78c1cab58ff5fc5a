#include "analysis/profile/cut_stacks.h"

#include "analysis/profile/trimmed_stacks.h"
#include "base/macros.h"

enum { NAMED_PLACES = 3 }; /* They fit in a line or two. */

static bool is_gap(const recording *run, uint32_t frame)
{
    return frame >= NODE_FIRST &&
           run->locations.items[run->frames.items[frame].location].address == ADDRESS_OF_GAP;
}

/* For each frame, the nearest on its stack whose caller is missing; or 0. Free the result. */
static uint32_t *find_cuts(const recording *run)
{
    uint32_t *cuts = memory_allocate(run->frames.count, sizeof *cuts);
    for (uint32_t i = NODE_FIRST; i < run->frames.count; i++) {
        uint32_t caller = run->frames.items[i].caller;
        cuts[i] = caller == NODE_CUT || is_gap(run, caller) ? i : cuts[caller];
    }
    return cuts;
}

void cut_stacks_mark(builder *build)
{
    const recording *run = trimmed_stacks_whole(build->names)->run;
    if (!recording_has_flag(run, PROCESS_STACKS))
        return;
    uint32_t *cuts = find_cuts(run);
    for (size_t i = NODE_FIRST; i < run->frames.count; i++)
        build->stacks[i].incomplete = cuts[i] ? build->stacks[i].cost : 0;
    free(cuts);
}

typedef struct {
    const symbols_function *function;
    double cost;
} cut_place;

static int compare_places(const void *left, const void *right)
{
    return COMPARE(((const cut_place *)right)->cost, ((const cut_place *)left)->cost);
}

/* "f (40.0%), g (9.1%)" */
static const char *name_places(builder *build)
{
    code_names *names = trimmed_stacks_whole(build->names);
    const recording *run = names->run;
    uint32_t *cuts = find_cuts(run);
    ARRAY(cut_place) places = {0};
    for (size_t i = NODE_FIRST; i < run->frames.count; i++) {
        if (!(build->stacks[i].incomplete > 0))
            continue;
        const symbols_function *function =
            code_names_outermost(code_names_location(names, run->frames.items[cuts[i]].location));
        cut_place *place = array_slot(&places, function->index);
        *place = (cut_place){function, place->cost + build->stacks[i].incomplete};
    }
    if (places.count)
        qsort(places.items, places.count, sizeof *places.items, compare_places);

    profile *result = build->result;
    const char *list = "";
    for (size_t i = 0; i < places.count && places.items[i].function; i++) {
        if (i == NAMED_PLACES) {
            list = arena_format(&result->memory, "%s and others", list);
            break;
        }
        list = arena_format(&result->memory, "%s%s%s (%.1f%%)", list, i ? ", " : "",
                            places.items[i].function->name,
                            100 * places.items[i].cost / result->total.cost);
    }
    array_free(&places);
    free(cuts);
    return list;
}

void cut_stacks_explain(builder *build)
{
    profile *result = build->result;
    double share = result->total.cost > 0 ? result->total.incomplete / result->total.cost : 0;
    if (share < NOTICEABLE_CUT_SHARE)
        return;
    result->cut_note = arena_format(
        &result->memory,
        "%.1f%% has stacks that are cut or have a gap, at %s: totals of callers are lower bounds",
        100 * share, name_places(build));
    array_push(&result->notes, result->cut_note);
}

bool cut_stacks_bound_total(const profile *result, const profile_row *row)
{
    bool follows_stacks = result->view == VIEW_FUNCTION || result->view == VIEW_LINE ||
                          result->view == VIEW_MODULE || result->view == VIEW_TOP_DOWN ||
                          (result->view == VIEW_BOTTOM_UP && row->depth);
    return result->cut_note && follows_stacks && !row->counted &&
           result->total.incomplete - row->total.incomplete >=
               NOTICEABLE_CUT_SHARE * result->total.cost;
}
