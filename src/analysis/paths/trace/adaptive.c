#include "analysis/paths/trace/adaptive.h"

#include <math.h>

#include "base/macros.h"

/* How many misses follow a flush is known only by replaying. Each of these guesses gives a plan. */
static const uint64_t refill_guesses[] = {0, 8, 64, 512};

adaptive_cost adaptive_cost_of(const adaptive_study *study, const adaptive_plan *plan,
                               uint32_t owner)
{
    const adaptive_model *model = &study->model;
    const configuration *rows = model->table.rows;
    bool is_whole = owner == study->owner_count;
    adaptive_cost cost = {0};
    for (uint32_t i = is_whole ? 0 : owner; i < (is_whole ? owner : owner + 1); i++) {
        const adaptive_share *share = &plan->owners[i];
        double stalls = (double)(share->misses + share->switches);
        double access = rows[share->configuration].energy / rows[model->fixed].energy;
        cost.instructions += study->instructions[i];
        cost.accesses += study->accesses[i];
        cost.misses += share->misses;
        cost.switches += share->switches;
        cost.energy += (double)study->accesses[i] * access + stalls * model->miss_energy;
        cost.cycles += (double)study->instructions[i] + stalls * model->miss_cycles;
    }
    return cost;
}

/* Being within the slowdown comes first, then the energy, and then using less of the cache. */
typedef struct {
    double excess_cycles, energy;
    uint64_t bytes;
} score;

static score score_of(const adaptive_study *study, const adaptive_plan *plan)
{
    const adaptive_plan *fixed = &study->plans.items[study->model.fixed];
    double allowed =
        adaptive_cost_of(study, fixed, study->owner_count).cycles * (1 + study->model.max_slowdown);
    adaptive_cost cost = adaptive_cost_of(study, plan, study->owner_count);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < study->owner_count; i++)
        bytes += study->model.table.rows[plan->owners[i].configuration].shape.size;
    return (score){fmax(0, cost.cycles - allowed), cost.energy, bytes};
}

static bool is_better(score a, score b)
{
    return (COMPARE(a.excess_cycles, b.excess_cycles) ?: COMPARE(a.energy, b.energy) ?: COMPARE(a.bytes, b.bytes)) < 0;
}

/* Estimates a plan's cost: each owner's misses in that configuration without flushes, plus `refill`
 * misses at each switch. */
static score estimate(const adaptive_study *study, adaptive_plan *plan, uint64_t refill)
{
    for (uint32_t i = 0; i < study->owner_count; i++)
        plan->owners[i] = study->plans.items[plan->owners[i].configuration].owners[i];
    array_each(handover, &study->handovers) {
        adaptive_share *to = &plan->owners[handover->to];
        if (plan->owners[handover->from].configuration != to->configuration) {
            to->switches += handover->count;
            to->misses += handover->count * refill;
        }
    }
    return score_of(study, plan);
}

/* Changes one owner's configuration at a time, while that helps. */
static score improve(const adaptive_study *study, adaptive_plan *plan, uint64_t refill)
{
    score best = estimate(study, plan, refill);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < study->owner_count; i++) {
            unsigned kept = plan->owners[i].configuration;
            for (unsigned row = 0; row < study->model.table.count; row++) {
                plan->owners[i].configuration = row;
                score tried = estimate(study, plan, refill);
                if (is_better(tried, best)) {
                    best = tried;
                    kept = row;
                    has_changed = true;
                }
            }
            plan->owners[i].configuration = kept;
        }
    }
    return best;
}

/* What each owner would choose if switching were free. */
static adaptive_plan best_without_switch_costs(const adaptive_study *study)
{
    adaptive_plan plan = study->plans.items[study->model.fixed];
    for (uint32_t i = 0; i < study->owner_count; i++)
        for (unsigned row = 0; row < study->model.table.count; row++)
            if (adaptive_cost_of(study, &study->plans.items[row], i).energy <
                adaptive_cost_of(study, &plan, i).energy)
                plan.owners[i] = study->plans.items[row].owners[i];
    return plan;
}

static void add_plan(adaptive_study *study, const adaptive_plan *plan)
{
    array_each(known, &study->plans) {
        uint32_t i = 0;
        while (i < study->owner_count &&
               known->owners[i].configuration == plan->owners[i].configuration)
            i++;
        if (i == study->owner_count)
            return;
    }
    adaptive_plan *added = array_push(&study->plans, (adaptive_plan){0});
    for (uint32_t i = 0; i < study->owner_count; i++)
        added->owners[i].configuration = plan->owners[i].configuration;
}

/* Adds plans that switch. */
static void propose(adaptive_study *study)
{
    for (size_t i = 0; i < COUNT_OF(refill_guesses); i++) {
        adaptive_plan best = best_without_switch_costs(study);
        score best_score = improve(study, &best, refill_guesses[i]);
        for (unsigned row = 0; row < study->model.table.count; row++) {
            adaptive_plan plan = study->plans.items[row];
            score reached = improve(study, &plan, refill_guesses[i]);
            if (is_better(reached, best_score)) {
                best = plan;
                best_score = reached;
            }
        }
        add_plan(study, &best);
    }
}

static size_t best_among(const adaptive_study *study, size_t count)
{
    size_t best = study->model.fixed;
    for (size_t i = 0; i < count; i++)
        if (is_better(score_of(study, &study->plans.items[i]),
                      score_of(study, &study->plans.items[best])))
            best = i;
    return best;
}

bool adaptive_find(adaptive_study *study, const adaptive_model *model, path_list *hot,
                   const reduced_trace *reduced, replay_source *source, failure *why)
{
    *study = (adaptive_study){*model, .owner_count = (uint32_t)hot->paths.count + 1};
    for (unsigned row = 0; row < model->table.count; row++) {
        adaptive_plan *single = array_push(&study->plans, (adaptive_plan){0});
        for (uint32_t i = 0; i < study->owner_count; i++)
            single->owners[i].configuration = row;
    }
    if (!adaptive_replay(study, 0, hot, reduced, source, why))
        return false;
    propose(study);
    if (study->plans.count > model->table.count &&
        !adaptive_replay(study, model->table.count, hot, reduced, source, why))
        return false;
    study->best = best_among(study, study->plans.count);
    study->best_single = best_among(study, model->table.count);
    return true;
}

void adaptive_free(adaptive_study *study)
{
    array_free(&study->handovers);
    array_free(&study->plans);
}
