#include "base/worker.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

struct worker {
    void (*task)(void *context); /* NULL ends the thread. */
    void *context;
    pthread_t thread;
    sem_t started, finished;
    unsigned pending;
    bool has_thread;
};

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void *serve(void *argument)
{
    worker *self = argument;
    for (take(&self->started); self->task; take(&self->started)) {
        self->task(self->context);
        sem_post(&self->finished);
    }
    return NULL;
}

worker *worker_new(void (*task)(void *context), void *context)
{
    worker *self = memory_allocate(1, sizeof *self);
    *self = (worker){.task = task, .context = context};
    sem_init(&self->started, false, 0);
    sem_init(&self->finished, false, 0);
    self->has_thread = pthread_create(&self->thread, NULL, serve, self) == 0;
    return self;
}

void worker_start(worker *self)
{
    self->pending += self->has_thread;
    if (self->has_thread)
        sem_post(&self->started);
    else
        self->task(self->context);
}

void worker_wait(worker *self)
{
    if (!self->pending)
        return;
    take(&self->finished);
    self->pending--;
}

void worker_free(worker *self)
{
    while (self->pending)
        worker_wait(self);
    self->task = NULL;
    sem_post(&self->started);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    free(self);
}
