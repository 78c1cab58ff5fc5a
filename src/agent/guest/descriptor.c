#include "agent/guest/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>

#include "agent/guest/system.h"
#include "base/macros.h"

enum { SHARE_OF_LIMIT = 8, KEPT_FOR_FILES = 3 };

static _Atomic unsigned held_count;

static bool identify(descriptor *which, int number)
{
    /* Perf events share one inode. On any other file this request fails and does nothing. */
    if (which->is_event)
        return sys(ioctl, number, PERF_EVENT_IOC_ID, &which->identity) == 0;
    struct stat status = {0};
    if (sys(fstat, number, &status))
        return false;
    which->device = status.st_dev;
    which->identity = status.st_ino;
    return true;
}

bool descriptor_identify(descriptor *which, int number)
{
    which->is_event = false;
    return identify(which, number);
}

bool descriptor_matches(const descriptor *which, int number)
{
    descriptor found = {.is_event = which->is_event, .device = which->device};
    return identify(&found, number) && found.device == which->device &&
           found.identity == which->identity;
}

/* Where our numbers start: out of the way of select() if the limit allows, and no higher, since
 * the kernel's table grows to the highest number. Returns -1 when our share is used up. */
static long lowest_number(unsigned spare)
{
    struct rlimit limit = {0};
    sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    rlim_t share = limit.rlim_cur / SHARE_OF_LIMIT;
    return held_count + spare < share ? (long)MIN(limit.rlim_cur - share, FD_SETSIZE) : -1;
}

static bool hold_duplicate(descriptor *held, int number, long lowest)
{
    long duplicate = lowest < 0 ? -1 : sys(fcntl, number, F_DUPFD_CLOEXEC, lowest);
    if (duplicate < 0)
        return false;
    int nothing = 0;
    if (atomic_compare_exchange_strong(&held->number, &nothing, (int)duplicate))
        held_count++;
    else
        sys(close, duplicate); /* Another thread was first. */
    return true;
}

bool descriptor_keep(descriptor *held, int number)
{
    return hold_duplicate(held, number, lowest_number(0));
}

/* Such files then take under a quarter of the share, and the rest is left for events. */
static bool has_plenty(void)
{
    return lowest_number(3 * held_count + KEPT_FOR_FILES) >= 0;
}

long descriptor_read_file(descriptor *held, const char *path, char *text, size_t size,
                          bool may_keep)
{
    int kept = descriptor_check(held);
    long file = kept >= 0 ? kept : sys(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = file < 0 ? file : sys(pread64, file, text, size, 0);
    if (kept < 0 && file >= 0) {
        if (may_keep && has_plenty() && descriptor_identify(held, (int)file))
            descriptor_keep(held, (int)file);
        sys(close, file);
    }
    return length;
}

/* Closes an event that we have just opened, unless the number is known to be another file's now.
 * A seccomp filter can keep us from knowing. */
static void close_new_event(const descriptor *opened, int number)
{
    uint64_t identity = 0;
    long result = sys(ioctl, number, PERF_EVENT_IOC_ID, &identity);
    if (result ? result != -EBADF && result != -ENOTTY && result != -EINVAL
               : !opened || identity == opened->identity)
        sys(close, number);
}

int descriptor_open_event(descriptor *held, struct perf_event_attr *attributes, int leader)
{
    long lowest = lowest_number(KEPT_FOR_FILES);
    if (lowest < 0)
        return -EMFILE;
    int number = (int)sys(perf_event_open, attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
    if (number < 0)
        return number;

    /* Until it moves, the event has a low number, which another thread may close and reuse. */
    held->is_event = true;
    bool is_known = identify(held, number);
    bool kept = is_known && hold_duplicate(held, number, lowest);
    close_new_event(is_known ? held : NULL, number);
    return kept ? 0 : is_known ? -EMFILE : -EBADF;
}

int descriptor_check(descriptor *held)
{
    int number = held->number;
    if (!number)
        return -1;
    if (descriptor_matches(held, number))
        return number;
    if (atomic_compare_exchange_strong(&held->number, &number, 0))
        held_count--;
    return -1;
}

void descriptor_close(descriptor *held)
{
    int number = descriptor_check(held);
    if (number >= 0 && atomic_exchange(&held->number, 0)) {
        sys(close, number);
        held_count--;
    }
}
