#include "analysis/memory/layout/survey.h"

#include "analysis/memory/simulator.h"
#include "base/macros.h"

enum { INSTRUCTION_SLOTS = 4096 };

typedef struct {
    survey *result;
    const cache_setup *caches;
    simulator *original;
    uint32_t last_in_conflict;                  /* A variable. */
    uint64_t last_conflicts[INSTRUCTION_SLOTS]; /* Addresses, by their instruction's. */
} surveying;

static void begin_process(void *context, const replay_process *process)
{
    (void)process;
    surveying *work = context;
    work->original = simulator_new(&(simulator_options){*work->caches, .with_causes = true});
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    simulator_free(((surveying *)context)->original);
}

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

static void count_miss(surveying *work, const replay_step *step, const simulated_miss *miss)
{
    uint32_t variable = step->hits[miss->position].variable;
    costly_variable *owner = &work->result->costly.items[variable];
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
    const trace_block *block = step->batch.executions[miss->execution].block;
    uint64_t slot = block->instructions[miss->instruction].address % INSTRUCTION_SLOTS;
    vote_for_step(owner, &work->last_conflicts[slot], step->batch.addresses[miss->position]);
}

static void visit_step(void *context, const replay_step *step)
{
    surveying *work = context;
    survey *result = work->result;
    array_extend(&result->costly, variables_count(result->data));
    array_extend(&result->accesses, variables_field_count(result->data));
    for (size_t i = 0; step->is_chosen && i < step->batch.address_count; i++)
        result->accesses.items[step->hits[i].field] += replay_takes_access(step, i);
    simulated_misses misses = simulator_run(work->original, &step->batch);
    array_each(miss, &misses)
        if (miss->kind != MISS_FETCH && replay_takes_access(step, miss->position))
            count_miss(work, step, miss);
}

static int compare_costly(const void *left, const void *right)
{
    const costly_variable *a = left, *b = right;
    return COMPARE(miss_totals_cost(b->misses), miss_totals_cost(a->misses))
               ?: COMPARE(a->variable->index, b->variable->index);
}

bool survey_take(survey *result, replay_source *source, const cache_setup *caches, failure *why)
{
    *result = (survey){.data = source->data};
    surveying work = {.result = result, .caches = caches};
    replay_visitor visitor = {.begin = begin_process, .step = visit_step, .end = end_process};
    bool taken = replay_run(source, &visitor, &work, why);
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
