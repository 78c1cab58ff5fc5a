#include "analysis/memory/parcels.h"

#include "base/worker.h"

/* Executions in a parcel: enough that handing them to another thread costs little, and few enough
 * to stay in the caches. */
enum { PARCEL_EXECUTIONS = 4096 };

/* With several parcels on their way, the slower thread never waits for the other to wake up. */
enum { PARCELS = 8 };

struct parcel_queue {
    parcel_handlers handlers;
    worker *thread;
    size_t sent, collected;
    parcel parcels[PARCELS];
    size_t done; /* The second thread's count. */
};

static void work_on_next(void *context)
{
    parcel_queue *queue = context;
    queue->handlers.work(queue->handlers.work_context, &queue->parcels[queue->done++ % PARCELS]);
}

parcel_queue *parcels_open(parcel_handlers handlers)
{
    parcel_queue *queue = memory_allocate(1, sizeof *queue);
    queue->handlers = handlers;
    queue->thread = worker_new(work_on_next, queue);
    return queue;
}

static void collect_parcel(parcel_queue *queue)
{
    worker_wait(queue->thread);
    parcel *done = &queue->parcels[queue->collected++ % PARCELS];
    const parcel_step *step = done->steps.items;
    array_each(miss, &done->code_misses) {
        while (step->end <= miss->execution)
            step++;
        if (done->chosen_instructions.count &&
            !done->chosen_instructions.items[miss->execution][miss->instruction])
            continue;
        code_miss found = {miss, done->executions.items[miss->execution].block,
                           done->callers.count ? done->callers.items[miss->execution] : NULL,
                           step->tag};
        queue->handlers.count_code(queue->handlers.code_context, &found);
    }
    done->executions.count = done->chosen_instructions.count = done->callers.count = 0;
    done->addresses.count = done->accesses.count = done->hits.count = 0;
    done->steps.count = done->code_misses.count = 0;
}

static void send_parcel(parcel_queue *queue)
{
    queue->sent++;
    worker_start(queue->thread);
    if (queue->sent - queue->collected == PARCELS)
        collect_parcel(queue);
}

parcel *parcels_add_step(parcel_queue *queue, const replay_step *step)
{
    const trace_batch *batch = &step->batch;
    parcel *next = &queue->parcels[queue->sent % PARCELS];
    array_append(&next->executions, batch->executions, batch->count);
    if (step->chosen_instructions)
        array_append(&next->chosen_instructions, step->chosen_instructions, batch->count);
    if (step->callers)
        array_append(&next->callers, step->callers, batch->count);
    array_append(&next->addresses, batch->addresses, batch->address_count);
    array_append(&next->accesses, batch->accesses, batch->address_count);
    return next;
}

void parcels_end_step(parcel_queue *queue, const replay_step *step, uint32_t tag)
{
    parcel *next = &queue->parcels[queue->sent % PARCELS];
    array_push(&next->steps, (parcel_step){next->executions.count, tag});
    /* Parcels must end at the same places in every view, or the totals would differ: a parcel's
     * last branch cannot be predicted. */
    const trace_batch *part = &step->batch, *whole = &step->event->batch;
    if (part->executions + part->count == whole->executions + whole->count &&
        next->executions.count >= PARCEL_EXECUTIONS)
        send_parcel(queue);
}

void parcels_close(parcel_queue *queue)
{
    if (queue->parcels[queue->sent % PARCELS].steps.count)
        send_parcel(queue);
    while (queue->collected < queue->sent)
        collect_parcel(queue);
    worker_free(queue->thread);
    for (parcel *used = queue->parcels; used < queue->parcels + PARCELS; used++) {
        array_free(&used->executions);
        array_free(&used->chosen_instructions);
        array_free(&used->callers);
        array_free(&used->addresses);
        array_free(&used->accesses);
        array_free(&used->hits);
        array_free(&used->steps);
        array_free(&used->code_misses);
    }
    free(queue);
}
