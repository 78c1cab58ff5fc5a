#include "symbols/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "symbols/bytes.h"

int output_file_write(int file, uint64_t offset, const void *bytes, size_t size)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + size > limit.rlim_cur)
        return EFBIG;
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* A file with no name leaves nothing behind if we are killed. It is named through /proc, and NFS
 * has no such files. */
static int create_unnamed(const char *directory)
{
    return access("/proc/self/fd", X_OK) ? -1
                                         : open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
}

static int give_name(int file, const char *path)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ? errno : 0;
}

/* Gives 0 or an error number, and in that case leaves no file. */
static int write_draft(const char *directory, const char *draft, const output_piece *pieces,
                       size_t piece_count, bool is_durable)
{
    int file = create_unnamed(directory);
    bool has_name = file < 0;
    if (has_name && (file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        return errno;
    int error = 0;
    for (const output_piece *piece = pieces; !error && piece < pieces + piece_count; piece++)
        error = output_file_write(file, piece->offset, piece->bytes.at, bytes_left(piece->bytes));
    if (!error && is_durable && fsync(file))
        error = errno;
    if (!error && !has_name)
        has_name = !(error = give_name(file, draft));
    if (close(file) && !error)
        error = errno;
    if (error && has_name)
        unlink(draft);
    return error;
}

bool output_file_replace(const char *directory, const char *name, const output_piece *pieces,
                         size_t piece_count, bool is_durable, failure *why)
{
    arena memory = {0};
    const char *path = arena_format(&memory, "%s/%s", directory, name);
    const char *draft =
        arena_format(&memory, "%s.%d.%" PRIx64, path, getpid(), clock_now_ns(CLOCK_REALTIME));
    int error = write_draft(directory, draft, pieces, piece_count, is_durable);
    if (!error && rename(draft, path)) {
        error = errno;
        unlink(draft);
    }
    if (error)
        fail(why, "cannot write %s: %s", path, strerror(error));
    arena_free(&memory);
    return !error;
}
