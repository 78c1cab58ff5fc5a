#include "analysis/memory/layout/survey.h"

#include "base/macros.h"

enum { INSTRUCTION_SLOTS = 4096 };

typedef struct {
    survey *result;
    size_t process;

    /* The reading thread's. */
    bool counts_fetches;
    uint64_t fetch_misses; /* In the last level. */
    parcel_queue *parcels;
    map block_by_address;
    ARRAY(uint32_t) block_counts; /* By variable. */

    /* The second thread's, as are the result's counts and sample. */
    simulator *original;
    uint32_t last_in_conflict;                  /* A variable. */
    uint64_t last_conflicts[INSTRUCTION_SLOTS]; /* Addresses, by their instruction's. */
} surveying;

/* Boyer-Moore majority vote on the stride between an instruction's conflict misses. */
static void vote_for_step(costly_variable *owner, uint64_t *last, uint64_t address)
{
    uint64_t step = MAX(address, *last) - MIN(address, *last);
    *last = address;
    if (!owner->step_lead)
        owner->conflict_step = step;
    owner->step_lead += step == owner->conflict_step ? 1 : -1;
}

static void add_miss(miss_totals *sum, bool in_first, bool in_last)
{
    sum->d1 += in_first;
    sum->ll += in_last;
}

static void count_miss(surveying *work, const parcel *next, const simulated_miss *miss)
{
    uint32_t variable = next->hits.items[miss->position].variable;
    costly_variable *owner = array_slot(&work->result->costly, variable);
    add_miss(&work->result->misses, miss->first_level, miss->last_level);
    add_miss(&owner->misses, miss->first_level, miss->last_level);
    bool in_first = miss->first_level == CAUSE_CONFLICT,
         in_last = miss->last_level == CAUSE_CONFLICT;
    if (!in_first && !in_last)
        return;
    add_miss(&owner->conflicts, in_first, in_last);
    if (variable != work->last_in_conflict)
        add_miss(&owner->clashes, in_first, in_last);
    work->last_in_conflict = variable;
    const trace_block *block = next->executions.items[miss->execution].block;
    uint64_t slot = block->instructions[miss->instruction].address % INSTRUCTION_SLOTS;
    vote_for_step(owner, &work->last_conflicts[slot], next->addresses.items[miss->position]);
}

/* An access's tag is 1 if the filter takes it, and otherwise 0. */
static void simulate_parcel(void *context, parcel *next)
{
    surveying *work = context;
    survey *result = work->result;
    const trace_batch batch = parcel_batch(next);
    array_extend(&result->accesses, next->tag_limit);
    uint64_t *by_field = result->accesses.items;
    const variables_hit *hits = next->hits.items;
#pragma GCC unroll 4
    for (size_t i = 0, count = batch.address_count; i < count; i++)
        by_field[hits[i].field] += batch.addresses[i] ? batch.accesses[i].index : 0;
    double cost_before = miss_totals_cost(result->misses);
    simulated_misses misses = simulator_run(work->original, &batch);
    array_each(miss, &misses)
        if (miss->kind != MISS_FETCH && batch.accesses[miss->position].index)
            count_miss(work, next, miss);
        else if (miss->kind == MISS_FETCH && miss->last_level != CAUSE_NONE)
            array_push(&next->code_misses, *miss);
    sample_offer(&result->sample, next, work->process,
                 miss_totals_cost(result->misses) - cost_before);
}

static void count_fetch(void *context, const code_miss *found)
{
    surveying *work = context;
    work->fetch_misses += work->counts_fetches && found->step_tag;
}

static void begin_process(void *context, const replay_process *process)
{
    surveying *work = context;
    work->process = process->index;
    work->original =
        simulator_new(&(simulator_options){*work->result->caches, .with_causes = true});
    work->parcels = parcels_open((parcel_handlers){simulate_parcel, work, count_fetch, work});
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    surveying *work = context;
    parcels_close(work->parcels);
    simulator_free(work->original);
    map_free(&work->block_by_address);
    array_free(&work->block_counts);
}

static void visit_step(void *context, const replay_step *step)
{
    surveying *work = context;
    size_t count = step->batch.address_count;
    parcel *next = parcels_add_step(work->parcels, step);
    array_append(&next->hits, step->hits, count);
    trace_access *tagged = next->accesses.items + next->accesses.count - count;
    uint32_t is_chosen = step->is_chosen;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        tagged[i].index = is_chosen;
    for (size_t i = 0; step->chosen_accesses && i < count; i++)
        tagged[i].index &= step->chosen_accesses[i];
    next->tag_limit = variables_field_count(work->result->data);
    parcels_end_step(work->parcels, step, is_chosen);
}

static void visit_event(void *context, const trace_event *event, const variables_block *block)
{
    surveying *work = context;
    if (event->kind != TRACE_ALLOCATE || !block)
        return;
    instance_list *blocks = &work->result->blocks.items[work->process];
    uint32_t index =
        map_intern(&work->block_by_address, block->variable, block->origin, blocks->count);
    if (index == blocks->count)
        array_push(blocks, (data_instance){block->origin, 0, block->variable,
                                           (*array_slot(&work->block_counts, block->variable))++});
    blocks->items[index].size =
        MAX(blocks->items[index].size, block->address + block->size - block->origin);
}

static uint64_t count_accesses(const trace *whole)
{
    uint64_t count = 0;
    for (size_t i = 0; i < trace_process_count(whole); i++)
        count +=
            trace_process_at(whole, i)->totals.reads + trace_process_at(whole, i)->totals.writes;
    return count;
}

static int compare_costly(const void *left, const void *right)
{
    const costly_variable *a = left, *b = right;
    return COMPARE(miss_totals_cost(b->misses), miss_totals_cost(a->misses))
               ?: COMPARE(a->variable->index, b->variable->index);
}

bool survey_take(survey *result, replay_source *source, const cache_setup *caches, failure *why)
{
    *result = (survey){.data = source->data,
                       .caches = caches,
                       .sample = sample_new(count_accesses(source->whole))};
    array_extend(&result->blocks, trace_process_count(source->whole));
    surveying work = {.result = result, .counts_fetches = !source->filter.variable};
    /* If a type changes, its fields' heat is a little off, which is not worth another pass. */
    replay_visitor visitor = {.begin = begin_process,
                              .step = visit_step,
                              .event = visit_event,
                              .end = end_process,
                              .can_repeat = true};
    bool taken = replay_run(source, &visitor, &work, why);
    sample_close(&result->sample);
    result->unchanged = (miss_totals){result->misses.d1, result->misses.ll + work.fetch_misses};
    size_t kept = 0;
    for (size_t i = 0; i < result->costly.count; i++) {
        costly_variable each = result->costly.items[i];
        each.variable = variables_at(result->data, i);
        each.has_many_blocks = each.variable->peak_bytes > each.variable->size;
        each.conflict_step = each.step_lead ? each.conflict_step : 0;
        if (!each.variable->is_named || !each.variable->size)
            result->unnamed_misses += each.misses.d1;
        else if (each.misses.d1)
            result->costly.items[kept++] = each;
    }
    result->costly.count = kept;
    array_sort(&result->costly, compare_costly);
    return taken;
}

void survey_free(survey *result)
{
    array_free(&result->costly);
    array_free(&result->accesses);
    array_each(list, &result->blocks)
        array_free(list);
    array_free(&result->blocks);
    sample_free(&result->sample);
}

double survey_accesses_per_byte(const survey *result, const variables_variable *variable,
                                const layout_piece *piece)
{
    double bytes = 0;
    for (size_t i = 0; i < result->accesses.count; i++) {
        const variables_field *group = variables_field_at(result->data, i);
        for (uint32_t j = 0; group->variable == variable && j < group->covered_count; j++) {
            const variables_field *field = variables_field_at(result->data, group->covered[j]);
            if (field->offset - piece->start < piece->size)
                bytes += (double)result->accesses.items[i] * (double)field->size;
        }
    }
    return bytes / (double)piece->size;
}
