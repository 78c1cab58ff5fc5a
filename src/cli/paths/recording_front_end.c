/* A recording, as the stages that its samples show. */
#include <math.h>

#include "analysis/paths/sampled/sampled_costs.h"
#include "base/units.h"
#include "cli/common/overview.h"
#include "cli/common/profile_fields.h"
#include "cli/paths/front_end.h"
#include "output/json.h"
#include "output/print.h"

enum { COMMAND_WIDTH = 100 };
/* Beside the time in steps, this much makes periods visibly longer than their steps. */
#define NOTABLE_QUEUEING 0.1

typedef struct {
    input opened;
    sampled_sequence sampled;
    const recording_cost *cost;
} recording_state;

static profile_filter filter_of(const paths_input_options *options, const recording *run)
{
    profile_filter filter = PROFILE_EVERYTHING;
    filter.phase = options->trace.phase;
    filter.thread = options->trace.thread;
    filter.process = options->trace.process;
    filter.rank = options->rank;
    filter.function = options->trace.function;
    filter.from_ns = options->from_ns;
    filter.to_ns = options->to_ns;
    filter.cost = options->cost == NOT_CHOSEN ? listed_samples_usual_cost(run) : options->cost;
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
    if (state->sampled.idle_threads)
        array_push(&opened->notes,
                   arena_format(memory, "Left out, as nearly idle: %s; choose one with --thread",
                                table_counted(memory, state->sampled.idle_threads, "thread")));
    double queued_ns = state->sampled.queued_ns;
    if (queued_ns > NOTABLE_QUEUEING * (double)opened->run.total_weight * NS_PER_MS)
        array_push(
            &opened->notes,
            arena_format(memory, "In no step, since the machine was busy: %s of waiting for a CPU",
                         table_format_number(memory, COLUMN_SECONDS, queued_ns / NS_PER_SECOND)));
    opened->units = state->sampled.weighs_time ? "milliseconds" : opened->units;
    if (state->sampled.weighs_time && opened->options->cost == NOT_CHOSEN)
        opened->cost_flag = "--cost wall";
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
    profile_filter filter = filter_of(opened->options, state->opened.run);
    sampled_options options = {opened->grain == GRAIN_FUNCTION, opened->options->is_for_hot};
    selection chosen;
    bool done = selection_make(&chosen, &state->opened.names, &filter, why) &&
                sampled_sequence_build(&state->sampled, &opened->run, &state->opened.names, &chosen,
                                       options, why);
    state->cost = chosen.cost;
    selection_free(&chosen);
    if (done)
        describe(opened, state);
    return done;
}

static bool measure(paths_input *opened, path_list *hot, failure *why)
{
    (void)why;
    sampled_costs_measure(&((recording_state *)opened->state)->sampled, hot);
    return true;
}

static double mean_of(cost_unit unit, const path_part *part, unsigned sum, unsigned count)
{
    return cost_unit_value(unit, part->costs[sum]) / part->costs[count];
}

/* A step in which no sample of those occurrences fell took an unknown time there, and not none. */
static double seen_mean_of(cost_unit unit, const path_part *part, unsigned sum, unsigned count)
{
    return part->costs[sum] > 0 ? mean_of(unit, part, sum, count) : NAN;
}

static bool is_loop(const paths_input *opened, const path_part *part)
{
    return part->positions && opened->run.threads.items[part->thread].turns;
}

/* A whole event loop is timed, and all else has the cost of its samples. */
static cost_unit compared_unit(const paths_input *opened, const path_part *part)
{
    return is_loop(opened, part) ? UNIT_NANOSECONDS
                                 : ((const recording_state *)opened->state)->cost->unit;
}

/* A step's `part` has no positions. In text, only steps have room for the slowest. */
static void put_costs(table *rows, const paths_input *opened, const path_part *part)
{
    const recording_cost *cost = ((const recording_state *)opened->state)->cost;
    double times = (double)part->times;
    /* An event's count would pass for CPU time under this key. */
    bool is_event = cost->label == cost->run->event;
    table_put(rows, cost->name, arena_format(&rows->memory, "%s each", cost->heading),
              profile_cost_column(cost->unit),
              cell_if(!is_event, cost_unit_value(cost->unit, part->costs[SAMPLED_COST]) / times));
    if (cost->stream_count > 1 && cost_has_stream(cost, STREAM_CPU))
        table_put_number(rows, "cpu", "CPU each", COLUMN_SECONDS,
                         part->costs[SAMPLED_CPU_COST] / times / NS_PER_SECOND);
    table_put_number(rows, "period", "Period", COLUMN_SECONDS,
                     mean_of(UNIT_NANOSECONDS, part, SAMPLED_PERIODS_NS, SAMPLED_PERIOD_COUNT));
    cost_unit unit = compared_unit(opened, part);
    table_put_number(rows, "typical", part->positions ? NULL : "Typical", profile_cost_column(unit),
                     seen_mean_of(unit, part, SAMPLED_TYPICAL_COST, SAMPLED_TYPICAL_COUNT));
    table_put_number(rows, "slowest", part->positions ? NULL : "Slowest", profile_cost_column(unit),
                     seen_mean_of(unit, part, SAMPLED_SLOW_COST, SAMPLED_SLOW_COUNT));
}

static void add_step(const paths_input *opened, const path_list *hot, step_place place,
                     path_part *sum)
{
    const path *listed = &hot->paths.items[place.path];
    if (place.step < listed->length)
        sampled_costs_add_step(&((const recording_state *)opened->state)->sampled, &opened->run,
                               &listed->parts[place.part], place.step, sum);
}

static double excess_of(cost_unit unit, const path_part *part)
{
    return mean_of(unit, part, SAMPLED_SLOW_COST, SAMPLED_SLOW_COUNT) -
           mean_of(unit, part, SAMPLED_TYPICAL_COST, SAMPLED_TYPICAL_COUNT);
}

/* Names the step that adds the most to the slowest occurrences, or says what else does. */
static const char *cause_of_slowest(arena *memory, const paths_input *opened, const path_list *hot,
                                    size_t index)
{
    const path *listed = &hot->paths.items[index];
    const recording_cost *cost = ((const recording_state *)opened->state)->cost;
    const char *label = NULL;
    double most = 0, all = 0;
    for (uint32_t step = 0; step < listed->length; step++) {
        path_part sum = {0};
        for (uint32_t part = 0; part < listed->part_count; part++)
            add_step(opened, hot, (step_place){index, part, step}, &sum);
        double excess = excess_of(cost->unit, &sum);
        all += excess > 0 ? excess : 0;
        if (excess > most) {
            most = excess;
            label = opened->run.symbols.items[listed->steps[step]].label;
        }
    }
    path_part total = path_total(listed);
    const char *step =
        label ? arena_format(memory, " The step that grows most is %s, by %s.",
                             table_printable(memory, label),
                             table_format_number(memory, profile_cost_column(cost->unit), most))
              : "";
    if (!is_loop(opened, &total) || cost->unit != UNIT_NANOSECONDS ||
        all >= excess_of(UNIT_NANOSECONDS, &total) / 2)
        return step;
    return arena_format(memory, "%s Most of the difference is in no step: the thread %s.", step,
                        cost_has_stream(cost, STREAM_WAIT)
                            ? "waited for a CPU, or did something rare"
                            : "waited, or did something rare");
}

static const char *mean_text(arena *memory, cost_unit unit, const path_part *part, unsigned sum,
                             unsigned count)
{
    return table_format_number(memory, profile_cost_column(unit), mean_of(unit, part, sum, count));
}

/* The compiler may have laid the code out in any order, so that order must not pass for a fact. */
static void print_ties(arena *memory, const paths_input *opened, const path *listed)
{
    const recording_state *state = opened->state;
    const sampled_span *steps = &state->sampled.spans.items[*listed->positions];
    const char *ties = NULL;
    for (uint32_t first = 0, end; first < listed->length; first = end) {
        for (end = first + 1; end < listed->length && steps[end].is_tied;)
            end++;
        if (end - first > 1)
            ties = arena_format(memory, "%s%s%u %s %u", ties ?: "", ties ? ", or of " : "",
                                first + 1, end - first > 2 ? "to" : "and", end);
    }
    if (ties)
        print_prose("The samples do not tell the order of steps %s: it is guessed from the code.",
                    ties);
}

static void print_finding(const paths_input *opened, const path_list *hot, size_t index)
{
    path_part total = path_total(&hot->paths.items[index]);
    if (!total.costs[SAMPLED_SLOW_COUNT] && !is_loop(opened, &total))
        return;
    arena memory = {0};
    cost_unit unit = compared_unit(opened, &total);
    print_blank();
    if (is_loop(opened, &total))
        print_prose("An event loop: its turns were counted and timed, and its steps sampled.");
    if (total.costs[SAMPLED_SLOW_COUNT])
        print_prose("The slowest %s of %s took %s%s, and a typical one %s.%s",
                    table_count_text(&memory, (uint64_t)round(total.costs[SAMPLED_SLOW_COUNT])),
                    table_count_text(&memory, total.times),
                    mean_text(&memory, unit, &total, SAMPLED_SLOW_COST, SAMPLED_SLOW_COUNT),
                    is_loop(opened, &total) ? " between polls" : "",
                    mean_text(&memory, unit, &total, SAMPLED_TYPICAL_COST, SAMPLED_TYPICAL_COUNT),
                    cause_of_slowest(&memory, opened, hot, index));
    print_ties(&memory, opened, &hot->paths.items[index]);
    arena_free(&memory);
}

static void close_recording(paths_input *opened)
{
    recording_state *state = opened->state;
    if (!state)
        return;
    sampled_sequence_free(&state->sampled);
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
    .add_step = add_step,
    .print_finding = print_finding,
    .close = close_recording,
};
