#include "analysis/paths/sampled/contexts.h"

#include <math.h>

#include "analysis/profile/stack_fold.h"
#include "base/macros.h"
#include "base/map.h"

/* A callee with less than this share of its caller's samples is ignored in deciding whether to
 * split the caller. */
#define LEAST_SHARE 0.01
/* To split a caller, knowing one sample's callee must remove this share of the entropy of the
 * next. */
#define LEAST_PREDICTED 0.2
/* To count as a stage, a context must be inactive for at least this share of the time that it is
 * active. */
#define LEAST_AWAY 0.1

/* Fewer samples, or a single return, could be chance. */
enum { LEAST_SAMPLES = 4, LEAST_RETURNS = 2 };

typedef struct {
    uint32_t samples, last_callee;
    size_t last_sample;
    uint32_t away, returns; /* Samples between its own, and the times that there were several. */
    uint32_t repeats;       /* Its samples that were not the first since a break. */
    uint32_t stays;         /* How often it was also the callee of its caller's last sample. */

    /* Sums over its callees above LEAST_SHARE. The last three are in nats. */
    double weighty_samples, entropy, information, chance;
    bool has_split_callee, is_split;
} context_sums;

typedef struct {
    uint32_t from, to, count;
} move;

/* The nearest context above one that has several callees, or else the root; and which of its
 * callees leads down to that one. */
typedef struct {
    uint32_t context, callee;
} fork_above;

typedef struct {
    code_names *names;
    context_tree tree;
    map by_caller, move_numbers;
    ARRAY(move) moves; /* Between different callees of one caller. */
    context_sums *sums;
    fork_above *forks;
} cutter;

static uint32_t callee_of(cutter *cut, uint32_t caller, const symbols_function *function,
                          bool is_self)
{
    uint32_t fresh = (uint32_t)cut->tree.contexts.count;
    uint32_t found =
        map_intern(&cut->by_caller, caller, is_self ? UINT64_MAX : function->index, fresh);
    if (found == fresh)
        array_push(&cut->tree.contexts, (calling_context){function, caller, is_self, false});
    return found;
}

static uint32_t enter_callee(void *cut, uint32_t caller, const fold_step *step)
{
    return callee_of(cut, caller, step->frame->function, false);
}

static uint32_t enter_innermost(void *context, uint32_t caller, const fold_step *step)
{
    (void)caller;
    cutter *cut = context;
    return callee_of(cut, 0, code_names_location(cut->names, step->location)->frames->function,
                     false);
}

static void count_move(cutter *cut, uint32_t from, uint32_t to)
{
    uint32_t number = map_intern(&cut->move_numbers, from, to, (uint32_t)cut->moves.count);
    if (number == cut->moves.count)
        array_push(&cut->moves, (move){from, to, 0});
    cut->moves.items[number].count++;
}

static void find_forks(cutter *cut)
{
    const calling_context *contexts = cut->tree.contexts.items;
    uint32_t count = (uint32_t)cut->tree.contexts.count;
    uint32_t *callees = memory_allocate(count, sizeof *callees);
    for (uint32_t context = 1; context < count; context++)
        callees[contexts[context].caller]++;
    cut->forks = memory_allocate(count, sizeof *cut->forks);
    for (uint32_t context = 1; context < count; context++) {
        uint32_t caller = contexts[context].caller;
        cut->forks[context] =
            caller && callees[caller] == 1 ? cut->forks[caller] : (fork_above){caller, context};
    }
    free(callees);
}

/* Counts it at its leaf and at the forks above that, which are few even in a deep stack. `first` is
 * the first sample since the last break. */
static void count_sample(cutter *cut, uint32_t leaf, size_t sample, size_t first)
{
    for (uint32_t context = leaf, callee = 0;;) {
        context_sums *sums = &cut->sums[context];
        if (sums->samples++ && sums->last_sample >= first) {
            size_t away = sample - sums->last_sample - 1;
            sums->away += (uint32_t)away;
            sums->returns += away > 1;
            sums->repeats++;
            if (callee == sums->last_callee)
                cut->sums[callee].stays++;
            else
                count_move(cut, sums->last_callee, callee);
        }
        sums->last_sample = sample;
        sums->last_callee = callee;
        if (!context)
            return;
        callee = cut->forks[context].callee;
        context = cut->forks[context].context;
    }
}

/* A context with one callee has just that callee's samples. */
static void count_between_forks(const cutter *cut)
{
    for (uint32_t context = (uint32_t)cut->tree.contexts.count - 1; context; context--) {
        if (cut->forks[context].callee == context)
            continue;
        context_sums *sums = &cut->sums[context];
        context_sums *caller = &cut->sums[cut->tree.contexts.items[context].caller];
        caller->samples = sums->samples;
        caller->away = sums->away;
        caller->returns = sums->returns;
        caller->repeats = sums->stays = sums->repeats;
    }
}

static context_sums *caller_sums(const cutter *cut, uint32_t context)
{
    return &cut->sums[cut->tree.contexts.items[context].caller];
}

static bool is_weighty(const cutter *cut, uint32_t context)
{
    return cut->sums[context].samples >=
           MAX(LEAST_SAMPLES, LEAST_SHARE * caller_sums(cut, context)->samples);
}

static void add_information(const cutter *cut, move made)
{
    if (!made.count || !is_weighty(cut, made.from) || !is_weighty(cut, made.to))
        return;
    context_sums *caller = caller_sums(cut, made.from);
    double by_chance =
        (double)cut->sums[made.from].samples * cut->sums[made.to].samples / caller->weighty_samples;
    caller->information += made.count * log(made.count / by_chance);
    caller->chance += 0.5; /* What noise adds for each kind of move. */
}

static void measure_order(const cutter *cut)
{
    uint32_t count = (uint32_t)cut->tree.contexts.count;
    for (uint32_t context = 1; context < count; context++)
        if (is_weighty(cut, context))
            caller_sums(cut, context)->weighty_samples += cut->sums[context].samples;
    for (uint32_t context = 1; context < count; context++) {
        context_sums *caller = caller_sums(cut, context), *sums = &cut->sums[context];
        if (is_weighty(cut, context))
            caller->entropy += sums->samples * log(caller->weighty_samples / sums->samples);
        add_information(cut, (move){context, context, sums->stays});
    }
    array_each(made, &cut->moves)
        add_information(cut, *made);
}

/* A caller comes before its callees, so this sees them first. */
static void choose_splits(cutter *cut)
{
    for (uint32_t context = (uint32_t)cut->tree.contexts.count - 1; context; context--) {
        context_sums *sums = &cut->sums[context];
        bool has_order = sums->entropy > 0 &&
                         sums->information - sums->chance >= LEAST_PREDICTED * sums->entropy;
        bool comes_back = sums->returns >= LEAST_RETURNS;
        bool is_stage = comes_back && sums->away >= LEAST_AWAY * sums->samples;
        sums->is_split =
            (has_order || sums->has_split_callee) && !is_stage && is_weighty(cut, context);
        caller_sums(cut, context)->has_split_callee |= sums->is_split;
        cut->tree.contexts.items[context].is_in_a_cycle =
            comes_back && sums->away >= LEAST_SHARE * sums->samples;
    }
}

/* A sample's stage is the outermost context around it that is not split, or else its own. */
static void assign_stages(const cutter *cut, uint32_t *stacks, size_t count)
{
    uint32_t *outermost = memory_allocate(cut->tree.contexts.count, sizeof *outermost);
    for (uint32_t context = 1; context < cut->tree.contexts.count; context++)
        outermost[context] = outermost[cut->tree.contexts.items[context].caller]
                                 ?: cut->sums[context].is_split ? 0
                                                                : context;
    for (size_t i = 0; i < count; i++)
        stacks[i] = outermost[stacks[i]] ?: stacks[i];
    free(outermost);
}

context_tree contexts_cut(code_names *names, uint32_t *stacks, size_t count, bool innermost)
{
    cutter cut = {.names = names};
    array_push(&cut.tree.contexts, (calling_context){0});
    stack_fold fold = innermost ? stack_fold_new(names, FOLD_ADDRESSES, enter_innermost, &cut)
                                : stack_fold_new(names, FOLD_INLINED, enter_callee, &cut);
    stack_fold_all(&fold, NULL);
    for (size_t i = 0; i < count; i++) {
        uint32_t context = stacks[i] == RECORDING_NONE ? CONTEXT_BREAK : fold.nodes[stacks[i]];
        const symbols_function *function = cut.tree.contexts.items[context].function;
        stacks[i] = context && !innermost ? callee_of(&cut, context, function, true) : context;
    }
    free(fold.nodes);

    cut.sums = memory_allocate(cut.tree.contexts.count, sizeof *cut.sums);
    find_forks(&cut);
    for (size_t i = 0, first = 0; i < count; i++)
        if (stacks[i] == CONTEXT_BREAK)
            first = i + 1;
        else
            count_sample(&cut, stacks[i], i, first);
    count_between_forks(&cut);
    measure_order(&cut);
    choose_splits(&cut);
    assign_stages(&cut, stacks, count);

    free(cut.sums);
    free(cut.forks);
    array_free(&cut.moves);
    map_free(&cut.move_numbers);
    map_free(&cut.by_caller);
    return cut.tree;
}
