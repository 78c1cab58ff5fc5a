#include "cli/paths/trace_front_end.h"

#include "base/macros.h"
#include "cli/common/cache_flags.h"

replay_source *trace_front_end_pass(paths_input *opened, const char *activity)
{
    traced_paths *traced = opened->state;
    progress_clear(&opened->line);
    traced->input.line.activity = activity;
    return &traced->input.source;
}

static const char *as_text(paths_input *opened, column_type type, double number)
{
    return table_format_cell(&opened->run.memory, type, cell_number(number));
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
    array_push(&opened->notes,
               arena_format(&opened->run.memory,
                            "Reduced by %s from %s blocks: %s by %s, %s by compacting loops",
                            as_text(opened, COLUMN_SHARE, 1 - steps / blocks),
                            as_text(opened, COLUMN_COUNT, blocks),
                            as_text(opened, COLUMN_SHARE, 1 - kept / blocks),
                            opened->grain == GRAIN_CALL ? "keeping calls" : "regions",
                            as_text(opened, COLUMN_SHARE, (kept - steps) / blocks)));
}

static bool read_trace(paths_input *opened, failure *why)
{
    traced_paths *traced = opened->state = memory_allocate(1, sizeof *traced);
    traced->reduced.run = &opened->run;
    flow_grain grain = opened->grain == GRAIN_CALL ? FLOW_BY_CALL : FLOW_BY_REGION;
    if (!cache_flags_read(&opened->options->caches, &traced->caches, why) ||
        !trace_input_open(&traced->input, opened->path, &opened->options->trace, NAME_CODE, why) ||
        !reduced_check_size(&traced->input.source, why) ||
        !reduced_choose_steps(&traced->reduced, trace_front_end_pass(opened, "finding regions"),
                              grain, why) ||
        !reduced_list_steps(&traced->reduced, trace_front_end_pass(opened, "listing steps"), why))
        return false;
    trace_input_print_warnings(&traced->input);
    opened->title = trace_input_command(&opened->run.memory, &traced->input);
    opened->head = trace_input_json(&traced->input);
    describe_reduction(opened, &traced->reduced);
    return true;
}

enum {
    CELL_D1_RATE,
    CELL_I1_RATE,
    CELL_LL_RATE,
    CELL_INSTRUCTIONS,
    CELL_ROUNDS,
    CELL_D1,
    CELL_I1,
    CELL_LL,
    CELL_CYCLES,
    CELL_ENERGY,
    CELL_COUNT
};

static const table_column columns[CELL_COUNT] = {
    [CELL_D1_RATE] = {"d1_mpki", "D1/k", COLUMN_RATIO, 0},
    [CELL_I1_RATE] = {"i1_mpki", "I1/k", COLUMN_RATIO, 0},
    [CELL_LL_RATE] = {"ll_mpki", "LL/k", COLUMN_RATIO, 0},
    [CELL_INSTRUCTIONS] = {"instructions", NULL, COLUMN_COUNT, 0},
    [CELL_ROUNDS] = {"rounds", NULL, COLUMN_COUNT, 0},
    [CELL_D1] = {"d1_misses", NULL, COLUMN_COUNT, 0},
    [CELL_I1] = {"i1_misses", NULL, COLUMN_COUNT, 0},
    [CELL_LL] = {"ll_misses", NULL, COLUMN_COUNT, 0},
    [CELL_CYCLES] = {"cycles", NULL, COLUMN_COUNT, 0},
    [CELL_ENERGY] = {"energy", NULL, COLUMN_COUNT, 0},
};

static void fill_cells(const paths_input *opened, const path_part *part, table_cell *cells)
{
    (void)opened;
    const double *parts = part->costs;
    double thousands = parts[SIGNATURE_INSTRUCTIONS] / 1000;
    for (int i = 0; i <= SIGNATURE_LL_MISSES - SIGNATURE_D1_MISSES; i++) {
        cells[CELL_D1_RATE + i] = cell_number(parts[SIGNATURE_D1_MISSES + i] / thousands);
        cells[CELL_D1 + i] = cell_number(parts[SIGNATURE_D1_MISSES + i]);
    }
    cells[CELL_INSTRUCTIONS] = cell_number(parts[SIGNATURE_INSTRUCTIONS]);
    cells[CELL_ROUNDS] = cell_number(parts[SIGNATURE_ROUNDS]);
    cells[CELL_CYCLES] = cell_number(signature_cycles(parts));
    cells[CELL_ENERGY] = cell_number(signature_energy(parts));
}

static bool measure_trace(paths_input *opened, path_list *hot, failure *why)
{
    traced_paths *traced = opened->state;
    if (!signatures_measure(&traced->signatures, hot, &traced->reduced,
                            trace_front_end_pass(opened, "simulating"),
                            &(signature_query){.caches = traced->caches}, why))
        return false;
    progress_clear(&traced->input.line);
    json_object_set_new(opened->head, "misses", json_string("simulated"));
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
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .fill_cells = fill_cells,
    .add_step = add_step,
    .rounds_cost = SIGNATURE_ROUNDS,
    .close = close_trace,
};
