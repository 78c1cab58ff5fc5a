#include "analysis/paths/sampled/sampled_sequence.h"

#include "analysis/paths/sampled/contexts.h"
#include "analysis/paths/sampled/jitter.h"
#include "base/macros.h"
#include "base/order.h"

typedef struct {
    sequence *run;
    context_tree tree;
    jitter_stage *stages;
    uint32_t *symbols; /* For each stage, or 0 so far. */
    string_pool labels;
} namer;

static const calling_context *function_context(const namer *naming, uint32_t stage)
{
    const calling_context *contexts = naming->tree.contexts.items;
    return &contexts[contexts[stage].is_self ? contexts[stage].caller : stage];
}

static bool is_taken(namer *naming, const char *label)
{
    size_t count = naming->labels.strings.count;
    return string_pool_number(&naming->labels, label) < count;
}

/* "parse", "read+inflate" for a mix, and "solve/factor" where the caller is part of a cycle or
 * tells namesakes apart. */
static const char *label_of(namer *naming, uint32_t stage)
{
    arena *memory = &naming->run->memory;
    const calling_context *own = function_context(naming, stage);
    const char *name = own->function->name;
    uint32_t companion = naming->stages[stage].companion;
    if (companion)
        name = arena_format(memory, "%s+%s", name,
                            function_context(naming, companion)->function->name);
    const calling_context *contexts = naming->tree.contexts.items, *outermost = NULL;
    for (const calling_context *caller = &contexts[own->caller]; caller->function;
         caller = &contexts[caller->caller])
        outermost = caller->is_in_a_cycle ? caller : outermost;
    if (outermost)
        name = arena_format(memory, "%s/%s", outermost->function->name, name);

    const char *label = name;
    for (unsigned tries = 1; is_taken(naming, label); tries++)
        label = tries == 1 && contexts[own->caller].function
                    ? arena_format(memory, "%s/%s", contexts[own->caller].function->name, name)
                    : arena_format(memory, "%s#%u", name, MAX(tries, 2));
    return label;
}

static uint32_t symbol_of(namer *naming, uint32_t stage)
{
    if (stage != CONTEXT_BREAK && !naming->symbols[stage]) {
        const symbols_function *function = naming->tree.contexts.items[stage].function;
        sequence_symbol symbol = {.label = label_of(naming, stage),
                                  .function = function->name,
                                  .module = function->module,
                                  .file = function->file};
        symbol.brief = symbol.label;
        naming->symbols[stage] = sequence_add_symbol(naming->run, symbol);
    }
    return naming->symbols[stage];
}

typedef ARRAY(uint32_t) stack_list;

typedef struct {
    uint64_t time_ns;
    double cost;
} timed_cost;

/* The samples of the chosen threads, one thread after another, and one more entry after each. */
typedef struct {
    stack_list stacks; /* RECORDING_NONE for that entry, and for a sample that is not chosen. */
    ARRAY(timed_cost) costs;
    ARRAY(size_t) counts; /* Of each chosen thread's samples. */
} listed_samples;

static listed_samples list_samples(const recording *recorded, const selection *chosen)
{
    listed_samples all = {0};
    array_each(thread, &recorded->threads) {
        if (!chosen->threads[thread - recorded->threads.items])
            continue;
        size_t first = all.stacks.count;
        cost_each_sample(sample, chosen->cost, thread, 0) {
            array_push(&all.stacks,
                       selection_takes(chosen, sample) ? sample->stack : RECORDING_NONE);
            array_push(&all.costs, (timed_cost){sample->time_ns, sample->cost});
        }
        array_push(&all.counts, all.stacks.count - first);
        array_push(&all.stacks, RECORDING_NONE);
        array_push(&all.costs, (timed_cost){0});
    }
    return all;
}

static bool add_thread(sampled_sequence *result, namer *naming, sequence_thread about,
                       const uint32_t *stages, const timed_cost *samples, size_t count)
{
    sequence *run = naming->run;
    bool has_begun = false;
    for (size_t i = 0; i < count; i++) {
        const timed_cost *sample = &samples[i];
        if (stages[i] == CONTEXT_BREAK)
            continue;
        if (!has_begun)
            sequence_begin_thread(run, about);
        else if (stages[i - 1] == CONTEXT_BREAK)
            sequence_append(run, SEQUENCE_BREAK, 0);
        if (has_begun && stages[i] == stages[i - 1]) {
            sequence_weigh_last(run, 1);
        } else {
            if (!sequence_append(run, symbol_of(naming, stages[i]), 1))
                return false;
            array_extend(&result->spans, run->elements.count);
            result->spans.items[run->elements.count - 1].start_ns = sample->time_ns;
        }
        result->spans.items[run->elements.count - 1].end_ns = sample->time_ns;
        result->spans.items[run->elements.count - 1].cost += sample->cost;
        has_begun = true;
    }
    return true;
}

bool sampled_sequence_build(sampled_sequence *result, sequence *run, code_names *names,
                            const selection *chosen, bool innermost, failure *why)
{
    const recording *recorded = names->run;
    listed_samples listed = list_samples(recorded, chosen);
    stack_list stages = listed.stacks;
    namer naming = {.run = run, .tree = contexts_cut(names, stages.items, stages.count, innermost)};
    uint32_t stage_count = (uint32_t)naming.tree.contexts.count;
    *result = (sampled_sequence){0};
    naming.stages = jitter_remove(stages.items, stages.count, stage_count, &result->stray_count);
    naming.symbols = memory_allocate(stage_count, sizeof *naming.symbols);

    bool fits = true;
    for (size_t i = 0, first = 0, done = 0; fits && done < listed.counts.count; i++) {
        const recording_thread *thread = &recorded->threads.items[i];
        if (!chosen->threads[i])
            continue;
        sequence_thread about = {.pid = recorded->processes.items[thread->process].pid,
                                 .tid = thread->tid,
                                 .name = thread->name,
                                 .process = thread->process,
                                 .thread = (uint32_t)i};
        size_t count = listed.counts.items[done++];
        fits = add_thread(result, &naming, about, stages.items + first, listed.costs.items + first,
                          count);
        first += count + 1;
    }
    string_pool_free(&naming.labels);
    free(naming.symbols);
    free(naming.stages);
    array_free(&naming.tree.contexts);
    array_free(&stages);
    array_free(&listed.costs);
    array_free(&listed.counts);
    return fits || fail(why, "it has too many samples: choose a part with --from and --to");
}

static void measure_part(const sampled_span *spans, uint32_t length, path_part *part)
{
    ARRAY(uint64_t) periods = {0};
    for (uint32_t i = 0; i < part->count; i++) {
        const sampled_span *first = &spans[part->positions[i]];
        for (uint32_t step = 0; step < length; step++)
            part->costs[SAMPLED_COST] += first[step].cost;
        if (i)
            array_push(&periods, first->start_ns - spans[part->positions[i - 1]].start_ns);
    }
    array_sort(&periods, order_uint64);
    if (periods.count) {
        uint64_t median = periods.items[periods.count / 2];
        part->costs[SAMPLED_PERIODS_NS] = (double)median * (double)periods.count;
        part->costs[SAMPLED_PERIOD_COUNT] = (double)periods.count;
    }
    array_free(&periods);
}

void sampled_sequence_measure(const sampled_sequence *sampled, path_list *hot)
{
    array_each(listed, &hot->paths)
        for (uint32_t i = 0; i < listed->part_count; i++)
            measure_part(sampled->spans.items, listed->length, &listed->parts[i]);
}
