#include "analysis/paths/sampled/contexts.h"

#include <math.h>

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
    uint32_t samples;
    uint32_t away, returns; /* Samples between its own, and the times that there were several. */
    uint32_t stays;         /* How often it was also the callee of its caller's last sample. */

    /* Sums over its callees above LEAST_SHARE. The last three are in nats. */
    double weighty_samples, entropy, information, chance;
    bool has_split_callee, is_split;
} context_sums;

typedef struct {
    uint32_t from, to, count;
} move;

/* Counting each sample at every context of its stack would be slow for deep stacks. So the tree is
 * cut into chains, which follow each context's busiest callee. A stack passes through few chains,
 * and in each it is counted only at its exit: its deepest context there. This is heavy path
 * decomposition. */
typedef struct {
    uint32_t head;    /* The outermost context of its chain. */
    uint32_t busiest; /* The next in its chain, or 0. */

    /* In a head, the exit of the chain's last sample. From there, `older` leads to ever deeper
     * exits of ever earlier samples. Each was the last sample of the contexts since the one before.
     */
    uint32_t newest, older;
    uint32_t last_callee; /* That sample's callee at its exit. */
    size_t last_sample;

    /* Differences: a context's count is the sum of these, from itself to the end of its chain. */
    uint32_t away, returns, stays;
} chain_link;

#define NO_EXIT UINT32_MAX

typedef struct {
    context_tree *tree;
    map move_numbers;
    ARRAY(move) moves; /* Between different callees of one caller. */
    context_sums *sums;
    chain_link *links;
} cutter;

static void count_move(cutter *cut, uint32_t from, uint32_t to)
{
    uint32_t number = map_intern(&cut->move_numbers, from, to, (uint32_t)cut->moves.count);
    if (number == cut->moves.count)
        array_push(&cut->moves, (move){from, to, 0});
    cut->moves.items[number].count++;
}

/* Also counts each context's samples. */
static void make_chains(cutter *cut, const uint32_t *leaves, size_t count)
{
    const calling_context *contexts = cut->tree->contexts.items;
    context_sums *sums = cut->sums;
    chain_link *links = cut->links = memory_allocate(cut->tree->contexts.count, sizeof *links);
    for (size_t i = 0; i < count; i++)
        if (leaves[i] != CONTEXT_BREAK)
            sums[leaves[i]].samples++;
    for (uint32_t context = (uint32_t)cut->tree->contexts.count - 1; context; context--) {
        uint32_t caller = contexts[context].caller, rival = links[caller].busiest;
        sums[caller].samples += sums[context].samples;
        if (!rival || sums[context].samples > sums[rival].samples)
            links[caller].busiest = context;
    }
    for (uint32_t context = 0; context < cut->tree->contexts.count; context++) {
        const chain_link *caller = &links[contexts[context].caller];
        links[context].head = caller->busiest == context ? caller->head : context;
        links[context].newest = NO_EXIT;
    }
}

/* Counts a sample in one chain. `first` is the first sample since the last break. In a chain, the
 * deeper of two contexts has the higher number. */
static void count_in_chain(cutter *cut, uint32_t exit, uint32_t callee, size_t sample, size_t first)
{
    chain_link *links = cut->links, *head = &links[links[exit].head];
    uint32_t old = head->newest;
    for (uint32_t above = NO_EXIT; old != NO_EXIT && above != exit;
         above = old, old = links[old].older) {
        /* The contexts below `above`, down to `end`, all had the same last sample. */
        uint32_t end = MIN(old, exit);
        if (links[old].last_sample >= first) {
            uint32_t away = (uint32_t)(sample - links[old].last_sample - 1);
            links[end].away += away;
            links[end].returns += away > 1;
            links[end].stays++;
            if (above != NO_EXIT) {
                links[above].away -= away;
                links[above].returns -= away > 1;
            }
            (above == NO_EXIT ? head : &links[links[above].busiest])->stays--;
            uint32_t from = end == old ? links[old].last_callee : links[end].busiest;
            uint32_t to = end == exit ? callee : links[end].busiest;
            if (from == to)
                cut->sums[to].stays++;
            else
                count_move(cut, from, to);
        }
        if (old > exit)
            break;
    }
    head->newest = exit;
    links[exit].older = old;
    links[exit].last_sample = sample;
    links[exit].last_callee = callee;
}

static void count_sample(cutter *cut, uint32_t leaf, size_t sample, size_t first)
{
    for (uint32_t exit = leaf, callee = 0;; exit = cut->tree->contexts.items[callee].caller) {
        count_in_chain(cut, exit, callee, sample, first);
        if (!(callee = cut->links[exit].head))
            return;
    }
}

static void add_up_chains(const cutter *cut)
{
    for (size_t context = cut->tree->contexts.count; context-- > 0;) {
        chain_link *link = &cut->links[context];
        if (link->busiest) {
            link->away += cut->links[link->busiest].away;
            link->returns += cut->links[link->busiest].returns;
            link->stays += cut->links[link->busiest].stays;
        }
        cut->sums[context].away = link->away;
        cut->sums[context].returns = link->returns;
        cut->sums[context].stays += link->stays;
    }
}

static context_sums *caller_sums(const cutter *cut, uint32_t context)
{
    return &cut->sums[cut->tree->contexts.items[context].caller];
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
    uint32_t count = (uint32_t)cut->tree->contexts.count;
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
    for (uint32_t context = (uint32_t)cut->tree->contexts.count - 1; context; context--) {
        context_sums *sums = &cut->sums[context];
        bool has_order = sums->entropy > 0 &&
                         sums->information - sums->chance >= LEAST_PREDICTED * sums->entropy;
        bool comes_back = sums->returns >= LEAST_RETURNS;
        bool is_stage = comes_back && sums->away >= LEAST_AWAY * sums->samples;
        sums->is_split =
            (has_order || sums->has_split_callee) && !is_stage && is_weighty(cut, context);
        caller_sums(cut, context)->has_split_callee |= sums->is_split;
        cut->tree->contexts.items[context].is_in_a_cycle =
            comes_back && sums->away >= LEAST_SHARE * sums->samples;
    }
}

/* A sample's stage is the outermost context around it that is not split, or else its own. */
static void assign_stages(const cutter *cut, uint32_t *leaves, size_t count)
{
    uint32_t *outermost = memory_allocate(cut->tree->contexts.count, sizeof *outermost);
    for (uint32_t context = 1; context < cut->tree->contexts.count; context++)
        outermost[context] = outermost[cut->tree->contexts.items[context].caller]
                                 ?: cut->sums[context].is_split ? 0
                                                                : context;
    for (size_t i = 0; i < count; i++)
        leaves[i] = outermost[leaves[i]] ?: leaves[i];
    free(outermost);
}

void contexts_cut(context_tree *tree, uint32_t *leaves, size_t count)
{
    cutter cut = {.tree = tree};
    cut.sums = memory_allocate(tree->contexts.count, sizeof *cut.sums);
    make_chains(&cut, leaves, count);
    for (size_t i = 0, first = 0; i < count; i++)
        if (leaves[i] == CONTEXT_BREAK)
            first = i + 1;
        else
            count_sample(&cut, leaves[i], i, first);
    add_up_chains(&cut);
    measure_order(&cut);
    choose_splits(&cut);
    assign_stages(&cut, leaves, count);

    free(cut.sums);
    free(cut.links);
    array_free(&cut.moves);
    map_free(&cut.move_numbers);
}
