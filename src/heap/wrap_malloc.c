/* The malloc family, and operator new and delete. The usual call counts its bytes or tests one
 * count, and jumps to the allocator. Every other path is out of line, so that it needs no frame. */
#include "base/hash.h"
#include "base/macros.h"
#include "heap/events.h"
#include "heap/next.h"
#include "heap/sampler.h"
#include "heap/start.h"

static void *log_block(void *block, size_t size, uint64_t interval)
{
    if (block)
        events_birth((heap_allocation){ALLOCATION_BLOCK, (uint64_t)block, size, size, interval, 0},
                     (uint64_t)block);
    return block;
}

static bool is_taken(size_t size, uint64_t caller, uint64_t *interval)
{
    if (!events_recorder)
        start_agent_if_due(size, caller);
    return sampler_takes(size, interval) && !next_is_allocator(caller);
}

/* The functions that return a new block have up to three arguments, as the forms of new do. */
__attribute__((noinline)) static void *allocate_slowly(uintptr_t first, uintptr_t second,
                                                       uintptr_t third, void *function, size_t size,
                                                       uint64_t caller)
{
    static _Thread_local uint64_t interval; /* On the stack, it would prevent the tail call. */
    if (!is_taken(size, caller, &interval))
        return ((new_form *)function)(first, second, third);
    uint64_t kept = interval;
    return log_block(((new_form *)function)(first, second, third), size, kept);
}

EXPORTED void *malloc(size_t size)
{
    return sampler_passes(size) ? next.malloc(size)
                                : allocate_slowly(size, 0, 0, next.malloc, size, CALLER());
}

EXPORTED void *valloc(size_t size)
{
    return sampler_passes(size) ? next.valloc(size)
                                : allocate_slowly(size, 0, 0, next.valloc, size, CALLER());
}

EXPORTED void *pvalloc(size_t size)
{
    return sampler_passes(size) ? next.pvalloc(size)
                                : allocate_slowly(size, 0, 0, next.pvalloc, size, CALLER());
}

/* If the product overflows, the call fails and nothing is logged. */
EXPORTED void *calloc(size_t count, size_t size)
{
    return sampler_passes(count * size)
               ? next.calloc(count, size)
               : allocate_slowly(count, size, 0, next.calloc, count * size, CALLER());
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return sampler_passes(size)
               ? next.memalign(alignment, size)
               : allocate_slowly(alignment, size, 0, next.memalign, size, CALLER());
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return sampler_passes(size)
               ? next.aligned_alloc(alignment, size)
               : allocate_slowly(alignment, size, 0, next.aligned_alloc, size, CALLER());
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    uint64_t interval;
    bool is_logged = !sampler_passes(size) && is_taken(size, CALLER(), &interval);
    int error = next.posix_memalign(block, alignment, size);
    if (is_logged && !error)
        log_block(*block, size, interval);
    return error;
}

/* The block leaves the set first, since another thread may get its address at once. */
__attribute__((noinline)) static void free_slowly(void *block, uintptr_t second, uintptr_t third,
                                                  void *function)
{
    live_block logged;
    if (live_set_take((uint64_t)block, &logged))
        events_death(logged);
    ((delete_form *)function)(block, second, third);
}

EXPORTED void free(void *block)
{
    if (live_set_may_have(block))
        free_slowly(block, 0, 0, next.free);
    else
        next.free(block);
}

/* A size's first 8 bits, which give it to within 1%. */
static uint64_t roughly(uint64_t size)
{
    unsigned dropped = 56 - (unsigned)__builtin_clzll(size | 255);
    return size >> dropped << dropped;
}

/* Whether the last resize to this address asked for about as much. The allocator cannot tell, since
 * it may round up by a quarter; and the answer must not depend on which blocks are samples. */
static bool repeats_last_resize(void *block, size_t size)
{
    /* Under one in a hundred smaller resizes is a sample anyway. */
    enum { LEAST_BYTES = 4096, REMEMBERED = 1024 };
    static _Atomic uint64_t latest[REMEMBERED];
    if (size < LEAST_BYTES)
        return false;
    uint64_t hash = hash_mix((uint64_t)block), mark = hash ^ roughly(size);
    if (atomic_load_explicit(&latest[hash % REMEMBERED], memory_order_relaxed) == mark)
        return true;
    atomic_store_explicit(&latest[hash % REMEMBERED], mark, memory_order_relaxed);
    return false;
}

/* A resize counts for the bytes that it adds. It is a death and a birth, and is sampled by its new
 * size; but a large buffer that grows in small steps would then be logged at every step. So a block
 * that stays in place, and about as large, lives on, and that call is sampled by what it adds. */
__attribute__((noinline)) static void *resize(void *old, size_t size, uint64_t caller)
{
    enum { LEAST_RESIZE_BYTES = 64 }; /* Gives a call that adds nothing a small block's chance. */
    const heap_recorder *recorder = events_recorder;
    live_block logged;
    bool was_logged = live_set_may_have(old) && live_set_take((uint64_t)old, &logged);
    size_t old_room = next.usable_size ? next.usable_size(old) : 0;
    void *block = next.realloc(old, size);
    size_t room = block && next.usable_size ? next.usable_size(block) : size;
    size_t added = was_logged ? size - MIN(logged.size, size) : room - MIN(old_room, room);

    /* Another block may have had this address since that resize, so the rooms must agree too. */
    bool is_alike = block && repeats_last_resize(block, size) && block == old &&
                    MAX(room, old_room) - MIN(room, old_room) <= room / 16;
    bool has_failed = !block && size;
    bool lives_on = has_failed || (is_alike && recorder->interval != 1);
    if (was_logged) {
        logged.size = has_failed ? logged.size : size;
        if (!lives_on || !live_set_add((uint64_t)old, logged, recorder->allocate_pages))
            events_death(logged);
    }

    size_t counted = lives_on ? MAX(added, LEAST_RESIZE_BYTES) : size;
    uint64_t interval;
    if (block && !sampler_passes(counted) && is_taken(counted, caller, &interval))
        events_birth((heap_allocation){lives_on ? ALLOCATION_RESIZE : ALLOCATION_BLOCK,
                                       (uint64_t)block, counted, added, interval, 0},
                     lives_on ? 0 : (uint64_t)block);
    return block;
}

EXPORTED void *realloc(void *old, size_t size)
{
    if (old)
        return events_recorder ? resize(old, size, CALLER()) : next.realloc(old, size);
    return sampler_passes(size) ? next.realloc(NULL, size)
                                : allocate_slowly(0, size, 0, next.realloc, size, CALLER());
}

/* These count only where the allocator has operators of its own: see withdraw() in next.c. Every
 * form keeps an address of its own, by which its symbol is found there. */
#define WRAP_NEW(name)                                                                             \
    EXPORTED new_form name;                                                                        \
    void *name(size_t size, uintptr_t second, uintptr_t third)                                     \
    {                                                                                              \
        if (__builtin_expect(!next.name, false))                                                   \
            next_find();                                                                           \
        return !next.has_own_new || sampler_passes(size)                                           \
                   ? next.name(size, second, third)                                                \
                   : allocate_slowly(size, second, third, next.name, size, CALLER());              \
    }

#define WRAP_DELETE(name)                                                                          \
    EXPORTED delete_form name;                                                                     \
    void name(void *block, uintptr_t second, uintptr_t third)                                      \
    {                                                                                              \
        if (__builtin_expect(!next.name, false))                                                   \
            next_find();                                                                           \
        if (live_set_may_have(block))                                                              \
            free_slowly(block, second, third, next.name);                                          \
        else                                                                                       \
            next.name(block, second, third);                                                       \
    }

NEW_FORMS(WRAP_NEW)
DELETE_FORMS(WRAP_DELETE)
