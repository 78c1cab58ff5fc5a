/* The functions behind the agent's wrappers, and those it must reach past other libraries. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

/* Marks what libsect.so exports: the wrappers, and the functions behind sect.h. */
#define EXPORTED __attribute__((visibility("default")))

/* clang-format off */
#define LIBC_WRAPPED(X)                                                                            \
    X(pthread_create) X(thrd_create) X(sigaction) X(signal) X(sysv_signal) X(sigprocmask)          \
    X(pthread_sigmask) X(sigsuspend) X(sigwait) X(sigtimedwait) X(sigaltstack) X(execve)           \
    X(execvpe) X(fexecve) X(execveat) X(exit) X(_exit) X(daemon) X(prctl) X(syscall)             \
    X(_Fork) X(mlockall)
/* clang-format on */

#define LIBC_FIELD_(name) typeof(name) *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct {
    LIBC_WRAPPED(LIBC_FIELD_) /* The next definition of each, after ours. */

    /* The C library's own, whatever else is preloaded. A sanitizer would put off our signal, and a
     * library that fakes the time would falsify the samples. */
    typeof(sigaction) *own_sigaction;
    typeof(clock_gettime) *clock_gettime;
    _Atomic _Bool resolved;
} libc_functions;

extern libc_functions libc;

/* Fills `libc`. Wrappers can run before the agent's constructor, so they go through NEXT(). */
void libc_resolve(void);

#define NEXT(name) (libc.resolved ? (void)0 : libc_resolve(), libc.name)
