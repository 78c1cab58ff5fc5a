#include "synth/runtime/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The largest is more than most processors' caches hold, and little to any disk. Under the
 * smallest, a load leaves no mark on a disk unless it syncs, so it is spared the need for a
 * directory. */
enum { SMALLEST_SCRATCH = 1 << 20, LARGEST_SCRATCH = 64 << 20 };

/* The room is checked first, so that a disk is never filled in finding that out. */
static int create_in(const char *directory, uint64_t size)
{
    char path[PATH_MAX];
    struct statvfs disk;
    if (statvfs(directory, &disk))
        return -1;
    errno = ENOSPC;
    if (disk.f_blocks && (double)disk.f_bavail * (double)disk.f_frsize < (double)size)
        return -1;
    snprintf(path, sizeof path, "%s/.load-XXXXXX", directory);
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

/* Returns 0 or an errno. Passing the limit would raise a signal that kills. */
static int take_space(int file, uint64_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur < size ? EFBIG : posix_fallocate(file, 0, (off_t)size);
}

bool scratch_open(scratch_file *self, const char *directory, double bytes, bool is_synced,
                  load_error *why)
{
    *self = (scratch_file){0};
    if (bytes == 0 && !is_synced)
        return true;
    uint64_t size = bytes < LARGEST_SCRATCH - LARGEST_BLOCK
                        ? ((uint64_t)bytes / LARGEST_BLOCK + 1) * LARGEST_BLOCK
                        : LARGEST_SCRATCH;
    self->file = size < SMALLEST_SCRATCH && !is_synced && !directory
                     ? memfd_create("load", MFD_CLOEXEC)
                     : create_in(directory ? directory : ".", size);
    self->size = self->file < 0 ? 0 : size;
    int error = self->file < 0 ? errno : take_space(self->file, size);
    if (error)
        snprintf(
            why->text, sizeof why->text,
            "the load needs a scratch file of %.1f MiB, and cannot have one in %.100s (%s): %s",
            (double)size / (1 << 20), directory ? directory : "the current directory",
            strerror(error),
            error == EFBIG ? "raise ulimit -f" : "give --scratch a directory with room");
    return !error;
}

void scratch_close(scratch_file *self)
{
    if (self->size)
        close(self->file);
    self->size = 0;
}

/* A block that would pass the end is moved back. */
static off_t offset_for(const scratch_file *self, uint64_t position, size_t size)
{
    uint64_t offset = position % self->size;
    return (off_t)(offset + size > self->size ? self->size - size : offset);
}

bool scratch_read(scratch_file *self, char *bytes, size_t size)
{
    uint64_t position = atomic_fetch_add(&self->read, size);
    return pread(self->file, bytes, size, offset_for(self, position, size)) >= 0;
}

/* From the second time round, the pages are dirty already, and the disk would see nothing of the
 * writes. So each part is then sent on its way, with no waiting for it. */
bool scratch_write(scratch_file *self, const char *bytes, size_t size)
{
    enum { PART = 1 << 20 };
    uint64_t position = atomic_fetch_add(&self->written, size);
    if (pwrite(self->file, bytes, size, offset_for(self, position, size)) < 0)
        return false;
    if (position >= self->size && position / PART != (position + size) / PART)
        sync_file_range(self->file, (off_t)(position / PART * PART % self->size), PART,
                        SYNC_FILE_RANGE_WRITE);
    return true;
}
