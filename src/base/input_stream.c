#include "base/input_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* Long enough for a writer to start on a busy machine, and short enough to wait for. */
enum { WRITER_TIMEOUT_MS = 3000 };

/* Waits for a named pipe's writer. Only a read can tell a slow writer from none, so this may read
 * the first byte and put it back. */
static bool has_writer(FILE *pipe)
{
    if (poll(&(struct pollfd){.fd = fileno(pipe), .events = POLLIN}, 1, WRITER_TIMEOUT_MS) > 0)
        return true;
    int first = getc(pipe);
    bool is_silent = ferror(pipe);
    clearerr(pipe);
    return is_silent || ungetc(first, pipe) != EOF;
}

static bool check(FILE *stream, const char *path, failure *why)
{
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return fail(why, "cannot read %s: %m", path);
    if (S_ISDIR(status.st_mode))
        return fail(why, "%s is a directory: name a file", path);
    return !S_ISFIFO(status.st_mode) || has_writer(stream) ||
           fail(why, "%s is a pipe that nothing writes to: start its writer first", path);
}

FILE *input_stream_open(const char *path, failure *why)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    FILE *stream = file < 0 ? NULL : fdopen(file, "r");
    if (!stream) {
        fail(why, "cannot open %s: %m", path);
        if (file >= 0)
            close(file);
        return NULL;
    }
    if (!check(stream, path, why)) {
        fclose(stream);
        return NULL;
    }
    fcntl(file, F_SETFL, 0);
    return stream;
}
