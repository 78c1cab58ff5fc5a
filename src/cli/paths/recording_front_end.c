/* A recording, as the stages that its samples show. */
#include "analysis/paths/sampled/sampled_sequence.h"
#include "base/units.h"
#include "cli/common/overview.h"
#include "cli/common/profile_fields.h"
#include "cli/paths/front_end.h"
#include "output/json.h"

enum { COMMAND_WIDTH = 100 };

typedef struct {
    input opened;
    sampled_sequence sampled;
    const recording_cost *cost;
} recording_state;

static profile_filter filter_of(const paths_input_options *options)
{
    profile_filter filter = PROFILE_EVERYTHING;
    filter.phase = options->trace.phase;
    filter.thread = options->trace.thread;
    filter.process = options->trace.process;
    filter.rank = options->rank;
    filter.function = options->trace.function;
    filter.from_ns = options->from_ns;
    filter.to_ns = options->to_ns;
    filter.cost = options->cost == NOT_CHOSEN ? COST_CPU : options->cost;
    return filter;
}

static void describe(paths_input *opened, recording_state *state)
{
    arena *memory = &opened->run.memory;
    const recording *run = state->opened.run;
    progress_clear(&opened->line);
    input_print_warnings(&state->opened);
    opened->title = overview_command(memory, run, COMMAND_WIDTH);
    if (state->sampled.stray_count)
        array_push(&opened->notes,
                   arena_format(memory, "Stray samples, counted with the step before them: %s",
                                table_count_text(memory, state->sampled.stray_count)));
    opened->head = json_object();
    json_put_text(opened->head, "command", run->processes.items[0].command);
    input_put_cost(opened->head, state->cost);
    json_put_flag(opened->head, "complete", run->complete);
    json_put_texts(opened->head, "warnings", &state->opened.warnings);
    json_put_count(opened->head, "stray_samples", state->sampled.stray_count);
}

static bool read_recording(paths_input *opened, failure *why)
{
    recording_state *state = opened->state = memory_allocate(1, sizeof *state);
    if (!input_open(&state->opened, opened->path, &opened->options->trace.lookup, SYMBOLS_INLINES,
                    why))
        return false;
    if (state->opened.run->sections_only)
        return fail(why, "%s has no samples in order: record it without --sections-only",
                    opened->path);
    profile_filter filter = filter_of(opened->options);
    if (cost_has_stream(cost_definition(filter.cost), STREAM_WAIT))
        return fail(why, "paths follow code that runs, so they have no waits: leave out --cost");
    selection chosen;
    bool done = selection_make(&chosen, &state->opened.names, &filter, why) &&
                sampled_sequence_build(&state->sampled, &opened->run, &state->opened.names, &chosen,
                                       opened->grain == GRAIN_FUNCTION, why);
    state->cost = chosen.cost;
    selection_free(&chosen);
    if (done)
        describe(opened, state);
    return done;
}

static bool measure(paths_input *opened, path_list *hot, failure *why)
{
    (void)why;
    sampled_sequence_measure(&((recording_state *)opened->state)->sampled, hot);
    return true;
}

static void put_costs(table *rows, const paths_input *opened, const path_part *part)
{
    const double *costs = part->costs;
    const recording_cost *cost = ((const recording_state *)opened->state)->cost;
    /* An event's count would pass for CPU time under this key. */
    bool is_event = cost->label == cost->run->event;
    table_put(rows, cost->name, arena_format(&rows->memory, "%s each", cost->heading),
              profile_cost_column(cost->unit),
              cell_if(!is_event, cost_unit_value(cost->unit, costs[SAMPLED_COST]) / part->count));
    table_put_number(rows, "period", "Period", COLUMN_SECONDS,
                     costs[SAMPLED_PERIODS_NS] / costs[SAMPLED_PERIOD_COUNT] / NS_PER_SECOND);
}

static void close_recording(paths_input *opened)
{
    recording_state *state = opened->state;
    if (!state)
        return;
    array_free(&state->sampled.spans);
    input_close(&state->opened);
    free(state);
}

const front_end recording_front_end = {
    .kind = "sampled",
    .noun = "a recording",
    .units = "samples",
    .basis = "sampled",
    .grains = {GRAIN_CONTEXT, GRAIN_FUNCTION},
    .read = read_recording,
    .measure = measure,
    .put_costs = put_costs,
    .close = close_recording,
};
