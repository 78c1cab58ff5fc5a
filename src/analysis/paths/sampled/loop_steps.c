#include "analysis/paths/sampled/loop_steps.h"

#include <math.h>

/* Shares of the loop's CPU time, or of its time outside the poll. A context above the first is
 * split into its callees, and one below the second is no step. That leaves about ten steps. */
#define SPLIT_SHARE 0.1
#define LEAST_SHARE 0.02
/* A step is named for the callee, the call or the wait that has this share of it. */
#define MAIN_SHARE 0.6
/* Steps whose mean offsets are within so many standard errors are in the order of their code. */
#define TIE_ERRORS 2
/* Added to the variance of offsets, since a few samples can agree by chance. */
#define LEAST_VARIANCE 0.1

enum { LEAST_SAMPLES = 3 };

typedef struct {
    uint32_t weighty_callees, heaviest;
    bool branches; /* It, or a callee, has two weighty callees. */
    bool is_split, holds_poll;
} context_shape;

typedef struct {
    context_tree *tree;
    const loop_sums *sums;
    context_shape *shapes;
    double work_cost;
} chooser;

static double share_of(const chooser *self, uint32_t context)
{
    const loop_sums *own = &self->sums[context];
    return MAX(own->cpu_cost / MAX(self->sums->cpu_cost, 1), own->cost / MAX(self->work_cost, 1));
}

static bool is_weighty(const chooser *self, uint32_t context)
{
    const loop_sums *own = &self->sums[context];
    return self->shapes[context].holds_poll ||
           (own->samples >= LEAST_SAMPLES && own->placed && share_of(self, context) >= LEAST_SHARE);
}

static void add_to_caller(loop_sums *caller, const loop_sums *own)
{
    caller->wait = own->wait_cost > caller->wait_cost ? own->wait : caller->wait;
    caller->samples += own->samples;
    caller->cost += own->cost;
    caller->cpu_cost += own->cpu_cost;
    caller->wait_cost += own->wait_cost;
    caller->placed += own->placed;
    caller->placed_squares += own->placed_squares;
    caller->offsets += own->offsets;
    caller->squares += own->squares;
}

/* A callee has a higher number than its caller, so this sees it first. */
static void find_shapes(chooser *self, uint32_t count)
{
    for (uint32_t context = count - 1; context; context--) {
        context_shape *own = &self->shapes[context];
        context_shape *caller = &self->shapes[self->tree->contexts.items[context].caller];
        own->branches |= own->weighty_callees > 1;
        own->is_split = own->branches && (own->holds_poll || share_of(self, context) > SPLIT_SHARE);
        caller->holds_poll |= own->holds_poll;
        caller->branches |= own->branches;
        caller->weighty_callees += is_weighty(self, context);
        if (!caller->heaviest || self->sums[context].cost > self->sums[caller->heaviest].cost)
            caller->heaviest = context;
    }
    self->shapes->is_split = true;
}

static double mean_offset(const loop_sums *sums)
{
    return sums->placed ? sums->offsets / sums->placed : 0;
}

static double squared_error(const loop_sums *sums)
{
    double mean = mean_offset(sums);
    return (sums->squares / sums->placed - mean * mean + LEAST_VARIANCE) * sums->placed_squares /
           (sums->placed * sums->placed);
}

/* For two contexts of which neither is inside the other. */
static bool is_earlier_in_code(const calling_context *contexts, uint32_t a, uint32_t b)
{
    while (contexts[a].caller != contexts[b].caller) {
        uint32_t *deeper = contexts[a].caller > contexts[b].caller ? &a : &b;
        *deeper = contexts[*deeper].caller;
    }
    return contexts[a].site < contexts[b].site;
}

static int compare_offsets(const void *left, const void *right, void *context)
{
    const loop_sums *sums = context;
    const loop_step *a = left, *b = right;
    return COMPARE(a->is_poll, b->is_poll) ?: COMPARE(mean_offset(&sums[a->context]), mean_offset(&sums[b->context])) ?: COMPARE(a->context, b->context);
}

/* A turn begins after the poll, so the code before that comes last. `poll` may be NULL. */
static bool is_earlier_in_turn(const calling_context *contexts, uint32_t a, uint32_t b,
                               const loop_step *poll)
{
    bool a_wraps = poll && is_earlier_in_code(contexts, a, poll->context);
    bool b_wraps = poll && is_earlier_in_code(contexts, b, poll->context);
    return a_wraps == b_wraps ? is_earlier_in_code(contexts, a, b) : b_wraps;
}

static bool are_tied(const chooser *self, loop_step later, loop_step earlier)
{
    const loop_sums *a = &self->sums[later.context], *b = &self->sums[earlier.context];
    return !later.is_poll && !earlier.is_poll &&
           mean_offset(a) - mean_offset(b) < TIE_ERRORS * sqrt(squared_error(a) + squared_error(b));
}

static bool should_pass(const chooser *self, loop_step later, loop_step earlier,
                        const loop_step *poll)
{
    return are_tied(self, later, earlier) &&
           is_earlier_in_turn(self->tree->contexts.items, later.context, earlier.context, poll);
}

static void put_in_order(const chooser *self, loop_step *steps, size_t count)
{
    if (count > 1)
        qsort_r(steps, count, sizeof *steps, compare_offsets, (void *)self->sums);
    for (size_t next = 1; next < count; next++) {
        const loop_step *poll = steps[count - 1].is_poll ? &steps[count - 1] : NULL;
        loop_step moved = steps[next];
        size_t at = next;
        for (; at && should_pass(self, moved, steps[at - 1], poll); at--)
            steps[at] = steps[at - 1];
        steps[at] = moved;
    }
    for (size_t i = 1; i < count; i++)
        steps[i].is_tied = are_tied(self, steps[i], steps[i - 1]);
}

/* A step is named for its outermost function that has a name. One that is a wait, or most of a
 * loop that never branches, is named for the function that makes the call. */
static uint32_t describe(const chooser *self, uint32_t step)
{
    const calling_context *contexts = self->tree->contexts.items;
    const loop_sums *whole = &self->sums[step];
    const char *wait = whole->wait_cost > MAIN_SHARE * whole->cost ? whole->wait : NULL;
    uint32_t named = step, last = step;
    for (uint32_t next;
         (next = self->shapes[last].heaviest) && self->sums[next].cost > MAIN_SHARE * whole->cost;
         last = next)
        if (symbols_is_unnamed(contexts[named].function) ||
            ((wait || self->shapes[step].holds_poll) &&
             !symbols_is_unnamed(contexts[next].function)))
            named = next;
    return context_tree_variant(self->tree, named, contexts[last].call, wait);
}

loop_steps loop_steps_choose(context_tree *tree, loop_sums *sums, uint32_t poll)
{
    uint32_t count = (uint32_t)tree->contexts.count;
    for (uint32_t context = count - 1; context; context--)
        add_to_caller(&sums[tree->contexts.items[context].caller], &sums[context]);
    chooser self = {tree, sums, memory_allocate(count, sizeof *self.shapes),
                    sums->cost - (poll ? sums[poll].cost : 0)};
    self.shapes[poll].holds_poll = true;
    find_shapes(&self, count);

    loop_steps chosen = {.step_of = memory_allocate(count, sizeof(uint32_t))};
    for (uint32_t context = 1; context < count; context++) {
        bool is_reached = self.shapes[tree->contexts.items[context].caller].is_split;
        self.shapes[context].is_split &= is_reached;
        if (is_reached && !self.shapes[context].is_split && is_weighty(&self, context))
            array_push(&chosen.steps,
                       (loop_step){context, .is_poll = self.shapes[context].holds_poll});
    }
    put_in_order(&self, chosen.steps.items, chosen.steps.count);
    for (uint32_t i = 0; i < chosen.steps.count; i++)
        chosen.step_of[chosen.steps.items[i].context] = i + 1;
    for (uint32_t context = 1; context < count; context++)
        chosen.step_of[context] =
            chosen.step_of[context] ?: chosen.step_of[tree->contexts.items[context].caller];
    array_each(step, &chosen.steps)
        step->context = describe(&self, step->context);
    free(self.shapes);
    return chosen;
}

void loop_steps_free(loop_steps *chosen)
{
    array_free(&chosen->steps);
    free(chosen->step_of);
}
