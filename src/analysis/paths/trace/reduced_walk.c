#include "analysis/paths/trace/reduced.h"

typedef struct {
    uint32_t elements;             /* So far. */
    uint32_t symbol, instructions; /* Of the last. */
    bool is_in_gap;
} walked_thread;

/* Where an element begins in a batch. */
typedef struct {
    uint64_t sums; /* Of all before it: the rounds in the high half, and the instructions. */
    uint32_t symbol, execution;
} cut;

typedef struct {
    const reduced_trace *reduced;
    const reduced_visitor *visitor;
    void *context;
    const reduced_process *process;
    walked_thread *threads;
    ARRAY(reduced_piece) pieces;
    ARRAY(cut) cuts;
} walk;

static void begin_walk(void *context, const replay_process *process)
{
    walk *self = context;
    self->process = &self->reduced->processes.items[process->index];
}

static void end_walk(void *context, const replay_process *process)
{
    (void)process;
    walk *self = context;
    if (self->visitor->end_process)
        self->visitor->end_process(self->context);
}

static reduced_piece *begin_element(walk *self, walked_thread *thread, uint32_t symbol,
                                    uint32_t execution)
{
    *thread = (walked_thread){.elements = thread->elements + 1, .symbol = symbol};
    return array_push(&self->pieces,
                      (reduced_piece){thread->elements - 1, symbol, execution, .end = execution});
}

static void cut_pieces(walk *self, walked_thread *thread, const replay_step *step)
{
    const flow_role *roles = self->process->roles.items;
    reduced_piece *piece = NULL;
    for (uint32_t i = 0; i < step->batch.count; i++) {
        const trace_block *block = step->batch.executions[i].block;
        /* A trace that is still being written has grown since the first pass. */
        if (!flow_takes(step, i) || block->index >= self->process->roles.count) {
            thread->is_in_gap = thread->elements > 0;
            continue;
        }
        if (thread->is_in_gap)
            piece = begin_element(self, thread, SEQUENCE_BREAK, i);
        uint32_t begun = roles[block->index].step;
        if (begun != FLOW_NONE && begun != thread->symbol)
            piece = begin_element(self, thread, begun, i);
        else if (thread->symbol == SEQUENCE_BREAK)
            continue;
        else if (thread->instructions > UINT32_MAX - UINT16_MAX)
            piece = begin_element(self, thread, thread->symbol, i);
        else if (!piece)
            piece = array_push(&self->pieces,
                               (reduced_piece){thread->elements - 1, thread->symbol, .first = i});
        piece->end = i + 1;
        piece->rounds += begun != FLOW_NONE;
        piece->instructions += block->instruction_count;
        thread->instructions += block->instruction_count;
    }
}

/* Where steps begin cannot be predicted, so this has no branch for it: each execution is written
 * down as a cut, and a mask then picks those that are. The first cut is the batch's start, and the
 * last its end. Returns the number of pieces between them, or 0 if a block is new. */
static size_t find_cuts(const flow_roles roles, const trace_batch batch, uint32_t symbol, cut *cuts)
{
    enum { GROUP = 64 };
    uint64_t sums = 0;
    size_t count = 1;
    cuts[0] = (cut){0, symbol, 0};
    for (uint32_t first = 0; first < batch.count; first += GROUP) {
        cut possible[GROUP];
        uint64_t mask = 0;
        for (uint32_t i = 0, end = (uint32_t)MIN(GROUP, batch.count - first); i < end; i++) {
            const trace_block *block = batch.executions[first + i].block;
            if (block->index >= roles.count)
                return 0;
            uint32_t begun = roles.items[block->index].step, is_step = begun != FLOW_NONE;
            possible[i] = (cut){sums, begun, first + i};
            mask |= (uint64_t)(is_step & (begun != symbol)) << i;
            symbol = (begun & -is_step) | (symbol & (is_step - 1));
            sums += (uint64_t)is_step << 32 | block->instruction_count;
        }
        for (; mask; mask &= mask - 1)
            cuts[count++] = possible[__builtin_ctzll(mask)];
    }
    cuts[count] = (cut){sums, symbol, (uint32_t)batch.count};
    return count;
}

/* cut_pieces() for the usual batch, which is taken whole and follows on from an element. Returns
 * false, with nothing changed, for any other. */
static bool cut_whole_batch(walk *self, walked_thread *thread, const replay_step *step)
{
    if (!step->is_chosen || step->chosen_instructions || thread->is_in_gap ||
        thread->symbol == SEQUENCE_BREAK ||
        thread->instructions + step->batch.instruction_count > UINT32_MAX - UINT16_MAX)
        return false;
    array_extend(&self->cuts, step->batch.count + 2);
    cut *cuts = self->cuts.items;
    size_t count = find_cuts(self->process->roles, step->batch, thread->symbol, cuts);
    if (!count)
        return false;
    size_t skipped = cuts[1].execution == 0; /* The last element ended with the last batch. */
    if (self->pieces.capacity < count)
        array_extend(&self->pieces, count);
    self->pieces.count = count - skipped;
    reduced_piece *piece = self->pieces.items;
    for (uint32_t i = (uint32_t)skipped, element = thread->elements - 1; i < count; i++) {
        uint64_t sums = cuts[i + 1].sums - cuts[i].sums;
        *piece++ = (reduced_piece){element + i,           cuts[i].symbol, cuts[i].execution,
                                   cuts[i + 1].execution, (uint32_t)sums, (uint32_t)(sums >> 32)};
    }
    *thread =
        (walked_thread){piece[-1].element + 1, piece[-1].symbol,
                        (count > 1 ? 0 : thread->instructions) + piece[-1].instructions, false};
    return true;
}

static walked_thread *find_thread(walk *self, const trace_thread *thread)
{
    size_t index = self->process->first_thread + thread->index;
    return index < self->reduced->threads.count ? &self->threads[index] : NULL;
}

static void walk_batch(void *context, const replay_step *step)
{
    walk *self = context;
    walked_thread *thread = find_thread(self, step->thread);
    if (!thread)
        return;
    self->pieces.count = 0;
    if (!cut_whole_batch(self, thread, step))
        cut_pieces(self, thread, step);
    reduced_batch batch = {step, (size_t)(thread - self->threads), self->process->roles.items,
                           self->pieces.items, self->pieces.count};
    self->visitor->batch(self->context, &batch);
}

static void walk_event(void *context, const trace_event *event, const variables_block *block)
{
    (void)block;
    walked_thread *thread = find_thread(context, event->thread);
    if (thread && event->kind == TRACE_GAP)
        thread->is_in_gap = thread->elements > 0;
}

bool reduced_walk(const reduced_trace *reduced, replay_source *source,
                  const reduced_visitor *visitor, void *context, failure *why)
{
    replay_visitor walker = {.begin = begin_walk,
                             .step = walk_batch,
                             .event = walk_event,
                             .end = end_walk,
                             .skips_addresses = visitor->skips_addresses};
    walk self = {.reduced = reduced,
                 .visitor = visitor,
                 .context = context,
                 .threads = memory_allocate(reduced->threads.count, sizeof(walked_thread))};
    bool done = replay_run(source, &walker, &self, why);
    free(self.threads);
    array_free(&self.pieces);
    array_free(&self.cuts);
    return done;
}
