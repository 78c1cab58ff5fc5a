#include "analysis/paths/sampled/event_loops.h"

#include <math.h>

#include "analysis/recording/turns/stream.h"
#include "base/units.h"

/* With fewer turns, the slowest would be a single one. With fewer samples, no step stands out. */
enum { LEAST_TURNS = 40, LEAST_SAMPLES = 20 };
/* Samples can follow a turn that works for longer, and show the cycles inside it too. */
#define LONGEST_WORK_NS (50 * NS_PER_MS)
/* Taking a sample lasts about this long, so its time says nothing finer. */
#define BLUR_NS (10 * NS_PER_US)

typedef struct {
    const listed_thread *thread;
    event_loop *result;
    turn_list turns; /* The first only marks the start: its count reaches back beyond that. */
    uint32_t poll;   /* The context in which it polls, or 0. */
} looping_thread;

typedef struct {
    listed_samples *listed;
    context_tree *tree;
} folder;

/* Walks over a thread's chosen samples. Start from one with the first two set. */
typedef struct {
    const listed_samples *listed;
    const looping_thread *looping;
    size_t next, next_turn;

    const listed_sample *sample;
    uint32_t context;
    bool is_in_loop;
    const recording_turn *turn; /* That it fell in, if that was timed. */
} sample_walk;

static bool walk_on(sample_walk *at)
{
    const listed_thread *thread = at->looping->thread;
    const turn_list *turns = &at->looping->turns;
    do {
        if (at->next == thread->count)
            return false;
        at->context = at->listed->places.items[thread->first + at->next];
        at->sample = &at->listed->samples.items[thread->first + at->next++];
    } while (at->context == CONTEXT_BREAK);
    while (at->next_turn < turns->count && turns->items[at->next_turn].end_ns < at->sample->time_ns)
        at->next_turn++;
    at->is_in_loop = at->next_turn && at->next_turn < turns->count;
    const recording_turn *turn = &turns->items[at->next_turn];
    at->turn = at->is_in_loop && turn->start_ns < at->sample->time_ns ? turn : NULL;
    return true;
}

static uint64_t work_of(const recording_turn *turn)
{
    return turn->poll_ns - turn->start_ns;
}

static bool is_in_poll(const sample_walk *at)
{
    return at->turn && at->sample->time_ns >= at->turn->poll_ns;
}

/* Whether most of the thread's running lies in short turns. Also finds where it polls, by a
 * majority vote. */
static bool survey(const listed_samples *listed, looping_thread *looping)
{
    size_t samples = 0, cpu_samples = 0, in_short_turns = 0, votes = 0;
    for (sample_walk at = {listed, .looping = looping}; walk_on(&at);) {
        samples += at.is_in_loop;
        cpu_samples += at.sample->is_cpu;
        in_short_turns += at.sample->is_cpu && at.turn && work_of(at.turn) < LONGEST_WORK_NS;
        if (!is_in_poll(&at))
            continue;
        looping->poll = votes ? looping->poll : at.context;
        votes = at.context == looping->poll ? votes + 1 : votes - 1;
    }
    return samples >= LEAST_SAMPLES && 2 * in_short_turns >= cpu_samples;
}

typedef struct {
    uint64_t length_ns;
    double weight;
} weighted_length;

static int compare_lengths(const void *left, const void *right)
{
    return COMPARE(((const weighted_length *)right)->length_ns,
                   ((const weighted_length *)left)->length_ns);
}

/* The length that this share of the threads' turns reach, in work alone or in all. It counts from
 * the longest, whose weights are the surest. */
static uint64_t length_reached(const looping_thread *threads, size_t count, double share,
                               bool with_poll)
{
    ARRAY(weighted_length) lengths = {0};
    double wanted = 0;
    for (const looping_thread *looping = threads; looping < threads + count; looping++) {
        wanted += share * (double)looping->result->turns;
        array_each(turn, &looping->turns)
            if (turn->weight && turn != looping->turns.items)
                array_push(&lengths, (weighted_length){with_poll ? turn->end_ns - turn->start_ns
                                                                 : work_of(turn),
                                                       turn->weight});
    }
    array_sort(&lengths, compare_lengths);
    uint64_t reached_ns = UINT64_MAX;
    for (size_t i = 0; i < lengths.count && wanted > 0; i++) {
        reached_ns = lengths.items[i].length_ns;
        wanted -= lengths.items[i].weight;
    }
    array_free(&lengths);
    return reached_ns;
}

/* The inverse of the chance that the sample's turn was timed. */
static double weight_of(const sample_walk *at)
{
    return at->sample->is_cpu ? 1 : at->turn->weight;
}

/* The logarithm of the work before the sample over that after it. Unlike a plain share, it keeps
 * brief steps apart at either end of a turn that is mostly one long wait. */
static double offset_of(const sample_walk *at)
{
    uint64_t time_ns = MIN(at->sample->time_ns, at->turn->poll_ns);
    return log((double)(time_ns - at->turn->start_ns + BLUR_NS) /
               (double)(at->turn->poll_ns - time_ns + BLUR_NS));
}

/* A long turn has more samples and other proportions, so it weighs no more than a median one. */
static void add_to_sums(loop_sums *sums, const sample_walk *at, uint64_t median_work_ns)
{
    const listed_sample *sample = at->sample;
    sums->samples++;
    sums->cost += sample->cost;
    sums->cpu_cost += sample->is_cpu ? sample->cost : 0;
    sums->wait_cost += sample->wait ? sample->cost : 0;
    sums->wait = sample->wait ?: sums->wait;
    if (!at->turn)
        return;
    double offset = offset_of(at);
    double weight = weight_of(at) / (double)MAX(work_of(at->turn), MAX(median_work_ns, 1));
    sums->placed += weight;
    sums->placed_squares += weight * weight;
    sums->offsets += weight * offset;
    sums->squares += weight * offset * offset;
}

static void add_to_step(folded_step *step, const sample_walk *at, uint64_t slow_ns)
{
    const listed_sample *sample = at->sample;
    step->samples++;
    step->cost += sample->cost;
    step->cpu_cost += sample->is_cpu ? sample->cost : 0;
    if (at->turn && work_of(at->turn) >= slow_ns)
        step->slow_cost += sample->cost * weight_of(at);
}

static void measure(const folder *self, const looping_thread *looping, const loop_steps *chosen,
                    uint64_t slow_ns)
{
    event_loop *loop = looping->result;
    array_each(step, &chosen->steps)
        array_push(&loop->steps, (folded_step){.step = *step});
    for (sample_walk at = {self->listed, .looping = looping}; walk_on(&at);) {
        uint32_t step = at.is_in_loop ? chosen->step_of[at.context] : 0;
        add_to_step(step ? &loop->steps.items[step - 1] : &loop->rest, &at, slow_ns);
    }
    for (size_t i = 1; i < looping->turns.count; i++) {
        const recording_turn *turn = &looping->turns.items[i];
        bool is_slow = work_of(turn) >= slow_ns;
        loop->slow_turns += is_slow ? turn->weight : 0;
        *(is_slow ? &loop->slow_work_ns : &loop->typical_work_ns) +=
            turn->weight * (double)work_of(turn);
    }
    uint64_t median_ns = length_reached(looping, 1, 0.5, true);
    loop->period_ns = median_ns < UINT64_MAX
                          ? (double)median_ns
                          : (double)(loop->end_ns - loop->start_ns) / (double)loop->turns;
    uint32_t *places = self->listed->places.items + looping->thread->first;
    for (size_t i = 0; i < looping->thread->count; i++)
        places[i] = CONTEXT_BREAK;
}

/* Threads that poll in one place run one loop, and share its steps. */
static void fold_loop(const folder *self, const looping_thread *threads, size_t count)
{
    loop_sums *sums = memory_allocate(self->tree->contexts.count, sizeof *sums);
    uint64_t median_work_ns = length_reached(threads, count, 0.5, false);
    for (size_t i = 0; i < count; i++)
        for (sample_walk at = {self->listed, .looping = &threads[i]}; walk_on(&at);)
            if (at.is_in_loop)
                add_to_sums(&sums[at.context], &at, median_work_ns);
    loop_steps chosen = loop_steps_choose(self->tree, sums, threads->poll);
    uint64_t slow_ns = length_reached(threads, count, SLOWEST_SHARE, false);
    for (size_t i = 0; i < count; i++)
        if (chosen.steps.count)
            measure(self, &threads[i], &chosen, slow_ns);
        else
            threads[i].result->turns = 0;
    loop_steps_free(&chosen);
    free(sums);
}

static bool has_loop(const listed_samples *listed, looping_thread *looping)
{
    const turn_list *turns = &looping->turns;
    uint64_t count = 0;
    for (size_t i = 1; i < turns->count; i++)
        count += turns->items[i].count;
    if (count < LEAST_TURNS || !survey(listed, looping))
        return false;
    *looping->result = (event_loop){count, turns->items[0].end_ns,
                                    .end_ns = turns->items[turns->count - 1].end_ns};
    return true;
}

static int compare_polls(const void *left, const void *right)
{
    const looping_thread *a = left, *b = right;
    return COMPARE(a->poll, b->poll) ?: COMPARE(a->thread, b->thread);
}

event_loop *event_loops_fold(listed_samples *listed, context_tree *tree, const selection *chosen)
{
    const recording *run = chosen->run;
    event_loop *loops = memory_allocate(listed->threads.count, sizeof *loops);
    ARRAY(looping_thread) all = {0};
    array_each(thread, &listed->threads) {
        looping_thread looping = {thread, &loops[thread - listed->threads.items],
                                  .turns = turns_of(run, &run->threads.items[thread->index],
                                                    chosen->filter.from_ns, chosen->filter.to_ns)};
        if (has_loop(listed, &looping))
            array_push(&all, looping);
        else
            array_free(&looping.turns);
    }
    array_sort(&all, compare_polls);
    for (size_t first = 0, end; first < all.count; first = end) {
        uint32_t poll = all.items[first].poll;
        for (end = first + 1; poll && end < all.count && all.items[end].poll == poll;)
            end++;
        fold_loop(&(folder){listed, tree}, &all.items[first], end - first);
    }
    array_each(looping, &all)
        array_free(&looping->turns);
    array_free(&all);
    return loops;
}
