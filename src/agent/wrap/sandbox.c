#include "agent/wrap/sandbox.h"

#include <linux/seccomp.h>
#include <stdarg.h>

#include "agent/guest/console.h"
#include "agent/guest/libc.h"
#include "agent/guest/seccomp.h"
#include "agent/lifetime.h"
#include "agent/process.h"
#include "agent/sandbox.h"

static void forbid(unsigned forbidden)
{
    if (!forbidden || process.retired || !process.pid)
        return;
    console_end_thread();
    if (forbidden & FORBIDS_ALL)
        lifetime_retire();
    sandbox_forbid(forbidden);
}

static void before_filter(bool is_strict, long program)
{
    if (!process.retired && process.pid)
        forbid(is_strict ? FORBIDS_ALL : seccomp_forbids((const struct sock_fprog *)program));
}

static long after_filter(long result)
{
    if (result == 0)
        sandbox_count_filter();
    return result;
}

EXPORTED int prctl(int option, ...)
{
    /* Like the C library, this passes on a fixed number of arguments, however many were given. */
    va_list rest;
    va_start(rest, option);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long),
         d = va_arg(rest, long);
    va_end(rest);
    if (option == PR_SET_TSC && a == PR_TSC_SIGSEGV)
        forbid(FORBIDS_ALL); /* Reading the clock would crash. */
    if (option != PR_SET_SECCOMP)
        return NEXT(prctl)(option, a, b, c, d);
    before_filter(a == SECCOMP_MODE_STRICT, b);
    return (int)after_filter(NEXT(prctl)(option, a, b, c, d));
}

long wrap_seccomp(long operation, long flags, long program)
{
    /* libseccomp asks for the strict mode with invalid flags, to see whether the call exists. */
    bool is_strict = (int)operation == SECCOMP_SET_MODE_STRICT && !(int)flags;
    if ((int)operation != SECCOMP_SET_MODE_FILTER && !is_strict)
        return NEXT(syscall)(SYS_seccomp, operation, flags, program, 0, 0, 0);
    before_filter(is_strict, program);
    return after_filter(NEXT(syscall)(SYS_seccomp, operation, flags, program, 0, 0, 0));
}

/* A tracer sees every signal, and one that a program has chosen for itself may expect none. */
EXPORTED long ptrace(enum __ptrace_request request, ...)
{
    va_list rest;
    va_start(rest, request);
    long pid = va_arg(rest, long), address = va_arg(rest, long), data = va_arg(rest, long);
    va_end(rest);
    if (request == PTRACE_TRACEME && process_is_current())
        forbid(FORBIDS_ALL);
    return NEXT(ptrace)(request, pid, address, data);
}
