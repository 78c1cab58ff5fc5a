/* The two ways to install a seccomp filter. The agent leaves before one that would kill. */
#include <linux/seccomp.h>
#include <stdarg.h>

#include "agent/guest/libc.h"
#include "agent/guest/seccomp.h"
#include "agent/lifetime.h"

static void before_filter(bool is_strict, long program)
{
    if (is_strict || seccomp_is_lethal((const struct sock_fprog *)program))
        lifetime_retire();
}

/* Like the C library, these pass on a fixed number of arguments, however many were given. */
#define ARGUMENTS_AFTER(last)                                                                      \
    va_list rest;                                                                                  \
    va_start(rest, last);                                                                          \
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long),                   \
         d = va_arg(rest, long)

EXPORTED int prctl(int option, ...)
{
    ARGUMENTS_AFTER(option);
    va_end(rest);
    if (option == PR_SET_SECCOMP)
        before_filter(a == SECCOMP_MODE_STRICT, b);
    if (option == PR_SET_TSC && a == PR_TSC_SIGSEGV)
        lifetime_retire(); /* Reading the clock would crash. */
    return NEXT(prctl)(option, a, b, c, d);
}

EXPORTED long syscall(long number, ...)
{
    ARGUMENTS_AFTER(number);
    long e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    /* libseccomp asks for the strict mode with invalid flags, to see whether the call exists. */
    if (number == SYS_seccomp &&
        ((int)a == SECCOMP_SET_MODE_FILTER || ((int)a == SECCOMP_SET_MODE_STRICT && !(int)b)))
        before_filter((int)a == SECCOMP_SET_MODE_STRICT, c);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}
