#include "analysis/memory/evictions.h"

#include <string.h>

#include "base/macros.h"
#include "base/order.h"

#define INSTRUCTIONS UINT32_MAX /* In place of the index of a variable or field. */

typedef struct {
    evictions *result;
    const variables *data;
    map pairs, sets;

    /* Of the current process. */
    simulator *caches;
    line_index lines;
    ARRAY(uint32_t) evictors; /* For each line, the variable or field that last evicted it. */
} search;

static void begin_process(void *context, const replay_process *process)
{
    (void)process;
    search *work = context;
    work->caches =
        simulator_new(&(simulator_options){work->result->query.caches, .with_causes = true});
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    search *work = context;
    simulator_free(work->caches);
    line_index_free(&work->lines);
    work->lines = (line_index){0};
    array_free(&work->evictors);
}

static uint32_t *evictor_of(search *work, uint64_t line)
{
    uint32_t number = line_index_number(&work->lines, line);
    array_extend(&work->evictors, work->lines.count);
    return &work->evictors.items[number];
}

static eviction_owner party_at(const search *work, uint32_t index)
{
    if (index == INSTRUCTIONS)
        return (eviction_owner){"(instructions)", NULL};
    if (work->result->query.by_field) {
        const variables_field *field = variables_field_at(work->data, index);
        return (eviction_owner){field->name, field->variable};
    }
    const variables_variable *variable = variables_at(work->data, index);
    return (eviction_owner){variable->name, variable};
}

static void count_miss(search *work, uint32_t victim, uint64_t line, miss_cause cause)
{
    evictions *result = work->result;
    result->causes[cause]++;
    if (cause == CAUSE_COLD)
        return;
    uint32_t evictor = *evictor_of(work, line);
    uint32_t index = map_intern(&work->pairs, victim, evictor, result->pairs.count);
    if (index == result->pairs.count)
        array_push(&result->pairs, (eviction_pair){.victim = party_at(work, victim),
                                                   .evictor = party_at(work, evictor)});
    eviction_pair *pair = &result->pairs.items[index];
    pair->misses++;
    if (cause != CAUSE_CONFLICT)
        return;
    pair->conflicts++;
    uint32_t set = line % cache_shape_sets(evictions_shape(&result->query));
    if (map_intern(&work->sets, index, set, pair->sets.count) == pair->sets.count)
        array_push(&pair->sets, set);
}

static void visit_step(void *context, const replay_step *step)
{
    search *work = context;
    const eviction_query *query = &work->result->query;
    bool is_last = query->level == EVICTIONS_OF_LL;
    simulated_misses misses = simulator_run(work->caches, &step->batch);
    array_each(miss, &misses) {
        bool is_data = miss->kind != MISS_FETCH;
        if (!is_data && !is_last)
            continue;
        uint32_t party = !is_data          ? INSTRUCTIONS
                         : query->by_field ? step->hits[miss->position].field
                                           : step->hits[miss->position].variable;
        miss_cause cause = is_last ? miss->last_level : miss->first_level;
        if (is_data && cause != CAUSE_NONE && replay_takes_access(step, miss->position))
            count_miss(work, party, is_last ? miss->last_line : miss->line, cause);
        uint64_t evicted = is_last ? miss->last_evicted : miss->evicted;
        if (evicted != CACHE_NO_LINE)
            *evictor_of(work, evicted) = party;
    }
}

static int compare_misses(const void *left, const void *right)
{
    const eviction_pair *a = left, *b = right;
    return COMPARE(b->misses, a->misses)
               ?: strcmp(a->victim.name, b->victim.name)
                      ?: strcmp(a->evictor.name, b->evictor.name);
}

static int compare_conflicts(const void *left, const void *right)
{
    const eviction_pair *a = left, *b = right;
    return COMPARE(b->conflicts, a->conflicts) ?: compare_misses(left, right);
}

bool evictions_find(evictions *result, replay_source *source, const eviction_query *query,
                    failure *why)
{
    *result = (evictions){.query = *query};
    search work = {.result = result, .data = source->data};
    replay_visitor visitor = {.begin = begin_process, .step = visit_step, .end = end_process};
    bool found = replay_run(source, &visitor, &work, why);
    map_free(&work.pairs);
    map_free(&work.sets);
    array_each(pair, &result->pairs)
        array_sort(&pair->sets, order_uint32);
    array_sort(&result->pairs,
               query->order == EVICTIONS_BY_CONFLICTS ? compare_conflicts : compare_misses);
    return found;
}

void evictions_free(evictions *result)
{
    array_each(pair, &result->pairs)
        array_free(&pair->sets);
    array_free(&result->pairs);
}
