/* The malloc family, and operator new and delete. The usual call counts its bytes or tests one
 * count, and jumps to the allocator. Every other path is out of line, so that it needs no frame. */
#include "base/macros.h"
#include "heap/events.h"
#include "heap/next.h"
#include "heap/sampler.h"

static void *log_block(void *block, size_t size, uint64_t interval)
{
    if (block)
        events_birth((heap_allocation){ALLOCATION_BLOCK, (uint64_t)block, size, size, interval, 0},
                     (uint64_t)block);
    return block;
}

static bool is_taken(size_t size, uint64_t caller, uint64_t *interval)
{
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

/* Whether two sizes agree in their first 8 bits, and so to within 1%. */
static bool are_alike(uint64_t one, uint64_t other)
{
    return (one ^ other) <= (one | other) >> 8;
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
    bool has_failed = !block && size;
    bool lives_on =
        has_failed || (block == old && are_alike(room, old_room) && recorder->interval != 1);
    if (was_logged && !(lives_on && live_set_add((uint64_t)old, logged, recorder->allocate_pages)))
        events_death(logged);

    size_t added =
        was_logged && !lives_on ? size - MIN(logged.size, size) : room - MIN(old_room, room);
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
