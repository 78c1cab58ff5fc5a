#include "observer/reason.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "observer/agent_signs.h"

/* Newer than the oldest headers that sect builds with. Both processors number them alike. */
enum { CALL_IO_URING_ENTER = 426, CALL_CLONE3 = 435, CALL_EPOLL_PWAIT2 = 441, LOCK_PI2 = 13 };

/* Stands for a reason where the call's first argument is a descriptor, whose kind decides. */
enum { BY_DESCRIPTOR = WAIT_REASONS };

static const struct {
    unsigned reason;
    long calls[24]; /* Each plus 1, so that 0 ends the list. */
} call_lists[] = {
#define CALL(name) (SYS_##name + 1)
    {WAIT_SLEEP, {CALL(nanosleep), CALL(clock_nanosleep)}},
    {WAIT_CHILD, {CALL(wait4), CALL(waitid), CALL(clone), CALL_CLONE3 + 1}},
    {WAIT_LOCK, {CALL(semop), CALL(semtimedop), CALL(flock), CALL(fcntl)}},
    {WAIT_PIPE, {CALL(msgrcv), CALL(msgsnd), CALL(mq_timedreceive), CALL(mq_timedsend)}},
    {WAIT_POLL,
     {CALL(ppoll), CALL(pselect6), CALL(epoll_pwait), CALL_EPOLL_PWAIT2 + 1,
      CALL_IO_URING_ENTER + 1, CALL(rt_sigsuspend), CALL(rt_sigtimedwait)}},
    {WAIT_NETWORK,
     {CALL(accept), CALL(accept4), CALL(connect), CALL(recvfrom), CALL(recvmsg), CALL(recvmmsg),
      CALL(sendto), CALL(sendmsg), CALL(sendmmsg)}},
    {WAIT_FILE,
     {CALL(openat), CALL(newfstatat), CALL(statx), CALL(renameat), CALL(renameat2), CALL(unlinkat),
      CALL(mkdirat), CALL(linkat), CALL(symlinkat), CALL(readlinkat), CALL(faccessat), CALL(sync),
      CALL(msync), CALL(truncate), CALL(io_getevents), CALL(io_submit)}},
    {BY_DESCRIPTOR, {CALL(read),      CALL(write),      CALL(readv),           CALL(writev),
                     CALL(pread64),   CALL(pwrite64),   CALL(preadv),          CALL(pwritev),
                     CALL(preadv2),   CALL(pwritev2),   CALL(fsync),           CALL(fdatasync),
                     CALL(syncfs),    CALL(fallocate),  CALL(sync_file_range), CALL(ftruncate),
                     CALL(sendfile),  CALL(splice),     CALL(copy_file_range), CALL(tee),
                     CALL(readahead), CALL(getdents64), CALL(fstat),           CALL(ioctl)}},
#ifdef __x86_64__
    {WAIT_CHILD, {CALL(fork), CALL(vfork)}},
    {WAIT_POLL, {CALL(poll), CALL(select), CALL(epoll_wait), CALL(pause)}},
    {WAIT_FILE,
     {CALL(open), CALL(creat), CALL(stat), CALL(lstat), CALL(rename), CALL(unlink), CALL(mkdir),
      CALL(rmdir), CALL(link), CALL(access)}},
#endif
};

static unsigned reason_of_call(long number)
{
    for (size_t i = 0; number >= 0 && i < COUNT_OF(call_lists); i++)
        for (size_t j = 0; j < COUNT_OF(call_lists[i].calls); j++)
            if (call_lists[i].calls[j] == number + 1)
                return call_lists[i].reason;
    return WAIT_OTHER;
}

/* Programs also sleep by polling nothing. */
static bool polls_nothing(const blocked_call *call)
{
    bool is_poll = call->number == SYS_ppoll, is_select = call->number == SYS_pselect6;
#ifdef __x86_64__
    is_poll |= call->number == SYS_poll;
    is_select |= call->number == SYS_select;
#endif
    return (is_poll && !call->arguments[1]) || (is_select && !(int)call->arguments[0]);
}

/* Also names the file. It never asks a file server, which may be what the thread waits for. */
static wait_reason reason_of_descriptor(pid_t pid, int descriptor, wait_cause *cause)
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/fd/%d", pid, descriptor);
    ssize_t length = readlink(link, cause->file, sizeof cause->file - 1);
    cause->file[MAX(length, 0)] = '\0';
    if (*cause->file != '/') {
        wait_reason reason = !strncmp(cause->file, "socket:", 7)        ? WAIT_NETWORK
                             : !strncmp(cause->file, "pipe:", 5)        ? WAIT_PIPE
                             : !strncmp(cause->file, "anon_inode:", 11) ? WAIT_POLL
                                                                        : WAIT_OTHER;
        *cause->file = '\0';
        return reason;
    }
    struct statx status = {0};
    statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    return S_ISFIFO(status.stx_mode)  ? WAIT_PIPE
           : S_ISCHR(status.stx_mode) ? WAIT_OTHER
                                      : WAIT_FILE;
}

/* Our number for the thread that the process knows by `tid`, or 0. */
static pid_t thread_of(const waiting_process *process, uint32_t tid)
{
    uint32_t ours = map_get(process->threads, 0, tid);
    return ours == MAP_ABSENT ? 0 : (pid_t)ours;
}

pid_t reason_read_holder(const waiting_process *process, uint64_t owner_word)
{
    uint32_t word = 0;
    if (pread(process->memory, &word, sizeof word, (off_t)owner_word) != sizeof word)
        return 0;
    return thread_of(process, word & FUTEX_TID_MASK);
}

static bool take_lock(const waiting_process *process, uint64_t lock, uint64_t owner_word,
                      bool needs_holder, wait_cause *cause)
{
    pid_t holder = reason_read_holder(process, owner_word);
    if (needs_holder && !holder)
        return false;
    cause->lock = lock;
    cause->owner_word = owner_word;
    cause->holder = holder;
    return true;
}

/* By how glibc lays its locks out, and the values that they and Rust's wait on. */
static wait_reason reason_of_futex(const waiting_process *process, const blocked_call *call,
                                   wait_cause *cause)
{
    enum {
        CONTENDED = 2, /* A mutex that is locked and has waiters. */
        MUTEX_OWNER =
            8, /* This and the next are offsets in pthread_mutex_t and pthread_rwlock_t. */
        RWLOCK_READERS_WORD = 8,
        RWLOCK_WRITERS_WORD = 12,
        RWLOCK_WRITER = 24,
    };
    uint64_t word = call->arguments[0];
    int operation = (int)call->arguments[1], command = operation & FUTEX_CMD_MASK;
    uint32_t value = (uint32_t)call->arguments[2];
    bool is_robust = value & FUTEX_WAITERS && thread_of(process, value & FUTEX_TID_MASK);
    if (command == FUTEX_LOCK_PI || command == LOCK_PI2 || is_robust) {
        take_lock(process, word, word, false, cause);
        return WAIT_LOCK;
    }
    /* musl's conditions and joins wait on the value of glibc's mutex. Its own has the top bit. */
    if (process->may_lack_glibc && command == FUTEX_WAIT && agent_signs_is_raw_thread(process->pid))
        return value & FUTEX_WAITERS && take_lock(process, word, word, false, cause)
                   ? WAIT_LOCK
                   : WAIT_CONDITION;
    /* Conditions wait by the wall clock, and so does a mutex with a timeout. */
    if (value == CONTENDED &&
        take_lock(process, word, word + MUTEX_OWNER, operation & FUTEX_CLOCK_REALTIME, cause))
        return WAIT_LOCK;
    for (uint64_t at = RWLOCK_READERS_WORD; at <= RWLOCK_WRITERS_WORD; at += sizeof value)
        if (value == CONTENDED + 1 && (word - at) % sizeof word == 0 &&
            take_lock(process, word - at, word - at + RWLOCK_WRITER, true, cause))
            return WAIT_LOCK;
    /* pthread_join waits on the other thread's tid. */
    bool is_join = !(operation & FUTEX_PRIVATE_FLAG) && thread_of(process, value);
    return is_join ? WAIT_CHILD : WAIT_CONDITION;
}

void reason_find(const waiting_process *process, const blocked_call *call, wait_cause *cause)
{
    cause->lock = cause->owner_word = 0;
    cause->holder = 0;
    *cause->file = '\0';
    unsigned reason = reason_of_call(call->number);
    if (call->number == SYS_futex)
        reason = reason_of_futex(process, call, cause);
    else if (reason == BY_DESCRIPTOR)
        reason = reason_of_descriptor(process->pid, (int)call->arguments[0], cause);
    else if (call->number == SYS_flock || call->number == SYS_fcntl)
        reason_of_descriptor(process->pid, (int)call->arguments[0], cause);
    cause->reason = polls_nothing(call) ? WAIT_SLEEP : reason;
}
