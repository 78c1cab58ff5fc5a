#include "symbols/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"

int input_file_open(const char *path, int flags, struct stat *status)
{
    if (stat(path, status) != 0)
        return -1;
    if (S_ISREG(status->st_mode)) {
        int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
        /* The path may have been given to another file in between. */
        if (file < 0 || (fstat(file, status) == 0 && S_ISREG(status->st_mode)))
            return file;
        close(file);
    }
    errno = S_ISDIR(status->st_mode) ? EISDIR : EMEDIUMTYPE;
    return -1;
}

decoder input_file_read(int file, const struct stat *status, arena *memory)
{
    size_t size = (size_t)status->st_size, length = 0;
    uint8_t *bytes = arena_allocate(memory, size + 1, 1);
    for (ssize_t got; length < size && (got = read(file, bytes + length, size - length)) > 0;)
        length += (size_t)got;
    close(file);
    return (decoder){.at = bytes, .end = bytes + length};
}

uint64_t input_file_modified_ns(const struct stat *status)
{
    return clock_ns_of(status->st_mtim);
}
