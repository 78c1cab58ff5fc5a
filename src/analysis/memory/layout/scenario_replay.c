#include "analysis/memory/layout/scenario_replay.h"

#include "analysis/cache/first_cache.h"
#include "analysis/memory/layout/trial.h"
#include "base/macros.h"

static void clear_misses(scenario *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        all[i].misses = (miss_totals){0};
}

/* The whole trace */

typedef struct {
    scenario *plans;
    size_t count;
    const survey *found;
    bool counts_fetches;
    ARRAY(bool) none_counted;

    /* Of the current process. */
    simulator *code;
    trial *runs;
} replaying;

static void begin_process(void *context, const replay_process *process)
{
    replaying *work = context;
    const survey *found = work->found;
    work->code = simulator_new(&(simulator_options){.caches = *found->caches});
    work->runs =
        trial_begin(work->plans, work->count, found->caches, &found->blocks.items[process->index]);
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    replaying *work = context;
    trial_end(work->runs);
    simulator_free(work->code);
}

static void add_accesses(replaying *work, const replay_step *step, size_t from, size_t to)
{
    const bool *counted = step->is_chosen ? step->chosen_accesses : work->none_counted.items;
    if (from < to)
        trial_add(work->runs,
                  (trial_accesses){step->batch.addresses + from, step->batch.accesses + from,
                                   step->hits + from, counted ? counted + from : NULL, to - from});
}

static void visit_step(void *context, const replay_step *step)
{
    replaying *work = context;
    array_extend(&work->none_counted, step->batch.address_count);
    simulated_misses fetches = simulator_run_code(work->code, &step->batch);
    size_t position = 0;
    array_each(miss, &fetches) {
        add_accesses(work, step, position, miss->position);
        position = miss->position;
        trial_add_fetch(work->runs, miss->last_line,
                        work->counts_fetches &&
                            replay_takes_instruction(step, miss->execution, miss->instruction),
                        miss > fetches.items && miss[-1].execution == miss->execution &&
                            miss[-1].instruction == miss->instruction);
    }
    add_accesses(work, step, position, step->batch.address_count);
}

bool scenarios_replay(scenario *all, size_t count, const survey *found, replay_source *source,
                      failure *why)
{
    clear_misses(all, count);
    variables_leave_fields(source->data);
    replaying work = {all, count, found, .counts_fetches = !source->filter.variable};
    replay_visitor visitor = {.begin = begin_process, .step = visit_step, .end = end_process};
    bool replayed = replay_run(source, &visitor, &work, why);
    array_free(&work.none_counted);
    return replayed;
}

/* The sample */

typedef struct {
    double d1, ll;
} weighed_misses;

/* Adds up the misses of the program as it is by variable. Only their proportions matter, so an
 * access counts as its first byte. */
static void weigh_variables(const burst *bursts, size_t count, const cache_setup *caches,
                            weighed_misses *by_variable)
{
    first_cache d1 = first_cache_new(caches->d1, caches->policy);
    cache ll = cache_new(caches->ll, caches->policy);
    uint64_t now = 0;
    for (const burst *each = bursts; each < bursts + count; each++)
        for (size_t i = 0; i < each->addresses.count; i++) {
            uint64_t address = each->addresses.items[i];
            if (!address || !first_cache_touch(&d1, address >> d1.line_bits, ++now).missed)
                continue;
            weighed_misses *owner = &by_variable[each->hits.items[i].variable];
            double weight = each->are_counted.items[i] ? each->weight : 0;
            owner->d1 += weight;
            owner->ll += cache_touch(&ll, address >> ll.line_bits).missed ? weight : 0;
        }
    first_cache_free(&d1);
    cache_free(&ll);
}

static void try_bursts(const burst *bursts, size_t count, scenario_list *plans, const survey *found)
{
    trial *runs = trial_begin(plans->items, plans->count, found->caches,
                              &found->blocks.items[bursts->process]);
    for (const burst *each = bursts; each < bursts + count; each++) {
        trial_weigh(runs, each->weight);
        trial_add(runs,
                  (trial_accesses){each->addresses.items, each->accesses.items, each->hits.items,
                                   each->are_counted.items, each->addresses.count});
    }
    trial_end(runs);
}

/* The sample's caches are stale after each gap, the last level's above all. So a change in its
 * misses is scaled by the true misses of the changed variables over those that they have there. */
static uint64_t scale_change(uint64_t whole, double change, double truly, double in_sample)
{
    /* This steadies the ratio of a variable that hardly misses. */
    double steadying = 1 + 0.001 * (double)whole;
    return (uint64_t)MAX((double)whole + change * (truly + steadying) / (in_sample + steadying), 0);
}

static miss_totals estimate(const scenario *plan, miss_totals unchanged, const survey *found,
                            const weighed_misses *by_variable)
{
    weighed_misses truly = {0}, in_sample = {0};
    array_each(shape, &plan->layouts)
        array_each(owner, &found->costly)
            if (owner->variable == shape->variable) {
                truly.d1 += (double)owner->misses.d1;
                truly.ll += (double)owner->misses.ll;
                in_sample.d1 += by_variable[owner->variable->index].d1;
                in_sample.ll += by_variable[owner->variable->index].ll;
            }
    return (miss_totals){
        scale_change(found->unchanged.d1, (double)plan->misses.d1 - (double)unchanged.d1, truly.d1,
                     in_sample.d1),
        scale_change(found->unchanged.ll, (double)plan->misses.ll - (double)unchanged.ll, truly.ll,
                     in_sample.ll)};
}

void scenarios_estimate(scenario *all, size_t count, const survey *found)
{
    clear_misses(all, count);
    scenario_list plans = {0}; /* Shallow copies, and last the program as it is. */
    array_append(&plans, all, count);
    array_push(&plans, (scenario){0});
    weighed_misses *by_variable =
        memory_allocate(variables_count(found->data), sizeof *by_variable);
    const burst *bursts = found->sample.bursts.items;
    for (size_t first = 0, end = 0; first < found->sample.bursts.count; first = end) {
        while (end < found->sample.bursts.count && bursts[end].process == bursts[first].process)
            end++;
        weigh_variables(bursts + first, end - first, found->caches, by_variable);
        try_bursts(bursts + first, end - first, &plans, found);
    }
    for (size_t i = 0; i < count; i++)
        all[i].misses = estimate(&plans.items[i], plans.items[count].misses, found, by_variable);
    free(by_variable);
    array_free(&plans);
}
