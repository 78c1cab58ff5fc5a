/* Follows the threads of one program that a process runs, until it ends or executes another. */
#pragma once

#include "observer/sampler.h"
#include "observer/watched_thread.h"

typedef struct watched_process watched_process;

/* Gives NULL if the program has ended, or we may not read its memory. Threads that its agent does
 * not know of go to `outside`, unless that is NULL. */
watched_process *watched_process_open(const found_process *found, const run_identity *run,
                                      sampler *outside);

/* Looks at each thread once. Returns how many there are, or 0 if there is no more to watch. */
size_t watched_process_look(watched_process *self);

void watched_process_close(watched_process *self);
