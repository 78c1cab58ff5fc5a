#include "agent/guest/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#include "agent/guest/system.h"

/* The linker marks the ends of the section. */
extern const system_call_site __start_system_calls[] __attribute__((visibility("hidden")));
extern const system_call_site __stop_system_calls[] __attribute__((visibility("hidden")));

/* The filter's accumulator. */
typedef struct {
    bool is_known;
    uint32_t value;
} word;

typedef struct {
    const struct sock_fprog *program;
    const system_call_site *call;
    /* The instructions that a test of an unknown word can lead to. Jumps only go forward. */
    uint8_t reached[BPF_MAXINSNS / 8];
} filter_run;

static word load(const system_call_site *call, uint32_t offset)
{
    if (offset == offsetof(struct seccomp_data, nr))
        return (word){true, (uint32_t)call->number};
    if (offset == offsetof(struct seccomp_data, arch))
        return (word){true, SECCOMP_ARCHITECTURE};
    uint32_t into_arguments = offset - (uint32_t)offsetof(struct seccomp_data, args);
    int argument = into_arguments < 6 * 8 ? call->arguments[into_arguments / 8] : VARYING_ARGUMENT;
    if (into_arguments % 8) /* The high half. */
        return (word){argument >= 0, 0};
    return (word){argument != VARYING_ARGUMENT, (uint32_t)argument};
}

static bool holds(uint16_t test, uint32_t value, uint32_t operand)
{
    return test == BPF_JEQ   ? value == operand
           : test == BPF_JGT ? value > operand
           : test == BPF_JGE ? value >= operand
                             : value & operand;
}

static bool is_fatal(uint32_t verdict, int number)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return false;
    bool must_work = number == SYS_rt_sigreturn || number == SYS_rt_sigprocmask ||
                     number == SYS_rt_sigaction || number == SYS_rt_sigpending ||
                     number == SYS_getpid || number == SYS_gettid;
    return must_work || (action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE &&
                         action != SECCOMP_RET_USER_NOTIF);
}

static void reach(filter_run *run, size_t at)
{
    if (at < run->program->len)
        run->reached[at / 8] |= 1U << at % 8;
}

/* Follows the filter from `at` to its verdict, or to a test whose outcome is not known. */
static bool path_is_fatal(filter_run *run, size_t at)
{
    for (word held = {0}; at < run->program->len; at++) {
        struct sock_filter step = run->program->filter[at];
        if (BPF_CLASS(step.code) == BPF_RET)
            return BPF_RVAL(step.code) != BPF_K || is_fatal(step.k, run->call->number);
        if (step.code == (BPF_LD | BPF_W | BPF_ABS)) {
            held = load(run->call, step.k);
        } else if (step.code == (BPF_ALU | BPF_AND | BPF_K)) {
            held = (word){held.is_known || !step.k, held.value & step.k};
        } else if (step.code == (BPF_JMP | BPF_JA)) {
            at += step.k;
        } else if (BPF_CLASS(step.code) != BPF_JMP) {
            held.is_known = false;
        } else if (held.is_known && BPF_SRC(step.code) == BPF_K) {
            at += holds(BPF_OP(step.code), held.value, step.k) ? step.jt : step.jf;
        } else {
            reach(run, at + 1 + step.jt);
            reach(run, at + 1 + step.jf);
            break;
        }
    }
    return false;
}

static bool may_kill(const struct sock_fprog *program, const system_call_site *call)
{
    filter_run run = {program, call, {1}};
    for (size_t at = 0; at < program->len; at++)
        if (run.reached[at / 8] & 1U << at % 8 && path_is_fatal(&run, at))
            return true;
    return false;
}

static unsigned what_needs(int number)
{
    switch (number) {
    case SYS_perf_event_open:
        return FORBIDS_EVENTS;
    case SYS_msync:
        return FORBIDS_PROBES;
    case SYS_clone:
    case SYS_execve:
    case SYS_wait4:
    case SYS_exit:
    case SYS_dup3:
    case SYS_setitimer:
    case SYS_futex:
    case SYS_tgkill:
        return FORBIDS_CHILDREN;
    default:
        return FORBIDS_ALL;
    }
}

static bool is_readable(const struct sock_fprog *program)
{
    return program && system_can_read((uint64_t)program) && program->len &&
           program->len <= BPF_MAXINSNS && system_can_read((uint64_t)program->filter) &&
           program->filter && system_can_read((uint64_t)&program->filter[program->len - 1]);
}

unsigned seccomp_forbids(const struct sock_fprog *program)
{
    system_list_call(rt_sigreturn);
    if (!is_readable(program))
        return 0; /* The kernel will refuse it. */
    unsigned forbidden = 0;
    for (const system_call_site *call = __start_system_calls; call < __stop_system_calls; call++)
        if (may_kill(program, call))
            forbidden |= what_needs(call->number);
    return forbidden;
}
