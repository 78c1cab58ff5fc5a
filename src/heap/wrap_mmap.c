/* Anonymous mappings, which is where programs with pools of their own get memory. Each is a system
 * call already, so all are logged. Readers work out what an unmapping leaves of them. */
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/system_call.h"
#include "heap/events.h"
#include "heap/next.h"

/* The live set has the start of each, for mremap(). No block has an odd address. */
static uint64_t key_of(const void *start)
{
    return (uint64_t)start | 1;
}

static uint64_t in_pages(size_t size)
{
    return roundup(size, (size_t)getpagesize());
}

static bool is_watched(uint64_t caller)
{
    return events_recorder && !next_is_allocator(caller);
}

/* Before `next` is filled, the caller may be the program's own malloc, which dlsym() would call. */
static long as_libc(long result)
{
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

static void log_mapping(void *start, size_t size, size_t old_size)
{
    uint64_t bytes = in_pages(size), added = bytes - MIN(in_pages(old_size), bytes);
    events_birth((heap_allocation){ALLOCATION_MAPPING, (uint64_t)start, bytes, added, 0, 0},
                 key_of(start));
}

static void *map(void *wanted, size_t size, int protection, int flags, int file, off_t offset,
                 uint64_t caller)
{
    if (!next.mmap)
        return (void *)as_libc(sys(mmap, wanted, size, protection, flags, file, offset));
    uint64_t serial = events_next_serial();
    void *start = next.mmap(wanted, size, protection, flags, file, offset);
    if (start == MAP_FAILED || !is_watched(caller))
        return start;
    /* One that cannot be accessed only reserves addresses. */
    if (flags & MAP_ANONYMOUS && protection != PROT_NONE) {
        log_mapping(start, size, 0);
        return start;
    }
    live_set_take(key_of(start), &(live_block){0});
    if (flags & MAP_FIXED)
        events_recorder->log_unmap((uint64_t)start, in_pages(size), serial);
    return start;
}

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    return map(wanted, size, protection, flags, file, offset, CALLER());
}

EXPORTED void *mmap64(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    return map(wanted, size, protection, flags, file, offset, CALLER());
}

EXPORTED int munmap(void *start, size_t size)
{
    if (!next.munmap)
        return (int)as_libc(sys(munmap, start, size));
    if (!is_watched(CALLER()))
        return next.munmap(start, size);
    uint64_t serial = events_next_serial();
    live_block logged;
    bool was_logged = live_set_take(key_of(start), &logged);
    int result = next.munmap(start, size);
    uint64_t gone = result == 0 ? in_pages(size) : 0;
    /* Programs align a mapping by unmapping its start, and may then resize the rest. */
    if (was_logged && logged.size > gone) {
        logged.size -= gone;
        uint64_t rest = key_of((char *)start + gone);
        live_set_take(rest, &(live_block){0});
        live_set_add(rest, logged, events_recorder->allocate_pages);
    }
    if (gone)
        events_recorder->log_unmap((uint64_t)start, gone, serial);
    return result;
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(more, void *) : NULL;
    va_end(more);
    if (!next.mremap)
        return (void *)as_libc(sys(mremap, old, old_size, size, flags, wanted));
    if (!is_watched(CALLER()))
        return next.mremap(old, old_size, size, flags, wanted);

    uint64_t serial = events_next_serial();
    live_block logged;
    bool was_logged = live_set_take(key_of(old), &logged);
    void *start = next.mremap(old, old_size, size, flags, wanted);
    if (start == MAP_FAILED) {
        if (was_logged)
            live_set_add(key_of(old), logged, events_recorder->allocate_pages);
        return start;
    }
    events_recorder->log_unmap((uint64_t)old, in_pages(old_size), serial);
    if (was_logged)
        log_mapping(start, size, old_size);
    return start;
}
