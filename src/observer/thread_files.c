#include "observer/thread_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

static int open_file(int tasks, pid_t tid, const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "%d/%s", tid, name);
    return openat(tasks, path, O_RDONLY | O_CLOEXEC);
}

bool thread_files_open(thread_files *files, int tasks, pid_t tid)
{
    *files = (thread_files){open_file(tasks, tid, "schedstat"), open_file(tasks, tid, "syscall")};
    if (files->schedstat >= 0 && files->syscall >= 0)
        return true;
    thread_files_close(files);
    return false;
}

void thread_files_close(thread_files *files)
{
    if (files->schedstat >= 0)
        close(files->schedstat);
    if (files->syscall >= 0)
        close(files->syscall);
    *files = (thread_files){-1, -1};
}

/* Returns how many numbers the file starts with. */
static size_t read_numbers(int file, uint64_t *numbers, size_t limit)
{
    char line[256];
    ssize_t length = pread(file, line, sizeof line - 1, 0);
    line[MAX(length, 0)] = '\0';
    size_t count = 0;
    for (char *at = line, *end; count < limit; at = end, count++) {
        numbers[count] = strtoull(at, &end, 0);
        if (end == at)
            break;
    }
    return count;
}

bool thread_files_read_times(int schedstat, thread_times *times)
{
    uint64_t numbers[3] = {0};
    size_t count = read_numbers(schedstat, numbers, COUNT_OF(numbers));
    *times = (thread_times){numbers[0], numbers[1], numbers[2]};
    return count == COUNT_OF(numbers);
}

/* The file says "running"; or the call, its six arguments, sp and pc; or -1, sp and pc. A thread
 * that is ending, or that belongs to the kernel, has no pc. */
bool thread_files_read_call(const thread_files *files, blocked_call *call)
{
    uint64_t numbers[9] = {0};
    size_t count = read_numbers(files->syscall, numbers, COUNT_OF(numbers));
    if (count != 3 && count != COUNT_OF(numbers))
        return false;
    *call = (blocked_call){(long)numbers[0], .stack_pointer = numbers[count - 2],
                           .pc = numbers[count - 1]};
    if (count == COUNT_OF(numbers))
        memcpy(call->arguments, numbers + 1, sizeof call->arguments);
    return call->pc;
}

void thread_files_read_name(int tasks, pid_t tid, char name[THREAD_NAME_SIZE])
{
    int file = open_file(tasks, tid, "comm");
    ssize_t length = file < 0 ? 0 : read(file, name, THREAD_NAME_SIZE);
    name[MAX(length - 1, 0)] = '\0'; /* In place of the newline. */
    if (file >= 0)
        close(file);
}
