#include "analysis/paths/trace/reduced.h"

typedef struct {
    uint32_t elements;             /* So far. */
    uint32_t symbol, instructions; /* Of the last. */
    bool is_in_gap;
} walked_thread;

typedef struct {
    const reduced_trace *reduced;
    const reduced_visitor *visitor;
    void *context;
    const reduced_process *process;
    walked_thread *threads;
    ARRAY(reduced_piece) pieces;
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
    static const replay_visitor walker = {
        .begin = begin_walk, .step = walk_batch, .event = walk_event, .end = end_walk};
    walk self = {.reduced = reduced,
                 .visitor = visitor,
                 .context = context,
                 .threads = memory_allocate(reduced->threads.count, sizeof(walked_thread))};
    bool done = replay_run(source, &walker, &self, why);
    free(self.threads);
    array_free(&self.pieces);
    return done;
}
