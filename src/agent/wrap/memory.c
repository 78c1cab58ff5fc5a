/* A program that locks all its memory would lock the agent's too, and pay for it from its limit. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "agent/guest/libc.h"
#include "agent/process.h"

/* Gives the size of the part of `mapping` that is the program's, and locks it if `flags` are given.
 */
static uint64_t lock_programs_part(address_range mapping, int flags)
{
    uint64_t size = 0;
    for (address_range part = system_first_not_ours(mapping); part.start < part.end;
         part = system_first_not_ours((address_range){part.end, mapping.end})) {
        size += part.end - part.start;
        if (flags)
            sys(mlock2, part.start, part.end - part.start, flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
    }
    return size;
}

/* The same for all mappings. Each line of the file begins "START-END ", in hexadecimal. */
static uint64_t lock_programs_memory(int flags)
{
    long file = sys(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return UINT64_MAX;
    uint64_t size = 0, fields[2] = {0};
    size_t field = 0;
    char piece[1024] = "";
    for (long length; (length = sys(read, file, piece, sizeof piece)) > 0;)
        for (const char *at = piece; at < piece + length; at++) {
            if (*at == '\n') {
                size += lock_programs_part((address_range){fields[0], fields[1]}, flags);
                fields[0] = fields[1] = field = 0;
            } else if (*at == '-' || *at == ' ') {
                field++;
            } else if (field < 2) {
                fields[field] =
                    fields[field] * 16 + (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
            }
        }
    sys(close, file);
    return size;
}

/* The kernel compares the whole address space with the limit, ours included. */
static int lock_without_ours(int flags)
{
    struct rlimit limit = {0};
    sys(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    if (lock_programs_memory(0) > limit.rlim_cur)
        return -1;
    lock_programs_memory(flags);
    return flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}

EXPORTED int mlockall(int flags)
{
    int result = NEXT(mlockall)(flags);
    if (!process_is_recording())
        return result;
    if (result && errno == ENOMEM)
        result = lock_without_ours(flags);
    if (result == 0)
        system_unlock_memory();
    return result;
}
