#include "agent/guest/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "agent/guest/libc.h"
#include "base/macros.h"
#include "base/units.h"

/* The first allocations. A program with more threads than this is past any limit on locking. */
static struct {
    _Atomic long address;
    _Atomic size_t size;
} allocations[256];
static _Atomic size_t allocation_count;
static _Atomic bool avoids_locking;

static long map_pages(size_t size)
{
    return sys(mmap, NULL, size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* A new mapping would be filled and locked whole. One that grows stays as it was. */
static long map_unlocked_pages(size_t size)
{
    long seed = map_pages(1);
    if (seed < 0)
        return seed;
    sys(munlock, seed, 1);
    long address = sys(mremap, seed, 1, size, MREMAP_MAYMOVE);
    if (address < 0)
        sys(munmap, seed, 1);
    return address;
}

void *system_allocate(size_t size)
{
    long address = avoids_locking ? map_unlocked_pages(size) : map_pages(size);
    if (address < 0)
        return NULL;
    size_t index = allocation_count++;
    if (index < COUNT_OF(allocations)) {
        allocations[index].address = address;
        allocations[index].size = size;
    }
    return (void *)address;
}

void system_unlock_memory(void)
{
    avoids_locking = true;
    for (size_t i = 0; i < COUNT_OF(allocations) && i < allocation_count; i++)
        sys(munlock, allocations[i].address, allocations[i].size);
}

address_range system_first_not_ours(address_range within)
{
    uint64_t page_mask = (uint64_t)getpagesize() - 1, end = within.end;
    for (size_t i = 0; i < COUNT_OF(allocations) && i < allocation_count; i++) {
        uint64_t start = (uint64_t)allocations[i].address;
        uint64_t size = (allocations[i].size + page_mask) & ~page_mask;
        if (within.start - start < size)
            return system_first_not_ours((address_range){start + size, within.end});
        if (start > within.start)
            end = MIN(end, start);
    }
    return (address_range){within.start, MAX(end, within.start)};
}

bool system_can_read(uint64_t address)
{
    /* The kernel copies the set before it finds the first argument invalid. */
    return sys(rt_sigprocmask, -1, address, NULL, sizeof(signal_mask)) == -EINVAL;
}

static uint64_t in_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t system_now(void)
{
    struct timespec time;
    libc.clock_gettime(CLOCK_MONOTONIC, &time);
    return in_ns(time);
}

signal_mask system_change_mask(int how, signal_mask mask)
{
    signal_mask before = 0;
    sys(rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

signal_mask system_pending_signals(void)
{
    signal_mask pending = 0;
    sys(rt_sigpending, &pending, sizeof pending);
    return pending;
}

void system_let_faults_in(signal_mask mask)
{
    if (mask & SIGNAL_BIT(SIGBUS) && !(system_pending_signals() & SIGNAL_BIT(SIGBUS)))
        system_change_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGBUS));
}

signal_mask system_block_signals(void)
{
    signal_mask before = system_change_mask(SIG_BLOCK, ~SIGNAL_BIT(SIGBUS));
    system_let_faults_in(before);
    return before;
}

kernel_action system_read_action(int number)
{
    kernel_action action = {0};
    sys(rt_sigaction, number, NULL, &action, sizeof action.mask);
    return action;
}

void system_set_action(int number, const kernel_action *action)
{
    sys(rt_sigaction, number, action, NULL, sizeof action->mask);
}

size_t system_read_file(const char *path, char *buffer, size_t size)
{
    long length = 0, file = sys(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        length = sys(read, file, buffer, size - 1);
        sys(close, file);
    }
    length = length < 0 ? 0 : length;
    buffer[length] = '\0';
    return (size_t)length;
}
