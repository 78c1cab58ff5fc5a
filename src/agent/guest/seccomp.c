#include "agent/guest/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#include "agent/guest/system.h"
#include "base/macros.h"

static const int our_calls[] = {
    SYS_rt_sigreturn,  SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_sigaltstack,     SYS_clock_gettime,
    SYS_getrusage,     SYS_getpid,         SYS_gettid,       SYS_prctl,           SYS_prlimit64,
    SYS_ioctl,         SYS_fcntl,          SYS_openat,       SYS_close,           SYS_fstat,
    SYS_newfstatat,    SYS_readlinkat,     SYS_read,         SYS_pread64,         SYS_pwrite64,
    SYS_mmap,          SYS_munmap,         SYS_madvise,      SYS_perf_event_open, SYS_timer_create,
    SYS_timer_settime, SYS_timer_delete,
};

static bool holds(uint16_t test, uint32_t value, uint32_t operand)
{
    return test == BPF_JEQ   ? value == operand
           : test == BPF_JGT ? value > operand
           : test == BPF_JGE ? value >= operand
                             : value & operand;
}

/* The part of classic BPF that filters are written in. Anything else is taken to kill. */
static uint32_t verdict(const struct sock_fprog *program, int call)
{
    uint32_t value = 0;
    for (size_t at = 0; at < program->len; at++) {
        struct sock_filter step = program->filter[at];
        if (step.code == (BPF_RET | BPF_K))
            return step.k & SECCOMP_RET_ACTION_FULL;
        if (step.code == (BPF_LD | BPF_W | BPF_ABS))
            value = step.k == offsetof(struct seccomp_data, nr)     ? (uint32_t)call
                    : step.k == offsetof(struct seccomp_data, arch) ? SECCOMP_ARCHITECTURE
                                                                    : 0;
        else if (step.code == (BPF_ALU | BPF_AND | BPF_K))
            value &= step.k;
        else if (step.code == (BPF_JMP | BPF_JA))
            at += step.k;
        else if (BPF_CLASS(step.code) == BPF_JMP && BPF_SRC(step.code) == BPF_K)
            at += holds(BPF_OP(step.code), value, step.k) ? step.jt : step.jf;
        else
            break;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

bool seccomp_is_lethal(const struct sock_fprog *program)
{
    if (!program || !system_can_read((uint64_t)program) || !program->len || !program->filter ||
        !system_can_read((uint64_t)program->filter))
        return false; /* The kernel will refuse it. */
    for (size_t i = 0; i < COUNT_OF(our_calls); i++) {
        uint32_t action = verdict(program, our_calls[i]);
        if (action == SECCOMP_RET_KILL_PROCESS || action == SECCOMP_RET_KILL_THREAD ||
            action == SECCOMP_RET_TRAP)
            return true;
    }
    return false;
}
