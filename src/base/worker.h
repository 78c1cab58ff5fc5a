/* A second thread that runs one task at a time beside its owner. Where no thread can be started,
 * the owner runs each task itself. */
#pragma once

typedef struct worker worker;

worker *worker_new(void (*task)(void *context), void *context);

/* Call these two in turn. Waiting with no task started does nothing. */
void worker_start(worker *self);
void worker_wait(worker *self);

void worker_free(worker *self);
