/* The C library's functions that close stderr, and those that a thread of ours would make fail. See
 * guest/console.h. */
#include "agent/guest/console.h"
#include "agent/guest/libc.h"
#include "agent/process.h"
#include "agent/sandbox.h"

static void before_closing(int file)
{
    if (file == STDERR_FILENO && process_is_recording() && process_is_reporter() &&
        process_is_current())
        console_before_close(sandbox_allows_children());
}

EXPORTED int close(int file)
{
    before_closing(file);
    return NEXT(close)(file);
}

EXPORTED int fclose(FILE *stream)
{
    before_closing(stream->_fileno);
    return NEXT(fclose)(stream);
}

EXPORTED int unshare(int flags)
{
    console_end_thread();
    return NEXT(unshare)(flags);
}

EXPORTED int setns(int file, int type)
{
    console_end_thread();
    return NEXT(setns)(file, type);
}
