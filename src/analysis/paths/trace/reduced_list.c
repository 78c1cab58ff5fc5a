/* The second pass of reduced.h, which lists the steps. */
#include "analysis/paths/trace/reduced.h"

typedef struct {
    uint32_t symbol, instructions;
} waiting_element;

typedef struct {
    uint32_t elements;
    ARRAY(waiting_element) waiting;
} listed_thread;

/* A sequence takes one thread at a time. So the first of a process goes straight in, and the others
 * wait for the end of the process. */
typedef struct {
    reduced_trace *result;
    replay_source *source;
    listed_thread *threads;
    listed_thread *direct; /* Or NULL. */
    size_t first_waiting;
    uint64_t elements;
} lister;

static void begin_thread(lister *self, size_t index)
{
    reduced_thread *thread = &self->result->threads.items[index];
    thread->listed = (uint32_t)self->result->run->threads.count;
    sequence_begin_thread(self->result->run, thread->about);
}

static void list_piece(lister *self, listed_thread *thread, const reduced_piece *piece)
{
    sequence *run = self->result->run;
    bool is_new = piece->element == thread->elements;
    thread->elements += is_new;
    self->elements += is_new;
    run->symbols.items[piece->symbol].is_loop |= piece->rounds > is_new;
    if (thread == self->direct && is_new)
        self->source->is_stopped |= !sequence_append(run, piece->symbol, piece->instructions);
    else if (thread == self->direct)
        sequence_weigh_last(run, piece->instructions);
    else if (is_new)
        array_push(&thread->waiting, (waiting_element){piece->symbol, piece->instructions});
    else
        thread->waiting.items[piece->element].instructions += piece->instructions;
}

static void list_batch(void *context, const reduced_batch *batch)
{
    lister *self = context;
    if (batch->piece_count && !self->direct) {
        self->direct = &self->threads[batch->thread];
        begin_thread(self, batch->thread);
    }
    for (size_t i = 0; i < batch->piece_count; i++)
        list_piece(self, &self->threads[batch->thread], &batch->pieces[i]);
    self->source->is_stopped |= self->elements >= SEQUENCE_LIMIT;
}

static void list_waiting(void *context)
{
    lister *self = context;
    for (size_t i = self->first_waiting; i < self->result->threads.count; i++) {
        listed_thread *thread = &self->threads[i];
        if (!thread->waiting.count)
            continue;
        begin_thread(self, i);
        array_each(element, &thread->waiting)
            self->source->is_stopped |=
                !sequence_append(self->result->run, element->symbol, element->instructions);
        array_free(&thread->waiting);
        self->first_waiting = i + 1;
    }
    self->direct = NULL;
}

bool reduced_list_steps(reduced_trace *result, replay_source *source, failure *why)
{
    static const reduced_visitor visitor = {list_batch, list_waiting, true};
    /* Compacting loops may leave far fewer, so a long trace's steps grow from here as they come. */
    enum { MOST_RESERVED = 16 << 20 };
    sequence_reserve(result->run, MIN(result->kept_blocks, MOST_RESERVED));
    lister self = {result, source,
                   .threads = memory_allocate(result->threads.count, sizeof(listed_thread))};
    bool done = reduced_walk(result, source, &visitor, &self, why);
    free(self.threads);
    return done && (!source->is_stopped ||
                    fail(why, "this trace has more than %u steps: " HOW_TO_NARROW, SEQUENCE_LIMIT));
}
