#include "analysis/memory/memory_profile.h"

#include "analysis/memory/memory_rows.h"
#include "analysis/memory/miss_counter.h"

typedef struct {
    memory_profile *result;
    memory_rows rows;
    bool is_of_code;

    /* Of the current process. */
    miss_counter *misses;
    parcel_queue *parcels;
    ARRAY(uint64_t)
    executions; /* Of each block, where all of it was chosen and none is added yet. */
} profile_pass;

void memory_counts_add(memory_counts *sum, const memory_counts *part)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)part)[i];
}

static memory_counts *counts_of(const profile_pass *work, uint32_t row)
{
    return &work->result->rows.items[row].counts;
}

static const uint32_t *code_rows_at(profile_pass *work, const replay_step *step, size_t execution)
{
    const trace_block *block = step->batch.executions[execution].block;
    return step->callers ? memory_rows_of_called_code(&work->rows, block, step->callers[execution])
                         : memory_rows_of_code(&work->rows, block);
}

static void find_code_rows(profile_pass *work, const replay_step *step, trace_access *out)
{
    const trace_batch *batch = &step->batch;
    for (size_t i = 0; i < batch->count; i++) {
        const trace_block *block = batch->executions[i].block;
        const uint32_t *rows = code_rows_at(work, step, i);
        for (uint32_t j = 0; j < block->access_count; j++)
            out++->index = rows[block->accesses[j].instruction];
    }
}

/* Tags the step's accesses with their rows. Gives the row of its instructions, where they share
 * one. */
static uint32_t find_rows(profile_pass *work, const replay_step *step, trace_access *rows)
{
    size_t count = step->batch.address_count;
    uint32_t shared = ROW_CODE;
    if (step->is_chosen && memory_view_is_of_data(work->result->query.view)) {
        memory_rows_of_data(&work->rows, step, rows);
    } else if (step->is_chosen && work->is_of_code) {
        find_code_rows(work, step, rows);
    } else {
        shared = step->is_chosen ? memory_rows_of_step(&work->rows, step) : ROW_UNCHOSEN;
        for (size_t i = 0; i < count; i++)
            rows[i].index = shared;
    }
    for (size_t i = 0; step->chosen_accesses && i < count; i++)
        rows[i].index = step->chosen_accesses[i] ? rows[i].index : ROW_UNCHOSEN;
    return shared;
}

/* `chosen` may be NULL for all, and `rows` for the shared one. */
static void count_block(profile_pass *work, const trace_block *block, const bool *chosen,
                        const uint32_t *rows, uint32_t shared, uint64_t times)
{
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        memory_counts *counts = counts_of(work, chosen && !chosen[i] ? ROW_UNCHOSEN
                                                : rows               ? rows[i]
                                                                     : shared);
        counts->instructions += times;
        counts->branches +=
            i + 1 == block->instruction_count && simulator_is_branch(block) ? times : 0;
    }
}

static void count_instructions(profile_pass *work, const replay_step *step, uint32_t shared)
{
    const trace_batch *batch = &step->batch;
    if (step->chosen_instructions || step->callers) {
        for (size_t i = 0; i < batch->count; i++)
            count_block(work, batch->executions[i].block,
                        step->chosen_instructions ? step->chosen_instructions[i] : NULL,
                        work->is_of_code ? code_rows_at(work, step, i) : NULL, shared, 1);
    } else if (work->is_of_code) {
        for (size_t i = 0; i < batch->count; i++) {
            size_t index = batch->executions[i].block->index;
            array_extend(&work->executions, index + 1);
            work->executions.items[index]++;
        }
    } else {
        counts_of(work, shared)->instructions += batch->instruction_count;
        for (size_t i = 0; work->result->query.simulation.with_branches && i < batch->count; i++)
            counts_of(work, shared)->branches += simulator_is_branch(batch->executions[i].block);
    }
}

static void count_code_miss(void *context, const code_miss *found)
{
    profile_pass *work = context;
    if (found->step_tag == ROW_UNCHOSEN || !work->result->has_instructions)
        return;
    const simulated_miss *miss = found->miss;
    memory_counts *counts = counts_of(
        work, work->is_of_code ? memory_rows_of_called_code(&work->rows, found->block,
                                                            found->caller)[miss->instruction]
                               : found->step_tag);
    counts->first_misses[miss->kind] +=
        miss->kind == MISS_BRANCH || miss->first_level != CAUSE_NONE;
    counts->last_misses[MISS_FETCH] += miss->last_level != CAUSE_NONE;
}

static void begin_process(void *context, const replay_process *process)
{
    profile_pass *work = context;
    work->misses = miss_counter_new(&work->result->query.simulation);
    work->parcels =
        parcels_open((parcel_handlers){miss_counter_take, work->misses, count_code_miss, work});
    memory_rows_begin(&work->rows, process);
}

static void count_step(void *context, const replay_step *step)
{
    profile_pass *work = context;
    parcel *next = parcels_add_step(work->parcels, step);
    uint32_t shared = find_rows(
        work, step, next->accesses.items + next->accesses.count - step->batch.address_count);
    if (step->is_chosen && work->result->has_instructions)
        count_instructions(work, step, shared);
    next->tag_limit = work->result->rows.count;
    parcels_end_step(work->parcels, step, shared);
}

static void end_process(void *context, const replay_process *process)
{
    profile_pass *work = context;
    parcels_close(work->parcels);
    miss_counter_end(work->misses, work->result);
    for (size_t i = 0; i < work->executions.count; i++)
        if (work->executions.items[i])
            count_block(work, trace_block_at(process->reader, i), NULL,
                        memory_rows_of_code(&work->rows, trace_block_at(process->reader, i)),
                        ROW_CODE, work->executions.items[i]);
    memory_rows_end(&work->rows);
    array_free(&work->executions);
}

static bool build_once(memory_profile *result, replay_source *source, const memory_query *query,
                       failure *why)
{
    *result = (memory_profile){.query = *query, .has_instructions = !source->filter.variable};
    profile_pass work = {result, memory_rows_new(result, source),
                         .is_of_code = memory_view_is_of_code(query->view)};
    replay_visitor visitor = {.begin = begin_process,
                              .step = count_step,
                              .end = end_process,
                              .wants_callers = work.is_of_code && replay_trim(source),
                              .can_repeat = true};
    bool built = replay_run(source, &visitor, &work, why);
    memory_rows_finish(&work.rows);
    return built;
}

bool memory_profile_build(memory_profile *result, replay_source *source, const memory_query *query,
                          failure *why)
{
    bool built = build_once(result, source, query, why);
    if (!built || !source->has_new_types)
        return built;
    memory_profile_free(result);
    return build_once(result, source, query, why);
}

void memory_profile_free(memory_profile *result)
{
    array_free(&result->rows);
    array_free(&result->cells);
    string_pool_free(&result->strings);
}
