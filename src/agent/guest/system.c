#include "agent/guest/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "agent/guest/libc.h"
#include "base/units.h"

void *system_allocate(size_t size)
{
    long address = sys(mmap, NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address < 0 ? NULL : (void *)address;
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

uint64_t system_clock(clockid_t clock)
{
    struct timespec time = {0};
    sys(clock_gettime, clock, &time);
    return in_ns(time);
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
