/* The C library's functions that end or fork a program without running its handlers, or before. */
#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>

#include "agent/guest/libc.h"
#include "agent/lifetime.h"
#include "agent/sandbox.h"

EXPORTED void exit(int status)
{
    lifetime_begin_exit();
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORTED void _exit(int status)
{
    lifetime_exit(status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

EXPORTED int daemon(int keep_directory, int keep_files)
{
    lifetime_finish_after_fork(true);
    int result = NEXT(daemon)(keep_directory, keep_files);
    lifetime_finish_after_fork(false);
    return result;
}

#if __GLIBC_PREREQ(2, 34)
EXPORTED pid_t _Fork(void)
{
    return lifetime_fork_without_handlers();
}
#endif

/* The call returns only if it fails. */
#define EXEC(call)                                                                                 \
    environment = SANDBOX_HAND_DOWN(environment);                                                  \
    exec_state state = lifetime_before_exec();                                                     \
    int result = call;                                                                             \
    lifetime_after_exec(state);                                                                    \
    return result

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    EXEC(NEXT(execve)(path, arguments, environment));
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    EXEC(NEXT(execvpe)(name, arguments, environment));
}

EXPORTED int fexecve(int file, char *const arguments[], char *const environment[])
{
    EXEC(NEXT(fexecve)(file, arguments, environment));
}

#if __GLIBC_PREREQ(2, 34)
EXPORTED int execveat(int directory, const char *path, char *const arguments[],
                      char *const environment[], int flags)
{
    EXEC(NEXT(execveat)(directory, path, arguments, environment, flags));
}
#endif

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return execvpe(name, arguments, environ);
}

static int exec_list(typeof(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **arguments = alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(exec, has_environment)                                                           \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int result = exec_list(exec, path, first, rest, has_environment);                              \
    va_end(rest);                                                                                  \
    return result

EXPORTED int execl(const char *path, const char *first, ...)
{
    EXEC_LIST(execve, false);
}

EXPORTED int execle(const char *path, const char *first, ...)
{
    EXEC_LIST(execve, true);
}

EXPORTED int execlp(const char *path, const char *first, ...)
{
    EXEC_LIST(execvpe, false);
}
