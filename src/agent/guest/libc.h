/* The functions behind the agent's wrappers, and those it must reach past other libraries. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* Marks what libsect.so exports: the wrappers, and the functions behind sect.h. */
#define EXPORTED __attribute__((visibility("default")))

/* A function that the C library lacks gets no wrapper, or programs would take it to be there. */
#if __GLIBC_PREREQ(2, 30)
#define LIBC_SINCE_2_30(X) X(sem_clockwait)
#else
#define LIBC_SINCE_2_30(X)
#endif
#if __GLIBC_PREREQ(2, 34)
#define LIBC_SINCE_2_34(X) X(execveat) X(_Fork)
#else
#define LIBC_SINCE_2_34(X)
#endif
#if __GLIBC_PREREQ(2, 35)
#define LIBC_SINCE_2_35(X) X(epoll_pwait2)
#else
#define LIBC_SINCE_2_35(X)
#endif

/* clang-format off */
#define LIBC_WRAPPED(X)                                                                            \
    X(pthread_create) X(thrd_create) X(ptrace)                                                     \
    X(sigaction) X(pthread_sigmask) X(sigaltstack) X(signalfd) X(setcontext) X(swapcontext)        \
    X(pause) X(sigsuspend) X(sigtimedwait) X(poll) X(ppoll) X(select) X(pselect) X(epoll_wait)     \
    X(epoll_pwait) X(nanosleep) X(clock_nanosleep) X(sem_timedwait)                                \
    X(msgrcv) X(msgsnd)                                                                            \
    X(send) X(sendto) X(sendmsg) X(sendmmsg) X(recv) X(recvfrom) X(recvmsg) X(recvmmsg)            \
    X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)              \
    X(exit) X(_exit) X(daemon)                                                                     \
    X(close) X(fclose) X(unshare) X(setns) X(prctl) X(syscall) X(mlockall)                         \
    LIBC_SINCE_2_30(X) LIBC_SINCE_2_34(X) LIBC_SINCE_2_35(X)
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

/* clone(), under the name that no sanitizer takes over. */
typeof(clone) __clone;

/* Fills `libc`. Wrappers can run before the agent's constructor, so they go through NEXT(). */
void libc_resolve(void);

#define NEXT(name) (libc.resolved ? (void)0 : libc_resolve(), libc.name)
