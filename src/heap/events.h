/* Tells the agent of the births and deaths that the wrappers have chosen. These leave errno alone.
 */
#pragma once

#include "heap/live_set.h"
#include "session/heap_link.h"

/* NULL until the agent has started, and under a sanitizer. */
extern __attribute__((visibility("hidden"))) const heap_recorder *_Atomic events_recorder;

/* Gives it a serial, logs it with the caller's stack, and adds it to the live set under `key`,
 * unless that is 0. */
void events_birth(heap_allocation allocation, uint64_t key);

/* For a block that has been taken from the live set. */
void events_death(live_block block);

/* The serial that the next birth will get. */
uint64_t events_next_serial(void);

/* In a forked child: the blocks so far are its parent's, and it logs no death of theirs. */
void events_after_fork(void);
