/* Writes down the allocations that libsect-heap.so chooses, if the process has loaded that. */
#pragma once

/* Once the first thread is being sampled. */
void heap_start(void);

/* In a forked child, once it has a file of its own. */
void heap_after_fork(void);
