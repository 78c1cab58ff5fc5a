/* Seccomp filters, which a hazard installs on its calling thread and what that starts. */
#pragma once

#include <sys/syscall.h>
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "hazard.h"

#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define OTHERWISE(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON_CALL(call, action)                                                                      \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), OTHERWISE(action)

static inline void install_filter(struct sock_filter *rules, unsigned short count)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) == 0);
}

static inline void deny_events(unsigned action)
{
    struct sock_filter rules[] = {LOAD_CALL, ON_CALL(perf_event_open, action),
                                  OTHERWISE(SECCOMP_RET_ALLOW)};
    install_filter(rules, COUNT_OF(rules));
}
