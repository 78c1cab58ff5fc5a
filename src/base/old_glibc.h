/* What glibc gained after 2.28, and Linux after 4.18, that sect and its tests use. Where glibc is
 * older than 2.35, configure has every C file include this first. All are async-signal-safe. The
 * agent's stand-in for _dl_find_object() is in agent/guest/find_object.h. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "system_call.h"

#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif
#ifndef SECCOMP_RET_USER_NOTIF
#define SECCOMP_RET_USER_NOTIF 0x7fc00000U
#endif
#ifndef CIFS_SUPER_MAGIC
#define CIFS_SUPER_MAGIC 0xff534d42
#endif
#ifndef SMB2_SUPER_MAGIC
#define SMB2_SUPER_MAGIC 0xfe534d42
#endif
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* Not by syscall(), which the agent wraps. */
static inline long old_glibc_call(long number, long first, long second, long third)
{
    long result = arch_system_call(number, (const long[6]){first, second, third});
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : result;
}

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)old_glibc_call(SYS_gettid, 0, 0, 0))
#define tgkill(pid, tid, signal) ((int)old_glibc_call(SYS_tgkill, pid, tid, signal))
#define getdents64(file, entries, size) old_glibc_call(SYS_getdents64, file, (long)(entries), size)
#endif

#if !__GLIBC_PREREQ(2, 32)
/* strerror() may translate, and so lock and allocate. */
static inline const char *strerrordesc_np(int error)
{
    return error >= 0 && error < _sys_nerr ? _sys_errlist[error] : NULL;
}

#define sigabbrev_np(signal) sys_sigabbrev[signal]
extern const char *const sys_sigabbrev[];

/* Nothing could give the attributes a mask either. */
#define pthread_attr_getsigmask_np(attributes, mask) ((void)(mask), -1)
#endif

#if !__GLIBC_PREREQ(2, 34)
/* The limit on descriptors may be a billion, so /proc is asked which are open. */
static inline void closefrom(int lowest)
{
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int number = lowest, end = folder < 0 ? getdtablesize() : 0; number < end; number++)
        close(number);
    __attribute__((aligned(8))) char entries[1024];
    for (long size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            int number = 0;
            for (const char *digit = entry->d_name; *digit >= '0'; digit++)
                number = number * 10 + *digit - '0';
            if (*entry->d_name != '.' && number >= lowest && number != folder)
                close(number);
            at += entry->d_reclen;
        }
    }
    if (folder >= 0)
        close(folder);
}
#endif
