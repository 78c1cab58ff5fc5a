#include "output/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RECOGNITION_BYTES = 1 << 16 };

static bool refuse_write(const char *path, failure *why)
{
    return fail(why, "cannot write %s: %s: name another place with -o", path, strerror(errno));
}

static bool is_of_kind(const char *path, const output_kind *kind)
{
    FILE *in = fopen(path, "re");
    if (!in)
        return false;
    char start[RECOGNITION_BYTES];
    size_t size = fread(start, 1, sizeof start - 1, in);
    start[size] = '\0';
    fclose(in);
    return kind->recognises(start, size);
}

/* Opens the temporary file that will replace the target. `old` is the target's status, or NULL if
 * it is new. */
static bool open_draft(output_file *file, const struct stat *old, bool is_private, failure *why)
{
    if (old && access(file->path, W_OK))
        return refuse_write(file->path, why);
    char *resolved = realpath(file->path, NULL);
    file->target = arena_string(&file->memory, resolved ?: file->path);
    free(resolved);
    file->draft = arena_format(&file->memory, "%s.%d", file->target, getpid());
    int descriptor = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          is_private ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file->stream) {
        refuse_write(file->path, why);
        arena_free(&file->memory);
        return false;
    }
    if (old && !is_private)
        fchmod(fileno(file->stream), old->st_mode & ACCESSPERMS);
    /* Beyond ulimit -f, SIGXFSZ would kill us silently and leave the temporary file behind. */
    file->on_too_large = signal(SIGXFSZ, SIG_IGN);
    return true;
}

bool output_file_open(output_file *file, const char *path, const output_kind *kind, failure *why)
{
    *file = (output_file){.path = path};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        file->stream = stdout;
        return true;
    }
    struct stat old;
    if (stat(path, &old))
        return open_draft(file, NULL, kind->is_private, why);
    if (S_ISDIR(old.st_mode))
        return fail(why, "%s is a directory: name a file with -o", path);
    if (!S_ISREG(old.st_mode)) {
        file->stream = fopen(path, "we");
        return file->stream || refuse_write(path, why);
    }
    if (old.st_size && !is_of_kind(path, kind))
        return fail(why, "%s exists and is not %s of sect's: name another file with -o", path,
                    kind->name);
    return open_draft(file, &old, kind->is_private, why);
}

static void release(output_file *file, bool discards)
{
    if (file->draft && discards)
        unlink(file->draft);
    if (file->draft)
        signal(SIGXFSZ, file->on_too_large);
    arena_free(&file->memory);
}

bool output_file_commit(output_file *file, failure *why)
{
    if (file->stream == stdout)
        return true;
    bool whole = !ferror(file->stream);
    whole &= fclose(file->stream) == 0;
    bool done = (whole && (!file->draft || rename(file->draft, file->target) == 0)) ||
                refuse_write(file->path, why);
    release(file, !done);
    return done;
}

void output_file_abandon(output_file *file)
{
    if (file->stream != stdout)
        fclose(file->stream);
    release(file, true);
}
