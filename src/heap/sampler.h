/* Chooses allocations. Each thread lays the bytes that it asks for end to end, and marks them at
 * random distances; an allocation that holds a mark is a sample. See docs/internals/heap.md. */
#pragma once

#include "session/heap_link.h"

/* How many bytes this thread can ask for before sampler_takes() must look. */
extern __attribute__((visibility("hidden"))) _Thread_local uint64_t sampler_bytes_left;

/* Counts an allocation. If this returns false, call sampler_takes(). */
static inline bool sampler_passes(size_t size)
{
    return __builtin_expect(
        !__builtin_sub_overflow(sampler_bytes_left, heap_sampled_bytes(size), &sampler_bytes_left),
        true);
}

/* Whether the allocation is to be logged, and with which interval. */
bool sampler_takes(size_t size, uint64_t *interval);

/* Until this is called, nothing is taken. With NULL, nothing ever is. */
void sampler_start(const heap_recorder *recorder);

/* Gives a forked child marks of its own. */
void sampler_after_fork(void);
