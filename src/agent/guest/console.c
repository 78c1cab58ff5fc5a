#include "agent/guest/console.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "agent/guest/descriptor.h"
#include "agent/guest/system.h"

static descriptor original;
static bool exists;

void console_start(void)
{
    exists = descriptor_identify(&original, STDERR_FILENO);
}

void console_keep(void)
{
    if (exists)
        descriptor_keep(&original, STDERR_FILENO);
}

void console_release(void)
{
    descriptor_close(&original);
}

int console_descriptor(void)
{
    if (exists && descriptor_matches(&original, STDERR_FILENO))
        return STDERR_FILENO;
    return descriptor_check(&original);
}

bool console_write_quietly(int file, const text *message)
{
    signal_mask mask = system_block_signals(), pending = 0;
    sys(rt_sigpending, &pending, sizeof pending);
    long written = sys(write, file, message->bytes, message->length);
    if (written == -EPIPE || written == -EFBIG) {
        signal_mask raised = SIGNAL_BIT(written == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending;
        sys(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    system_restore_signals(mask);
    return written == (long)message->length;
}

void console_write(const text *message)
{
    struct pollfd file = {.fd = console_descriptor(), .events = POLLOUT};
    if (file.fd >= 0 && sys(ppoll, &file, 1, &(struct timespec){0}) == 1 && file.revents == POLLOUT)
        console_write_quietly(file.fd, message);
}

void console_say_all(const char *const *strings)
{
    char buffer[1024];
    text line = text_in(buffer, sizeof buffer - 1);
    text_add(&line, "sect: ");
    for (; *strings; strings++)
        text_add_printable(&line, *strings);
    line.bytes[line.length++] = '\n';
    console_write(&line);
}
