/* A second thread that runs one task at a time beside its owner. Where no thread can be started,
 * the owner runs each task itself. */
#pragma once

typedef struct worker worker;

worker *worker_new(void (*task)(void *context), void *context);

/* Each start runs the task once more, after the runs that were started earlier. Each wait is for
 * the oldest run that has not been waited for; with none, it does nothing. */
void worker_start(worker *self);
void worker_wait(worker *self);

void worker_free(worker *self);
