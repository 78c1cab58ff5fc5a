#include "analysis/profile/heap_notes.h"

#include "analysis/recording/heap/blocks.h"
#include "analysis/recording/heap/costs.h"
#include "base/short_name.h"
#include "base/text.h"
#include "base/units.h"
#include "output/table.h"

/* Less than this share is not worth a note; nor are fewer calls, which take about a millisecond. */
static const double noticeable_share = 0.1, noticeable_calls = 10000;

#define ADD_NOTE(result, ...)                                                                      \
    array_push(&(result)->notes, arena_format(&(result)->memory, __VA_ARGS__))

static const char *site_at(builder *build, uint32_t location)
{
    arena *memory = &build->result->memory;
    const symbols_frame *frame = code_names_location(build->names, location)->frames;
    const char *name = short_name_bare(memory, frame->function->name);
    if (!frame->file || !frame->line)
        return name;
    return arena_format(memory, "%s (%s:%u)", name, text_base_name(frame->file), frame->line);
}

static void point_out_short_lived(builder *build)
{
    const recording *run = build->run;
    selection chosen = build->chosen;
    double calls = 0, brief = 0;
    chosen.cost = cost_of(run, COST_ALLOCATIONS, &(failure){""});
    selection_each(thread, sample, &chosen, run)
        calls += sample->cost;
    chosen.cost = cost_of(run, COST_TEMPORARY, &(failure){""});
    if (calls < noticeable_calls || !chosen.cost)
        return;

    double *by_location = memory_allocate(run->locations.count, sizeof *by_location);
    uint32_t most = 0;
    selection_each(thread, sample, &chosen, run) {
        uint32_t location = run->frames.items[sample->stack].location;
        brief += sample->cost;
        by_location[location] += sample->cost;
        most = by_location[location] > by_location[most] ? location : most;
    }
    if (brief >= noticeable_share * calls)
        ADD_NOTE(build->result,
                 "%.0f%% of the allocations are short-lived, %.0f%% of those from %s: see --cost "
                 "temporary",
                 100 * brief / calls, 100 * by_location[most] / brief, site_at(build, most));
    free(by_location);
}

/* Every mapping's stack ends at one address, and no block's does. */
static void explain_mappings(builder *build)
{
    const recording *run = build->run;
    bool *is_mapping = memory_allocate(run->frames.count, sizeof *is_mapping);
    array_each(block, heap_blocks(run))
        is_mapping[block->stack] |= block->is_mapping;
    double bytes = 0;
    for (size_t i = 0; i < run->frames.count; i++)
        bytes += is_mapping[i] ? build->stacks[i].cost : 0;
    free(is_mapping);
    profile *result = build->result;
    if (bytes > noticeable_share * result->total.cost)
        ADD_NOTE(result, "%s of it is anonymous mmap, of which only touched pages are resident",
                 table_format_number(&result->memory, COLUMN_BYTES, bytes));
}

void heap_notes_add(builder *build)
{
    profile *result = build->result;
    cost_id cost = build->chosen.filter.cost;
    if (!cost_has_stream(result->cost, STREAM_HEAP) || !(result->total.cost > 0))
        return;
    if (recording_has_flag(build->run, PROCESS_KEEPS_LATEST))
        ADD_NOTE(result, "under --keep, blocks from before the kept stretch are left out");
    if (cost == COST_PEAK)
        ADD_NOTE(result, "the heap%s was largest at %.3f s",
                 build->run->processes.count > 1 ? " of these processes together" : "",
                 (double)heap_peak_time(result->cost) / NS_PER_SECOND);
    if (result->cost->unit == UNIT_BYTES)
        explain_mappings(build);
    if (cost == COST_ALLOCATED || cost == COST_ALLOCATIONS)
        point_out_short_lived(build);
}
