#include "cli/paths/trace_front_end.h"

#include "cli/common/cache_flags.h"
#include "output/json.h"

replay_source *trace_front_end_pass(paths_input *opened, const char *activity)
{
    traced_paths *traced = opened->state;
    progress_clear(&opened->line);
    traced->input.line.activity = activity;
    return &traced->input.source;
}

static void describe_reduction(paths_input *opened, const reduced_trace *reduced)
{
    double blocks = (double)reduced->blocks, kept = (double)reduced->kept_blocks;
    double steps = (double)sequence_step_count(&opened->run);
    if (!reduced->blocks)
        return;
    json_object_set_new(opened->head, "reduction",
                        json_pack("{sI sI sf}", "blocks", (json_int_t)reduced->blocks,
                                  "before_compaction", (json_int_t)reduced->kept_blocks, "share",
                                  1 - steps / blocks));
    array_push(
        &opened->notes,
        arena_format(
            &opened->run.memory,
            "Reduced by %.1f%% from %s blocks: %.1f%% by %s, %.1f%% by compacting loops",
            (1 - steps / blocks) * 100, table_count_text(&opened->run.memory, reduced->blocks),
            (1 - kept / blocks) * 100, opened->grain == GRAIN_CALL ? "keeping calls" : "regions",
            (kept - steps) / blocks * 100));
}

static bool read_trace(paths_input *opened, failure *why)
{
    traced_paths *traced = opened->state = memory_allocate(1, sizeof *traced);
    traced->reduced.run = &opened->run;
    flow_grain grain = opened->grain == GRAIN_CALL ? FLOW_BY_CALL : FLOW_BY_REGION;
    traced->caches = cache_flags_read(&opened->options->caches);
    if (!trace_input_open(&traced->input, opened->path, &opened->options->trace, NAME_CODE, why) ||
        !reduced_check_size(&traced->input.source, why))
        return false;
    if (opened->options->is_for_hot)
        traced->misses = miss_stream_start(traced->input.source.whole, &traced->caches);
    if (!reduced_choose_steps(&traced->reduced, trace_front_end_pass(opened, "finding regions"),
                              grain, why) ||
        !reduced_list_steps(&traced->reduced, trace_front_end_pass(opened, "listing steps"), why))
        return false;
    trace_input_print_warnings(&traced->input);
    opened->title = trace_input_command(&opened->run.memory, &traced->input);
    opened->head = trace_input_json(&traced->input);
    describe_reduction(opened, &traced->reduced);
    return true;
}

static void put_costs(table *rows, const paths_input *opened, const path_part *part)
{
    (void)opened;
    const double *costs = part->costs;
    double thousands = costs[SIGNATURE_INSTRUCTIONS] / 1000;
    table_put_number(rows, "d1_mpki", "D1/k", COLUMN_RATIO, costs[SIGNATURE_D1_MISSES] / thousands);
    table_put_number(rows, "i1_mpki", "I1/k", COLUMN_RATIO, costs[SIGNATURE_I1_MISSES] / thousands);
    table_put_number(rows, "ll_mpki", "LL/k", COLUMN_RATIO, costs[SIGNATURE_LL_MISSES] / thousands);
    table_put_number(rows, "instructions", NULL, COLUMN_COUNT, costs[SIGNATURE_INSTRUCTIONS]);
    table_put_number(rows, "rounds", NULL, COLUMN_COUNT, costs[SIGNATURE_ROUNDS]);
    table_put_number(rows, "d1_misses", NULL, COLUMN_COUNT, costs[SIGNATURE_D1_MISSES]);
    table_put_number(rows, "i1_misses", NULL, COLUMN_COUNT, costs[SIGNATURE_I1_MISSES]);
    table_put_number(rows, "ll_misses", NULL, COLUMN_COUNT, costs[SIGNATURE_LL_MISSES]);
    table_put_number(rows, "cycles", NULL, COLUMN_COUNT, signature_cycles(costs));
    table_put_number(rows, "energy", NULL, COLUMN_COUNT, signature_energy(costs));
}

static bool measure_trace(paths_input *opened, path_list *hot, failure *why)
{
    traced_paths *traced = opened->state;
    if (!signatures_measure(&traced->signatures, hot, &traced->reduced,
                            trace_front_end_pass(opened, "simulating"),
                            &(signature_query){.misses = traced->misses}, why))
        return false;
    progress_clear(&traced->input.line);
    json_put_text(opened->head, "misses", "simulated");
    json_object_set_new(opened->head, "caches", cache_flags_json(&traced->caches));
    array_push(&opened->notes,
               arena_format(&opened->run.memory,
                            "Simulated: misses for each 1,000 instructions, in %s",
                            cache_flags_describe(&opened->run.memory, &traced->caches)));
    return true;
}

static void add_step(const paths_input *opened, const path_list *hot, step_place place,
                     path_part *sum)
{
    const traced_paths *traced = opened->state;
    signatures_add_step(&traced->signatures, hot, place.path, place.part, place.step, sum->costs);
    sum->weight = (uint64_t)sum->costs[SIGNATURE_INSTRUCTIONS];
}

static void close_trace(paths_input *opened)
{
    traced_paths *traced = opened->state;
    if (!traced)
        return;
    miss_stream_free(traced->misses);
    signatures_free(&traced->signatures);
    reduced_free(&traced->reduced);
    trace_input_close(&traced->input);
    free(traced);
}

const front_end trace_front_end = {
    .kind = "exact",
    .noun = "a trace",
    .units = "instructions",
    .basis = "counted",
    .grains = {GRAIN_BLOCK, GRAIN_CALL},
    .read = read_trace,
    .measure = measure_trace,
    .put_costs = put_costs,
    .add_step = add_step,
    .rounds_cost = SIGNATURE_ROUNDS,
    .close = close_trace,
};
