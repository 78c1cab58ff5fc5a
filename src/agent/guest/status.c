#include "agent/guest/status.h"

#include <fcntl.h>

#include "base/text.h"

/* The value after `label` and its blanks, or NULL if the line has another label. */
static const char *value_of(const char *line, const char *label)
{
    while (*label)
        if (*line++ != *label++)
            return NULL;
    while (*line == ' ' || *line == '\t')
        line++;
    return line;
}

static uint64_t number_at(const char *digits, unsigned base)
{
    uint64_t number = 0;
    for (; *digits > ' '; digits++)
        number = number * base + (uint64_t)(*digits <= '9' ? *digits - '0' : *digits - 'a' + 10);
    return number;
}

static void read_line(const char *line, task_status *status)
{
    const char *value;
    if ((value = value_of(line, "State:")))
        status->is_alive = *value != 'Z' && *value != 'X';
    else if ((value = value_of(line, "TracerPid:")))
        status->is_traced = number_at(value, 10);
    else if ((value = value_of(line, "SigBlk:")))
        status->blocked = number_at(value, 16);
    else if ((value = value_of(line, "Seccomp:")))
        status->filters = *value != '0';
    else if ((value = value_of(line, "Seccomp_filters:")))
        status->filters = number_at(value, 10);
    else if ((value = value_of(line, "VmHWM:")))
        status->peak_bytes = number_at(value, 10) * 1024;
}

static task_status read_status(const char *path)
{
    task_status status = {0};
    long file = sys(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return status;
    char piece[256], line[32]; /* The lines that we need are shorter. */
    size_t length = 0;
    for (long size; (size = sys(read, file, piece, sizeof piece)) > 0;)
        for (long i = 0; i < size; i++) {
            if (piece[i] == '\n') { // NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult)
                line[length] = '\0';
                read_line(line, &status);
                length = 0;
            } else if (length < sizeof line - 1) {
                line[length++] = piece[i];
            }
        }
    sys(close, file);
    return status;
}

task_status status_of_this_thread(void)
{
    return read_status("/proc/thread-self/status");
}

task_status status_of_main_thread(void)
{
    return read_status("/proc/self/status");
}

task_status status_of_process(pid_t pid)
{
    char buffer[32];
    text path = TEXT_IN(buffer);
    text_add(&path, "/proc/");
    text_add_decimal(&path, (uint64_t)pid, 0);
    text_add(&path, "/status");
    return read_status(buffer);
}
