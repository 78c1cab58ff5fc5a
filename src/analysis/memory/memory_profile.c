#include "analysis/memory/memory_profile.h"

#include "analysis/memory/memory_rows.h"
#include "base/worker.h"

/* Executions in a parcel: enough that handing them to another thread costs little, and few enough
 * to stay in its cache. */
enum { PARCEL_EXECUTIONS = 16384 };

typedef struct {
    size_t end; /* In the parcel's executions. */
    uint32_t shared_row;
} parcel_step;

/* A parcel is a buffer of steps to simulate, with the rows that their misses will go to. One is
 * simulated on a second thread while the next is read. */
typedef struct {
    ARRAY(trace_execution) executions;
    ARRAY(const bool *) chosen_instructions; /* Empty for all. */
    ARRAY(const shown_code *) callers;       /* Empty if no code is hidden. */
    ARRAY(uint64_t) addresses;
    ARRAY(uint32_t) access_rows;
    ARRAY(parcel_step) steps;
} parcel;

typedef struct {
    memory_profile *result;
    memory_rows rows;
    bool is_of_code;
    ARRAY(uint32_t) access_rows; /* For each address of the step. */

    parcel filling, simulated;
    simulated_misses misses; /* Of the second. */
    worker *simulation;

    /* Of the current process. */
    simulator *caches;
    uint32_t *slot_rows; /* Whose miss fetched the line in each slot of the data cache. */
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

static size_t slot_count(const profile_pass *work)
{
    cache_shape shape = work->result->query.simulation.caches.d1;
    return shape.size / shape.line;
}

static void begin_process(void *context, const replay_process *process)
{
    profile_pass *work = context;
    work->caches = simulator_new(&work->result->query.simulation);
    work->slot_rows = memory_allocate(slot_count(work), sizeof *work->slot_rows);
    memory_rows_begin(&work->rows, process);
}

static const uint32_t *code_rows_at(profile_pass *work, const replay_step *step, size_t execution)
{
    const trace_block *block = step->batch.executions[execution].block;
    return step->callers ? memory_rows_of_called_code(&work->rows, block, step->callers[execution])
                         : memory_rows_of_code(&work->rows, block);
}

static void find_code_rows(profile_pass *work, const replay_step *step, uint32_t *out)
{
    const trace_batch *batch = &step->batch;
    for (size_t i = 0; i < batch->count; i++) {
        const trace_block *block = batch->executions[i].block;
        const uint32_t *rows = code_rows_at(work, step, i);
        for (uint32_t j = 0; j < block->access_count; j++)
            *out++ = rows[block->accesses[j].instruction];
    }
}

/* Gives the row of the step's instructions, where they share one. */
static uint32_t find_rows(profile_pass *work, const replay_step *step)
{
    size_t count = step->batch.address_count;
    array_extend(&work->access_rows, count + 1);
    uint32_t *rows = work->access_rows.items, shared = ROW_CODE;
    if (step->is_chosen && memory_view_is_of_data(work->result->query.view)) {
        memory_rows_of_data(&work->rows, step, rows);
    } else if (step->is_chosen && work->is_of_code) {
        find_code_rows(work, step, rows);
    } else {
        shared = step->is_chosen ? memory_rows_of_step(&work->rows, step) : ROW_UNCHOSEN;
        for (size_t i = 0; i < count; i++)
            rows[i] = shared;
    }
    for (size_t i = 0; step->chosen_accesses && i < count; i++)
        rows[i] = step->chosen_accesses[i] ? rows[i] : ROW_UNCHOSEN;
    return shared;
}

static void count_accesses(profile_pass *work, const trace_batch *batch)
{
    memory_row *rows = work->result->rows.items;
    const uint32_t *access_rows = work->access_rows.items;
    size_t position = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const trace_block *block = batch->executions[i].block;
        for (uint32_t j = 0; j < block->access_count; j++, position++)
            rows[access_rows[position]].counts.accesses[block->accesses[j].kind] +=
                batch->addresses[position] != 0;
    }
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

static void count_data_miss(profile_pass *work, const simulated_miss *miss)
{
    uint32_t row = work->simulated.access_rows.items[miss->position];
    counts_of(work, work->slot_rows[miss->slot])->used_bytes += miss->used_bytes;
    work->slot_rows[miss->slot] = row;

    memory_counts *counts = counts_of(work, row);
    counts->fetched_bytes += work->result->query.simulation.caches.d1.line;
    counts->first_misses[miss->kind] += miss->first_level != CAUSE_NONE;
    counts->last_misses[miss->kind] += miss->last_level != CAUSE_NONE;
    counts->first_causes[miss->first_level]++;
    counts->last_causes[miss->last_level]++;
}

static void count_code_miss(profile_pass *work, const simulated_miss *miss, uint32_t shared)
{
    const parcel *done = &work->simulated;
    if (shared == ROW_UNCHOSEN || !work->result->has_instructions ||
        (done->chosen_instructions.count &&
         !done->chosen_instructions.items[miss->execution][miss->instruction]))
        return;
    const trace_block *block = done->executions.items[miss->execution].block;
    const shown_code *caller = done->callers.count ? done->callers.items[miss->execution] : NULL;
    memory_counts *counts =
        counts_of(work, work->is_of_code ? memory_rows_of_called_code(&work->rows, block,
                                                                      caller)[miss->instruction]
                                         : shared);
    counts->first_misses[miss->kind] +=
        miss->kind == MISS_BRANCH || miss->first_level != CAUSE_NONE;
    counts->last_misses[MISS_FETCH] += miss->last_level != CAUSE_NONE;
}

static void simulate(void *context)
{
    profile_pass *work = context;
    const parcel *next = &work->simulated;
    work->misses = simulator_run(work->caches,
                                 &(trace_batch){next->executions.items, next->executions.count,
                                                next->addresses.items, next->addresses.count, 0});
}

static void collect_misses(profile_pass *work)
{
    worker_wait(work->simulation);
    const parcel_step *step = work->simulated.steps.items;
    array_each(miss, &work->misses) {
        while (step->end <= miss->execution)
            step++;
        if (miss->kind == MISS_READ || miss->kind == MISS_WRITE)
            count_data_miss(work, miss);
        else
            count_code_miss(work, miss, step->shared_row);
    }
    work->misses.count = 0;
}

static void send_parcel(profile_pass *work)
{
    collect_misses(work);
    parcel empty = work->simulated;
    empty.executions.count = empty.chosen_instructions.count = empty.steps.count = 0;
    empty.callers.count = empty.addresses.count = empty.access_rows.count = 0;
    work->simulated = work->filling;
    work->filling = empty;
    worker_start(work->simulation);
}

static void count_step(void *context, const replay_step *step)
{
    profile_pass *work = context;
    const trace_batch *batch = &step->batch;
    uint32_t shared = find_rows(work, step);
    if (step->is_chosen)
        count_accesses(work, batch);
    if (step->is_chosen && work->result->has_instructions)
        count_instructions(work, step, shared);

    parcel *next = &work->filling;
    array_append(&next->executions, batch->executions, batch->count);
    array_append(&next->chosen_instructions, step->chosen_instructions,
                 step->chosen_instructions ? batch->count : 0);
    array_append(&next->callers, step->callers, step->callers ? batch->count : 0);
    array_append(&next->addresses, batch->addresses, batch->address_count);
    array_append(&next->access_rows, work->access_rows.items, batch->address_count);
    array_push(&next->steps, (parcel_step){next->executions.count, shared});
    /* Parcels must end at the same places in every view, or the totals would differ: a parcel's
     * last branch cannot be predicted. */
    bool ends_batch = batch->executions + batch->count ==
                      step->event->batch.executions + step->event->batch.count;
    if (ends_batch && next->executions.count >= PARCEL_EXECUTIONS)
        send_parcel(work);
}

static void free_parcel(parcel *used)
{
    array_free(&used->executions);
    array_free(&used->chosen_instructions);
    array_free(&used->callers);
    array_free(&used->addresses);
    array_free(&used->access_rows);
    array_free(&used->steps);
}

static void end_process(void *context, const replay_process *process)
{
    profile_pass *work = context;
    send_parcel(work);
    collect_misses(work);
    for (size_t i = 0; i < work->executions.count; i++)
        if (work->executions.items[i])
            count_block(work, trace_block_at(process->reader, i), NULL,
                        memory_rows_of_code(&work->rows, trace_block_at(process->reader, i)),
                        ROW_CODE, work->executions.items[i]);
    for (size_t slot = 0; slot < slot_count(work); slot++)
        counts_of(work, work->slot_rows[slot])->used_bytes +=
            simulator_used_bytes(work->caches, slot);
    memory_rows_end(&work->rows);
    array_free(&work->executions);
    free(work->slot_rows);
    simulator_free(work->caches);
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
    work.simulation = worker_new(simulate, &work);
    bool built = replay_run(source, &visitor, &work, why);
    worker_free(work.simulation);
    free_parcel(&work.filling);
    free_parcel(&work.simulated);
    memory_rows_finish(&work.rows);
    array_free(&work.access_rows);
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
