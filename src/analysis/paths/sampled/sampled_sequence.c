#include "analysis/paths/sampled/sampled_sequence.h"

#include <math.h>

#include "analysis/paths/sampled/contexts.h"
#include "analysis/paths/sampled/step_names.h"
#include "analysis/profile/trimmed_stacks.h"
#include "base/units.h"

typedef struct {
    sampled_sequence *result;
    step_names naming;
    const listed_samples *listed;
    double unweighed_ns; /* What rounding has left over so far. */
    uint32_t rest;       /* The symbol for what is in no step of a loop, or 0 so far. */
} builder;

static uint64_t weight_of(builder *self, double samples, double cost)
{
    if (!self->result->weighs_time)
        return (uint64_t)samples;
    self->unweighed_ns += MIN(cost, 0x1p60);
    double whole = MAX(round(self->unweighed_ns / NS_PER_MS), 0);
    self->unweighed_ns -= whole * NS_PER_MS;
    return (uint64_t)whole;
}

static bool append(builder *self, uint32_t symbol, uint64_t weight, sampled_span span)
{
    sequence *run = self->naming.run;
    if (!sequence_append(run, symbol, weight))
        return false;
    *array_slot(&self->result->spans, run->elements.count - 1) = span;
    return true;
}

static void begin_thread(builder *self, sequence_thread about, event_loop loop)
{
    about.turns = loop.turns;
    sequence_begin_thread(self->naming.run, about);
    loop.steps = (typeof(loop.steps)){0};
    array_push(&self->result->loops, loop);
}

static bool add_runs(builder *self, sequence_thread about, const listed_thread *thread)
{
    sequence *run = self->naming.run;
    const uint32_t *stages = self->listed->places.items + thread->first;
    bool has_begun = false;
    for (size_t i = 0; i < thread->count; i++) {
        const listed_sample *sample = &self->listed->samples.items[thread->first + i];
        if (stages[i] == CONTEXT_BREAK)
            continue;
        if (!has_begun)
            begin_thread(self, about, (event_loop){0});
        else if (stages[i - 1] == CONTEXT_BREAK)
            sequence_append(run, SEQUENCE_BREAK, 0);
        uint64_t weight = weight_of(self, 1, sample->cost);
        if (has_begun && stages[i] == stages[i - 1])
            sequence_weigh_last(run, weight);
        else if (!append(self, step_names_symbol(&self->naming, stages[i]), weight,
                         (sampled_span){.start_ns = sample->time_ns}))
            return false;
        sampled_span *span = &self->result->spans.items[run->elements.count - 1];
        span->end_ns = sample->time_ns;
        span->cost += sample->cost;
        span->cpu_cost += sample->is_cpu ? sample->cost : 0;
        has_begun = true;
    }
    return true;
}

static bool add_folded(builder *self, uint32_t symbol, const event_loop *loop,
                       const folded_step *step)
{
    return append(self, symbol, weight_of(self, step->samples, step->cost),
                  (sampled_span){loop->start_ns, loop->end_ns, step->cost, step->cpu_cost,
                                 MIN(step->slow_cost, step->cost), step->step.is_tied});
}

static bool add_loop(builder *self, sequence_thread about, const event_loop *loop)
{
    sequence *run = self->naming.run;
    begin_thread(self, about, *loop);
    array_each(step, &loop->steps) {
        uint32_t symbol = step_names_symbol(&self->naming, step->step.context);
        run->symbols.items[symbol].is_poll |= step->step.is_poll;
        if (!add_folded(self, symbol, loop, step))
            return false;
    }
    self->rest = self->rest ?: sequence_add_symbol(run, (sequence_symbol){.label = "(other)"});
    return sequence_append(run, SEQUENCE_BREAK, 0) &&
           add_folded(self, self->rest, loop, &loop->rest);
}

static bool add_threads(builder *self, const recording *recorded, const event_loop *loops)
{
    for (size_t i = 0; i < self->listed->threads.count; i++) {
        const listed_thread *listed = &self->listed->threads.items[i];
        const recording_thread *thread = &recorded->threads.items[listed->index];
        sequence_thread about = {.pid = recorded->processes.items[thread->process].pid,
                                 .tid = thread->tid,
                                 .name = thread->name,
                                 .process = thread->process,
                                 .thread = listed->index};
        if (!(loops && loops[i].turns ? add_loop(self, about, &loops[i])
                                      : add_runs(self, about, listed)))
            return false;
    }
    return true;
}

/* Trims `names` to own code, if enough samples have any. Returns whether it did. */
static bool trim_to_own(code_names *names, const listed_samples *listed)
{
    trimmed_stacks_apply(names, &(frame_rules){.own = true});
    double samples = 0, own = 0;
    array_each(stack, &listed->places) {
        if (*stack == RECORDING_NONE || *stack < NODE_FIRST)
            continue;
        uint32_t location = names->run->frames.items[*stack].location;
        samples++;
        own += !code_names_location(names, location)->frames->function->is_stand_in;
    }
    if (own < OWN_CODE_LEAST_SHARE * samples)
        trimmed_stacks_undo(names);
    return names->trimmed;
}

/* A stage's waits are stages of their own. */
static void find_stages(context_tree *tree, listed_samples *listed)
{
    uint32_t *places = listed->places.items;
    contexts_cut(tree, places, listed->places.count);
    for (size_t i = 0; i < listed->places.count; i++)
        if (places[i] != CONTEXT_BREAK && listed->samples.items[i].wait)
            places[i] = context_tree_variant(tree, places[i], tree->contexts.items[places[i]].call,
                                             listed->samples.items[i].wait);
}

bool sampled_sequence_build(sampled_sequence *result, sequence *run, code_names *names,
                            const selection *chosen, sampled_options options, failure *why)
{
    listed_samples listed = listed_samples_of(chosen);
    *result = (sampled_sequence){.idle_threads = listed.idle_threads,
                                 .queued_ns = listed.queued_ns,
                                 .weighs_time = cost_has_stream(chosen->cost, STREAM_WAIT)};
    code_names shown = *names;
    bool has_trimmed = !names->trimmed && !options.innermost && !chosen->filter.function &&
                       trim_to_own(&shown, &listed);
    context_tree tree =
        context_tree_of(&shown, listed.places.items, listed.places.count, options.innermost);
    /* Turns are not counted by phase. */
    event_loop *loops = options.folds_loops && !options.innermost && !chosen->filter.phase
                            ? event_loops_fold(&listed, &tree, chosen)
                            : NULL;
    find_stages(&tree, &listed);
    jitter_stage *stages = jitter_remove(listed.places.items, listed.places.count,
                                         (uint32_t)tree.contexts.count, &result->stray_count);
    builder self = {result, {run, &tree, .stages = stages}, .listed = &listed};
    bool fits = add_threads(&self, chosen->run, loops);

    for (size_t i = 0; loops && i < listed.threads.count; i++)
        array_free(&loops[i].steps);
    free(loops);
    step_names_free(&self.naming);
    free(stages);
    context_tree_free(&tree);
    if (has_trimmed)
        trimmed_stacks_undo(&shown);
    listed_samples_free(&listed);
    return fits || fail(why, "it has too many samples: choose a part with --from and --to");
}

void sampled_sequence_free(sampled_sequence *sampled)
{
    array_free(&sampled->spans);
    array_free(&sampled->loops);
}
