/* The blocking calls, and the objects that they wait on. The objects are made before any fork, so
 * that one process can sleep on them and another can wake it. */
#pragma once

#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "hazards/hazard.h"

/* Long lists keep a call in the kernel before it sleeps, where a tick can find it. This many fit
 * under the usual RLIMIT_NOFILE, which bounds poll(). */
enum { LONG_LIST = 1000, PIPE_BYTES = 65536, KERNEL_MASK_BYTES = 8, BILLION = 1000000000 };

static struct {
    int pipe[2], overfull_pipe[2], sockets[2], timed_sockets[2];
    int listener, poller, held_lock, wanted_lock, queue;
    FILE *stream;
    struct pollfd polled[LONG_LIST];
    struct iovec pieces[LONG_LIST];
    struct {
        sem_t semaphore;
        uint32_t futex;
    } * shared;
    char bytes[2 * PIPE_BYTES];
} objects;

typedef struct {
    long type;
    char byte;
} message;

static void *map_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static void make_objects(void)
{
    CHECK(pipe(objects.pipe) == 0 && pipe(objects.overfull_pipe) == 0);
    CHECK(fcntl(objects.overfull_pipe[1], F_SETPIPE_SZ, PIPE_BYTES) == PIPE_BYTES);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, objects.sockets) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, objects.timed_sockets) == 0);
    CHECK(setsockopt(objects.timed_sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){600, 0},
                     sizeof(struct timeval)) == 0);
    CHECK(objects.stream = fdopen(objects.pipe[0], "r"));

    /* Bound to no name, it is given an unused one. */
    objects.listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(objects.listener, &(struct sockaddr){AF_UNIX, ""}, sizeof(sa_family_t)) == 0);
    CHECK(listen(objects.listener, 1) == 0);

    objects.poller = epoll_create1(0);
    CHECK(epoll_ctl(objects.poller, EPOLL_CTL_ADD, objects.pipe[0],
                    &(struct epoll_event){.events = EPOLLIN}) == 0);
    for (int i = 0; i < LONG_LIST; i++) {
        objects.polled[i] = (struct pollfd){objects.pipe[0], POLLIN, 0};
        objects.pieces[i] = (struct iovec){objects.bytes + i, 1};
    }

    char path[32];
    objects.held_lock = memfd_create("lock", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", objects.held_lock);
    CHECK((objects.wanted_lock = open(path, O_RDONLY)) >= 0);
    objects.shared = map_shared(sizeof *objects.shared);
    CHECK((objects.queue = msgget(IPC_PRIVATE, 0600)) >= 0);
}

/* What ends a call that no signal has ended. Those that wait for NOTHING need one more signal. */
typedef enum { NOTHING, PIPE, SOCKET, LOCK, SEMAPHORE, FUTEX, QUEUE } awaited;

static void provide(awaited what)
{
    if (what == PIPE)
        CHECK(write(objects.pipe[1], "!", 1) == 1);
    if (what == SOCKET)
        CHECK(write(objects.sockets[1], "!", 1) + write(objects.timed_sockets[1], "!", 1) == 2);
    if (what == LOCK)
        CHECK(flock(objects.held_lock, LOCK_UN) == 0);
    if (what == SEMAPHORE)
        CHECK(sem_post(&objects.shared->semaphore) == 0);
    if (what == FUTEX)
        syscall(SYS_futex, &objects.shared->futex, FUTEX_WAKE, 1, NULL, NULL, 0);
    if (what == QUEUE)
        CHECK(msgsnd(objects.queue, &(message){1, '!'}, 1, 0) == 0);
}

static void drain(int file)
{
    int count;
    CHECK(ioctl(file, FIONREAD, &count) == 0);
    CHECK(!count || read(file, objects.bytes, count) == count);
}

/* Makes every call block again. */
static void reset_objects(void)
{
    drain(objects.pipe[0]);
    drain(objects.overfull_pipe[0]);
    drain(objects.sockets[0]);
    drain(objects.timed_sockets[0]);
    CHECK(flock(objects.wanted_lock, LOCK_UN) == 0 && flock(objects.held_lock, LOCK_EX) == 0);
    CHECK(sem_init(&objects.shared->semaphore, true, 0) == 0);
    msgrcv(objects.queue, &(message){0}, 1, 0, IPC_NOWAIT);
}

typedef struct {
    struct timespec timeout, deadline; /* The deadline is the same time by CLOCK_REALTIME. */
    int timeout_ms;
    sigset_t mask;   /* For the calls that set one while they sleep. */
    sigset_t wanted; /* For the calls that take a signal. */
    int signal_file; /* A signalfd for those signals. */
    fd_set readable;
    struct epoll_event event;

    /* What the call may give back. */
    struct timespec remaining;
    siginfo_t taken;
} arguments;

static long read_signal_file(arguments *with)
{
    struct signalfd_siginfo details;
    if (read(with->signal_file, &details, sizeof details) < 0)
        return -1;
    with->taken.si_code = details.ssi_code;
    with->taken.si_pid = (pid_t)details.ssi_pid;
    with->taken.si_value.sival_int = details.ssi_int;
    return with->taken.si_signo = (int)details.ssi_signo;
}

enum { TIMES_OUT = 1, SETS_MASK = 2, TAKES_SIGNAL = 4 };

#define IN_MICROSECONDS(time) (&(struct timeval){(time).tv_sec, (time).tv_nsec / 1000})

/* clang-format off */
#define CALLS(X) \
    X(read, PIPE, 0, read(objects.pipe[0], objects.bytes, 1)) \
    X(readv, PIPE, 0, readv(objects.pipe[0], objects.pieces, LONG_LIST)) \
    X(fgetc, PIPE, 0, (clearerr(objects.stream), fgetc(objects.stream))) \
    X(write, NOTHING, 0, write(objects.overfull_pipe[1], objects.bytes, sizeof objects.bytes)) \
    X(recv, SOCKET, 0, recv(objects.sockets[0], objects.bytes, 1, 0)) \
    X(recv_with_timeout, SOCKET, 0, recv(objects.timed_sockets[0], objects.bytes, 1, 0)) \
    X(accept, NOTHING, 0, accept(objects.listener, NULL, NULL)) \
    X(wait, NOTHING, 0, wait(NULL)) \
    X(flock, LOCK, 0, flock(objects.wanted_lock, LOCK_EX)) \
    X(poll, PIPE, TIMES_OUT, poll(objects.polled, LONG_LIST, with->timeout_ms)) \
    X(ppoll, PIPE, TIMES_OUT | SETS_MASK, \
      ppoll(objects.polled, LONG_LIST, &with->timeout, &with->mask)) \
    X(select, PIPE, TIMES_OUT, \
      select(FD_SETSIZE, &with->readable, NULL, NULL, IN_MICROSECONDS(with->timeout))) \
    X(pselect, PIPE, TIMES_OUT | SETS_MASK, \
      pselect(FD_SETSIZE, &with->readable, NULL, NULL, &with->timeout, &with->mask)) \
    X(epoll_wait, PIPE, TIMES_OUT, epoll_wait(objects.poller, &with->event, 1, with->timeout_ms)) \
    X(epoll_pwait, PIPE, TIMES_OUT | SETS_MASK, \
      epoll_pwait(objects.poller, &with->event, 1, with->timeout_ms, &with->mask)) \
    X(nanosleep, NOTHING, TIMES_OUT, nanosleep(&with->timeout, &with->remaining)) \
    X(clock_nanosleep, NOTHING, TIMES_OUT, \
      clock_nanosleep(CLOCK_MONOTONIC, 0, &with->timeout, &with->remaining)) \
    X(clock_nanosleep_until, NOTHING, TIMES_OUT, \
      clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &with->deadline, NULL)) \
    X(usleep, NOTHING, TIMES_OUT, usleep(with->timeout_ms * 1000)) \
    X(sleep, NOTHING, 0, sleep(with->timeout.tv_sec) > 0) \
    X(pause, NOTHING, 0, pause()) \
    X(sigsuspend, NOTHING, SETS_MASK, sigsuspend(&with->mask)) \
    X(sigwaitinfo, NOTHING, TAKES_SIGNAL, sigwaitinfo(&with->wanted, &with->taken)) \
    X(sigtimedwait, NOTHING, TIMES_OUT | TAKES_SIGNAL, \
      sigtimedwait(&with->wanted, &with->taken, &with->timeout)) \
    X(read_signalfd, NOTHING, TAKES_SIGNAL, read_signal_file(with)) \
    X(sem_wait, SEMAPHORE, 0, sem_wait(&objects.shared->semaphore)) \
    X(sem_timedwait, SEMAPHORE, TIMES_OUT, \
      sem_timedwait(&objects.shared->semaphore, &with->deadline)) \
    X(msgrcv, QUEUE, 0, msgrcv(objects.queue, &(message){0}, 1, 0, 0)) \
    X(syscall_futex, FUTEX, 0, \
      syscall(SYS_futex, &objects.shared->futex, FUTEX_WAIT, 0, NULL, NULL, 0)) \
    X(syscall_timed_futex, FUTEX, TIMES_OUT, \
      syscall(SYS_futex, &objects.shared->futex, FUTEX_WAIT, 0, &with->timeout, NULL, 0)) \
    X(syscall_read, PIPE, 0, syscall(SYS_read, objects.pipe[0], objects.bytes, 1)) \
    X(syscall_nanosleep, NOTHING, TIMES_OUT, \
      syscall(SYS_nanosleep, &with->timeout, &with->remaining)) \
    X(syscall_ppoll, PIPE, TIMES_OUT | SETS_MASK, \
      syscall(SYS_ppoll, objects.polled, LONG_LIST, &with->timeout, &with->mask, \
              KERNEL_MASK_BYTES)) \
    X(syscall_sigsuspend, NOTHING, SETS_MASK, \
      syscall(SYS_rt_sigsuspend, &with->mask, KERNEL_MASK_BYTES))
/* clang-format on */

#define DEFINE_CALL(name, waits_for, traits, expression)                                           \
    static long call_##name(__attribute__((unused)) arguments *with)                               \
    {                                                                                              \
        return expression;                                                                         \
    }
CALLS(DEFINE_CALL)

typedef struct {
    const char *name;
    awaited waits_for;
    int traits;
    long (*make)(arguments *with);
} blocking_call;

#define LIST_CALL(name, waits_for, traits, expression) {#name, waits_for, traits, call_##name},
static const blocking_call calls[] = {CALLS(LIST_CALL)};
