#include "heap/events.h"

const heap_recorder *_Atomic events_recorder;

static _Atomic uint64_t next_serial;
static uint64_t first_own_serial;

void events_birth(heap_allocation allocation, uint64_t key)
{
    const heap_recorder *recorder = events_recorder;
    live_block block;
    /* An allocator may have ways to free that we do not wrap. */
    if (live_set_take(key, &block) && allocation.kind == ALLOCATION_BLOCK)
        events_death(block);
    block = (live_block){allocation.serial = next_serial++, allocation.size};
    /* A block whose death cannot be seen must not look like a leak. */
    if (recorder->log_allocation(&allocation) && key &&
        !live_set_add(key, block, recorder->allocate_pages))
        events_death(block);
}

void events_death(live_block block)
{
    if (block.serial >= first_own_serial)
        events_recorder->log_free(block.serial);
}

uint64_t events_next_serial(void)
{
    return next_serial;
}

void events_after_fork(void)
{
    first_own_serial = next_serial;
}
