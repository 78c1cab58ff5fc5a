#include "cli/common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "output/print.h"

const char *message_program = "sect";

void message_print(const char *format, ...)
{
    char raw[2048], printable[4 * sizeof raw + 64]; /* It must work when memory has run out. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    text line = TEXT_IN(printable);
    text_add(&line, message_program);
    text_add(&line, ": ");
    text_add_printable(&line, raw);
    text_add(&line, "\n");
    print_unescaped(stderr, line.bytes);
}

static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

int message_finish_output(int status)
{
    int error = fflush(stdout) ? errno : 0;
    if (!ferror(stdout) || reader_has_left())
        return status;
    return message_error(EXIT_FAILURE, "cannot write the output (%s): send it elsewhere",
                         error ? strerror(error) : "a write failed");
}

void message_drop_if_unread(void)
{
    enum { PATIENCE_MS = 1000 };
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, PATIENCE_MS) != 0)
        return;
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDERR_FILENO);
    close(null);
}
